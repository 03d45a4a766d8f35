package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/document"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Decorate plans and checks the additions to a file's content.
//
// A file with none of our objects passes, whatever it holds. One with any must
// be readable throughout: kubectl would stop at the broken document too.
func Decorate(name, data string, p Planner) (*File, error) {
	if len(data) > MaxFileSize {
		return nil, TooLarge(name)
	}
	text := decode(data)
	d := decorator{name: name, planner: p, groups: p.APIGroups()}
	var pieces []string
	if text != data {
		pieces = append(pieces, byteOrderMark) // The file had one, and Windows programs may need it.
	}
	done := 0
	for part := range split(text) {
		edited, err := d.decorate(part)
		if err != nil {
			return nil, err
		}
		if edited != "" {
			pieces = append(pieces, text[done:part.offset], edited)
			done = part.offset + len(part.text)
		}
	}
	if done == 0 {
		return &File{data: data}, nil
	}
	return &File{pieces: append(pieces, text[done:])}, nil
}

// decorator works through the documents of one file.
type decorator struct {
	name    string
	planner Planner
	groups  []string
	editor  document.Editor

	sawOurs bool
	// broken is the file's first fault. It counts once one of ours is seen.
	broken error
}

// decorate shows the planner one document. It returns the new text, or "" if there is no change.
func (d *decorator) decorate(p part) (string, error) {
	doc, ours := d.parse(p)
	d.sawOurs = d.sawOurs || ours
	if d.sawOurs && d.broken != nil {
		return "", d.broken
	}
	if doc == nil || object.Absent(doc.Root) {
		return "", nil
	}
	d.editor.Observe(doc)
	shown := p.describe(d.name, doc)
	if isEncrypted(doc.Root) {
		if ours {
			warnOfEncrypted(d.planner, d.name, shown.Line)
		}
		return "", nil
	}
	shown.Root, shown.Ours = d.withoutEncryptedItems(shown), ours
	edits, err := d.planner.Plan(shown)
	switch {
	case !ours:
		return "", nil // Someone else's document never fails a run.
	case err != nil || len(edits) == 0:
		return "", err
	}
	edited, err := d.editor.Edit(doc, edits)
	if !d.fits(edited) {
		err = fmt.Errorf("with the additions, %w", errTooLarge)
	}
	if err != nil {
		return "", p.fault(d.name, err)
	}
	return edited, nil
}

// parse returns a document, or nil, and reports whether it is ours, by its tree
// or else by its text. It also records a fault in it.
func (d *decorator) parse(p part) (doc *document.Document, ours bool) {
	var err error = errTooLarge
	if d.fits(p.text) {
		doc, err = document.Parse(p.text)
	}
	if err == nil {
		ours = d.isOurs(doc.Root) || doc.Duplicate != nil && d.hidesOurs(doc)
		if ours && d.broken == nil && doc.Duplicate != nil {
			d.broken = p.fault(d.name, doc.Duplicate)
		}
		return doc, ours
	}
	// Without its zero bytes, UTF-16 that lacks a mark shows whether it is ours.
	found, _ := scanVersions(strings.NewReader(strings.ReplaceAll(p.text, "\x00", "")), d.groups) // Reading a string cannot fail.
	if found.encrypted {
		warnOfEncrypted(d.planner, d.name, p.line)
	}
	fault, _ := errors.AsType[*document.Error](err)
	if d.broken == nil && (found.ours || !fault.Limit) {
		d.broken = p.fault(d.name, err)
	}
	return nil, found.ours
}

// maxObjectSize bounds a document that is not a list. etcd stores no object so large.
const maxObjectSize = 4 << 20

var (
	errTooLarge = &document.Error{Line: 1, Limit: true, Cause: fmt.Sprintf("the document is larger than the limit of %d MiB", maxObjectSize>>20)}
	// listKind matches the kind of a List, a ResourceList or the like.
	listKind = regexp.MustCompile(`kind["']?\s*:\s*["']?\w*List\b`)
)

// fits reports whether a document is within the limit, or may be a list of our objects.
func (d *decorator) fits(text string) bool {
	mentioned := func(group string) bool { return strings.Contains(text, group) }
	return len(text) <= maxObjectSize || slices.ContainsFunc(d.groups, mentioned) && listKind.MatchString(text)
}

// isOurs reports whether an object is in one of our API groups, may be so under
// its encryption, or holds an object that the planner decorates.
func (d *decorator) isOurs(n object.Node) bool {
	apiVersion := object.StringAt(n, "apiVersion")
	return inGroups(apiVersion, d.groups) || isEncrypted(n) && mayHideOurs(apiVersion) || n.Kind() == object.Map && d.planner.Decorates(n)
}

// hidesOurs reports whether one of a document's repeated apiVersions is ours.
// Where a "---" is missing, the next object's takes its place.
func (d *decorator) hidesOurs(doc *document.Document) bool {
	return slices.ContainsFunc(doc.Root.Every("apiVersion"), func(apiVersion string) bool { return inGroups(apiVersion, d.groups) })
}

// inGroups reports whether an apiVersion belongs to one of the groups.
func inGroups(apiVersion string, groups []string) bool {
	group, _, ok := strings.Cut(apiVersion, "/")
	return ok && slices.Contains(groups, group)
}
