package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a finding needs someone to act.
type Severity string

const (
	// Warning marks a fault that someone should fix. It fails a check.
	Warning Severity = "warning"
	// Note says why a value was withheld from an object that is not at fault.
	Note Severity = "note"
)

// Code identifies a kind of finding. Scripts match on it, so its name never
// changes. docs/troubleshooting.md explains each one.
type Code struct {
	Name     string
	Severity Severity
}

// Findings about documents and policies.
var (
	Encrypted         = Code{"Encrypted", Warning}
	LinkOutside       = Code{"LinkOutside", Warning}
	NestedWorkspace   = Code{"NestedWorkspace", Warning}
	InvalidPolicy     = Code{"InvalidPolicy", Warning}
	NoRecord          = Code{"NoRecord", Note}
	IneffectivePolicy = Code{"IneffectivePolicy", Warning}
)

// Findings about one object.
var (
	Unreadable            = Code{"Unreadable", Warning}
	PatchedByReference    = Code{"PatchedByReference", Warning}
	UnknownName           = Code{"UnknownName", Warning}
	RequestAboveLimit     = Code{"RequestAboveLimit", Warning}
	TinyLimit             = Code{"TinyLimit", Warning}
	ZeroRequest           = Code{"ZeroRequest", Warning}
	ShadowedSize          = Code{"ShadowedSize", Warning}
	CappedBySidecar       = Code{"CappedBySidecar", Warning}
	SizeLimitAboveLimit   = Code{"SizeLimitAboveLimit", Warning}
	ShareNotEmptyDir      = Code{"ShareNotEmptyDir", Warning}
	UndeclaredVolume      = Code{"UndeclaredVolume", Warning}
	TemplateConflict      = Code{"TemplateConflict", Warning}
	EmptyClaim            = Code{"EmptyClaim", Warning}
	OwnDriftAnnotation    = Code{"OwnDriftAnnotation", Warning}
	TooManyBudgets        = Code{"TooManyBudgets", Warning}
	ReservationFallback   = Code{"ReservationFallback", Warning}
	UnreadableRecord      = Code{"UnreadableRecord", Warning}
	RecordTooLarge        = Code{"RecordTooLarge", Warning}
	UnrecordedSizes       = Code{"UnrecordedSizes", Warning}
	PartialObject         = Code{"PartialObject", Note}
	HiddenEnv             = Code{"HiddenEnv", Note}
	NoContainer           = Code{"NoContainer", Note}
	Bootstrapped          = Code{"Bootstrapped", Note}
	HiddenComponents      = Code{"HiddenComponents", Note}
	VariableSize          = Code{"VariableSize", Note}
	ContributionOverrides = Code{"ContributionOverrides", Note}
	SetByHand             = Code{"SetByHand", Note}
	SharedEntry           = Code{"SharedEntry", Note}
)

// Finding is something that a person should know.
type Finding struct {
	Code    Code
	Message string
	// Fix says what to do. If it is empty, the message may say that after a semicolon.
	Fix string
	// Subject is what the finding is about. It is empty in a Plan, which has only one object.
	Subject Subject
}

// Subject is an object, or another thing that a finding can be about. Each field is set
// only if the host knows it.
type Subject struct {
	Kind, Namespace, Name string
	// File and Line say where it starts.
	File string
	Line int
	// Title names it for people, as its host does.
	Title string
}

// String gives the subject as a message starts with it.
func (s Subject) String() string {
	if s.File == "" {
		return s.Title
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", s.File, s.Line, s.Title), ": ")
}

// String gives the finding as a sentence that starts with its subject.
func (f Finding) String() string {
	if f.Subject == (Subject{}) {
		return f.Message
	}
	return f.Subject.String() + ": " + f.Message
}

// WithFix returns the finding with its fix apart from its message, as a sentence.
func (f Finding) WithFix() Finding {
	fault, remedy, found := strings.Cut(f.Message, "; ")
	if f.Fix == "" && found && remedy != "" {
		f.Message, f.Fix = fault, strings.ToUpper(remedy[:1])+remedy[1:]+"."
	}
	return f
}

// Findings is a list of findings, in the order found.
type Findings []Finding

// Messages returns the findings of one severity, as text.
func (fs Findings) Messages(severity Severity) []string {
	var messages []string
	for _, f := range fs {
		if f.Code.Severity == severity {
			messages = append(messages, f.String())
		}
	}
	return messages
}

// Has reports whether a finding has the code.
func (fs Findings) Has(code Code) bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Code == code })
}
