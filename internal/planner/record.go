package planner

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// Annotation holds a workspace's record in a cluster.
const Annotation = "workspacedefaults.fn.crossplane.io/applied"

// recordPath leads from a workspace to its record.
var recordPath = object.NewPath("metadata", "annotations", Annotation)

// Record is what a host keeps about a workspace, so that a later run can hold it and a
// preview can tell our values from its own.
type Record struct {
	// Spec is the fingerprint of the workspace as its generator wrote it.
	Spec string

	// header has the annotation's fields, but for the paths.
	header annotation
	// firstPass is the record of an earlier pass over the same file, or nil.
	firstPass *annotation
	additions []plan.Decision
	// paths is where the additions are, as the annotation spells it.
	paths json.RawMessage
}

// newRecord returns the record of a workspace to which nothing is added.
func newRecord(t Target, past Past, spec string) Record {
	header := annotation{Version: annotationVersion, Spec: spec, By: past.host, Unnamed: t.Name == ""}
	header.NoNamespace = past.host != Crossplane && t.Namespace == ""
	return Record{Spec: spec, header: header, firstPass: past.firstPass}
}

// of returns a record of the same workspace that stands for what p adds.
func (r Record) of(p *plan.Plan) *Record {
	additions := p.Additions()
	// A hold usually keeps other values in the same places, and encoding those is slow.
	if !slices.EqualFunc(r.additions, additions, func(a, b plan.Decision) bool { return a.Path.Equal(b.Path) }) {
		r.paths = encodePaths(additions)
	}
	r.additions = additions
	return &r
}

const annotationVersion = 1

// annotation is the annotation's content. It is stored data: docs/formats.md gives
// the format, and a field may be added only if an older release can do without it.
//
// It holds the places that we added to, but not the values. A hold takes those
// from the cluster, so a forged record can bring in nothing new.
type annotation struct {
	Version int    `json:"v"`
	Spec    string `json:"spec"`
	// By is the host that wrote it. A preview needs that to tell what will be held.
	By Host `json:"by,omitempty"`
	// Unnamed and NoNamespace say that the object was planned without a name or a namespace.
	// The live object has them, but they must not move it to another profile or wave.
	Unnamed     bool `json:"unnamed,omitempty"`
	NoNamespace bool `json:"noNamespace,omitempty"`
	// Added is a list of stored paths, or unlisted. Only a hold needs it decoded.
	Added json.RawMessage `json:"added,omitempty"`
}

// unlisted stands for a list of paths that is too long for an annotation.
const unlisted = `"unlisted"`

// readAnnotation returns nil if the workspace has no record that this version can read.
func readAnnotation(workspace object.Node) *annotation {
	var a annotation
	err := json.Unmarshal([]byte(object.StringAt(recordPath.Find(workspace))), &a)
	if err != nil || a.Version != annotationVersion || a.Spec == "" {
		return nil
	}
	return &a
}

// hasAnnotation reports whether the workspace has a record, readable or not.
func hasAnnotation(workspace object.Node) bool {
	return !object.Absent(recordPath.Find(workspace))
}

// says reports whether the annotation has the same spec and paths as r. a may be nil.
func (a *annotation) says(r *Record) bool {
	return a != nil && a.Spec == r.Spec && bytes.Equal(a.Added, r.paths)
}

// compare says whether the workspace's spec is still the one recorded. a may be nil.
func (a *annotation) compare(spec string) SpecState {
	switch {
	case a == nil:
		return Unknown
	case a.Spec == spec:
		return Unchanged
	}
	return Changed
}

// isUnlisted reports whether the paths were left out for lack of room. a may be nil.
func (a *annotation) isUnlisted() bool { return a != nil && string(a.Added) == unlisted }

var errNoRecord = errors.New("no record that this version can read")

// paths returns the places that were added to. It fails if a is nil, or if they are
// unlisted or damaged.
func (a *annotation) paths() ([]object.Path, error) {
	if a == nil {
		return nil, errNoRecord
	}
	if a.Added == nil {
		return nil, nil
	}
	var stored [][]any
	if err := json.Unmarshal(a.Added, &stored); err != nil {
		return nil, err
	}
	var paths []object.Path
	for _, steps := range stored {
		path, err := decodePath(steps)
		if err != nil {
			return nil, err
		}
		if isOurs(path) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// isOurs reports whether a planner could have added at path. A forged record
// must not make us apply a live object's status, UID or owners.
func isOurs(path object.Path) bool {
	return len(path) > 1 && path[0].Key == "spec" ||
		len(path) == 3 && path[0].Key == "metadata" && (path[1].Key == "labels" || path[1].Key == "annotations")
}

// Annotation returns the record as the value for Annotation on the workspace. It
// returns "" if the workspace's other annotations leave no room for one.
func (r Record) Annotation(workspace object.Node) string {
	a := r.header
	a.Added = r.paths
	if r.firstPass != nil {
		a.Spec, a.Added = r.firstPass.Spec, joinPaths(r.firstPass.Added, r.paths)
	}
	room := roomForAnnotation(workspace)
	// provider-kubernetes may copy the whole manifest, escaped, into one more
	// annotation, so the paths get only a part of the room.
	if len(a.Added) > room/4 {
		a.Added = json.RawMessage(unlisted)
	}
	data, _ := json.Marshal(a)
	if len(data) > room {
		return ""
	}
	return string(data)
}

// roomForAnnotation returns the bytes that Kubernetes' limit leaves for our value.
func roomForAnnotation(workspace object.Node) int {
	room := validation.TotalAnnotationSizeLimitB - len(Annotation)
	others := object.Read(workspace).Field("metadata", "annotations")
	for _, key := range others.Keys() {
		if key != Annotation {
			room -= len(key) + len(others.Field(key).Text())
		}
	}
	return room
}
