package policy

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
)

// maxSize bounds a policy's file. It is far above any real policy, as etcd could not store one so large.
const maxSize = 4 << 20

// FromFlags returns the policy in a file, or given inline, or else the built-in one.
// A flag that is given but empty is an error: it is most often an unset variable.
func FromFlags(file, inline *string) (*Policy, error) {
	switch {
	case file != nil:
		return Read(*file)
	case inline != nil:
		return Parse("--policy-inline", []byte(*inline))
	}
	return BuiltIn(), nil
}

// Read loads the policy in a file. The file may be the policy itself, or hold exactly one
// in a Composition, a Promise or another place that Find knows.
func Read(path string) (*Policy, error) {
	data, err := readLimited(path)
	if err != nil {
		// Our own message names the file, so drop the path from the library's.
		pathErr, ok := errors.AsType[*fs.PathError](err)
		if ok {
			err = pathErr.Err
		}
		return nil, fmt.Errorf("cannot read policy file %q: %w", path, err)
	}
	if len(data) > maxSize {
		return nil, tooLarge(path)
	}
	docs, err := manifest.ParseAll(path, data)
	if err != nil {
		return nil, err
	}
	if len(docs) == 0 || len(docs) == 1 && !isOtherObject(docs[0].Root) {
		return Parse(path, data)
	}
	return choose(path, docs)
}

// isOtherObject reports whether a document is clearly not meant as a policy. It would not
// help to list the ways in which such a document is an invalid one.
func isOtherObject(doc object.Node) bool {
	if doc.Kind() == object.List {
		return true // Such as the Pipelines in Kratix's workflow.yaml.
	}
	gk := groupKindOf(doc)
	return gk.group != "" && gk.group != v1beta1.Group && gk.kind != "" && gk.kind != v1beta1.Kind
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: a policy may be at most 4 MiB", name)
}

// readLimited stops one byte after maxSize. The file may be a pipe, whose size we cannot ask for.
func readLimited(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxSize+1))
}

// Parse loads a policy from YAML or JSON. Errors start with name.
func Parse(name string, data []byte) (*Policy, error) {
	if len(data) > maxSize {
		return nil, tooLarge(name)
	}
	doc, err := manifest.ParseOne(name, data)
	if err != nil {
		return nil, err
	}
	return FromNode(name, doc)
}

// FromNode loads a parsed policy, which may not use fromEnvironment. Errors start with name.
func FromNode(name string, doc object.Node) (*Policy, error) {
	p, err := loadWhole(doc)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return p, nil
}

// loadWhole loads a policy, and refuses fromEnvironment. That works only in a Composition's step.
func loadWhole(doc object.Node) (*Policy, error) {
	p, err := Load(doc)
	if err == nil && p.FromEnvironment != "" {
		return nil, errors.New("invalid policy: fromEnvironment: works only in a Composition step's input; give the policy itself")
	}
	return p, err
}
