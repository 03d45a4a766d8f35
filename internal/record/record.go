// Package record reads a workspace's history from the object that was last shipped for it,
// and writes the annotation that makes this possible.
package record

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Annotation holds a workspace's record.
const Annotation = "workspacedefaults.fn.crossplane.io/applied"

// Path leads from a workspace to its record.
var Path = object.NewPath("metadata", "annotations", Annotation)

// Writer is the host that wrote a record. Only a preview reads it, to tell what that
// host will know at its next run.
type Writer string

// The writers.
const (
	Crossplane Writer = ""
	Kratix     Writer = "kratix"
	Decorate   Writer = "decorate"
)

// Record says what a workspace's generator wrote, and where we added to that. It has no
// values: a hold takes those from the shipped object, so a forged record brings in nothing new.
type Record struct {
	// Spec is the Fingerprint of the generator's spec. It is empty if the record cannot be read.
	Spec string `json:"spec"`
	By   Writer `json:"by,omitempty"`
	// Unnamed and NoNamespace say that the object was planned without a name or a namespace.
	// The live object has them, but they must not move it to another profile or wave.
	Unnamed     bool `json:"unnamed,omitempty"`
	NoNamespace bool `json:"noNamespace,omitempty"`

	// Added lists the places of our values.
	Added []object.Path `json:"-"`
	// Unlisted says that those places are unknown. They did not fit, or the record is Damaged.
	Unlisted bool `json:"-"`
	Damaged  bool `json:"-"`
}

// stored is the annotation's content. docs/rollout.md gives the format. A field may be
// added only if an older release can do without it.
type stored struct {
	Version int `json:"v"`
	Record
	Paths json.RawMessage `json:"added,omitempty"`
}

const (
	version = 1
	// unlisted stands for a list of paths that is too long for an annotation.
	unlisted = `"unlisted"`
)

// Read returns a workspace's record, or nil if it has none. workspace may be nil.
func Read(workspace object.Node) *Record {
	annotation := Path.Find(workspace)
	if object.Absent(annotation) {
		return nil
	}
	var s stored
	err := json.Unmarshal([]byte(object.StringAt(annotation)), &s)
	switch {
	case err != nil || s.Version != version || s.Spec == "":
		return &Record{Unlisted: true, Damaged: true}
	case string(s.Paths) == unlisted:
		s.Unlisted = true
	case s.Paths != nil:
		s.Added, err = decodePaths(s.Paths)
		s.Unlisted, s.Damaged = err != nil, err != nil
	}
	return &s.Record
}

// HasSpec reports whether the record says what the generator wrote. r may be nil.
func (r *Record) HasSpec() bool { return r != nil && r.Spec != "" }

// HasPaths reports whether the record says which values are ours. r may be nil.
func (r *Record) HasPaths() bool { return r != nil && !r.Unlisted }

// Lists reports whether we added the value at path, or one around it.
func (r *Record) Lists(path object.Path) bool { return slices.ContainsFunc(r.Added, path.HasPrefix) }

// Encode returns the record as the value of Annotation on a workspace. It returns "" if
// the workspace's other annotations leave no room for one.
func (r *Record) Encode(workspace object.Node) string {
	s := stored{Version: version, Record: *r, Paths: encodePaths(r.Added)}
	room := roomOn(workspace)
	// provider-kubernetes may copy the whole manifest, escaped, into one more
	// annotation, so the paths get only a part of the room.
	if r.Unlisted || len(s.Paths) > room/4 {
		s.Paths = json.RawMessage(unlisted)
	}
	data, _ := json.Marshal(s) // Strings always marshal.
	if len(data) > room {
		return ""
	}
	return string(data)
}

// roomOn returns the bytes that Kubernetes' limit on annotations leaves for our value.
func roomOn(workspace object.Node) int {
	room := validation.TotalAnnotationSizeLimitB - len(Annotation)
	others := object.Read(workspace).Field("metadata", "annotations")
	for _, key := range others.Keys() {
		if key != Annotation {
			room -= len(key) + len(others.Field(key).Text())
		}
	}
	return room
}
