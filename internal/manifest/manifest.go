// Package manifest reads and edits the text of manifest files: YAML streams and
// JSON, as people and tools save them. It changes only what it must, and
// touches no file system.
package manifest

import (
	"errors"
	"fmt"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/document"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// MaxFileSize bounds a manifest file, in bytes.
const MaxFileSize = 64 << 20

// Document is one document of a file.
type Document struct {
	File string
	// Line is where the document's content starts, counting from 1.
	Line int
	// Root is the document as Kubernetes reads it.
	Root object.Node
	// Partial, if set, says why the document is only part of an object.
	Partial string
	// Ours is false for someone else's document, which is never changed.
	Ours bool

	linesAbove int
}

// LineOf returns the line of a node under Root, such as an item of a List. For
// any other node it returns Line.
func (d Document) LineOf(n object.Node) int {
	written, ok := n.(*document.Node)
	if ok {
		return d.linesAbove + written.Line()
	}
	return d.Line
}

// Planner decides what to add. Its methods are called one at a time, in the
// order of the input.
type Planner interface {
	// APIGroups lists the groups, such as "pulumi.com", whose objects are ours.
	APIGroups() []string
	// Decorates reports whether a document is, or holds, an object that Plan may edit.
	Decorates(root object.Node) bool
	// Plan is called for each document that parses and is neither empty nor
	// encrypted. Its edits and its error count only if the document is ours.
	Plan(Document) ([]object.Edit, error)
	// Warn reports a document that is left alone.
	Warn(file string, line int, code plan.Code, message string)
}

// Error is a fault in a file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// TooLarge returns the error for a file that is over MaxFileSize.
func TooLarge(name string) error {
	return fmt.Errorf("%s: the file is larger than the limit of %d MiB: split it", name, MaxFileSize>>20)
}

// ParseAll parses every document of a file, and leaves out the empty ones.
func ParseAll(name string, data []byte) ([]Document, error) {
	return parseAll(name, data, false)
}

// ParseLeniently is ParseAll for another program's file, in which a key may be
// repeated. The last value counts.
func ParseLeniently(name string, data []byte) ([]Document, error) {
	return parseAll(name, data, true)
}

// parseAll keeps every document's tree, so it is for small files.
func parseAll(name string, data []byte, allowDuplicates bool) ([]Document, error) {
	if len(data) > MaxFileSize {
		return nil, TooLarge(name)
	}
	var all []Document
	for p := range split(decode(string(data))) {
		doc, err := document.Parse(p.text)
		switch {
		case err != nil:
			return nil, p.fault(name, err)
		case doc.Duplicate != nil && !allowDuplicates:
			return nil, p.fault(name, doc.Duplicate)
		case !object.Absent(doc.Root):
			all = append(all, p.describe(name, doc))
		}
	}
	return all, nil
}

// ParseOne parses a file that holds exactly one document, such as a policy.
func ParseOne(name string, data []byte) (object.Node, error) {
	if len(data) > maxObjectSize {
		return nil, &Error{File: name, Line: 1, Err: errTooLarge}
	}
	all, err := ParseAll(name, data)
	switch {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, &Error{File: name, Line: 1, Err: errors.New("expected one document, but it is empty")}
	case len(all) > 1:
		return nil, &Error{File: name, Line: all[1].Line, Err: errors.New("expected one document, but a second starts here")}
	}
	return all[0].Root, nil
}
