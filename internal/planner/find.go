package planner

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

// Scope is what a host knows about where objects will end up.
type Scope struct {
	// Namespace is for objects that have none.
	Namespace string
	// Forced says that Namespace also replaces a top-level object's own, as a
	// namespaced Crossplane composite's does.
	Forced bool
}

// Target is one object to plan.
type Target struct {
	// Path leads from the document to the object.
	Path   object.Path
	Object object.Node
	// Name and Namespace are those that the object will get, or empty if unknown.
	Name      string
	Namespace string

	kind    *kind
	version string
	// wrappers counts the provider-kubernetes Objects around it.
	wrappers int
	// patches are the fields that those Objects' references set after we have run.
	patches []object.Path
	// fault is set if those references cannot be read.
	fault error
	// partial, if set, says why the object describes only part of a resource.
	partial string
	// cannotCreate says that the only reason for that is its Object's management policy.
	cannotCreate bool
	// nestedIn is the kind of the object around it, if we cannot decorate there.
	nestedIn string
	// mistyped says that the object's kind only looks like ours.
	mistyped bool
}

// ResourceListGroup is the API group of a KRM function's input.
const ResourceListGroup = "config.kubernetes.io"

// Find returns the objects of a document that we decorate: the document itself,
// the items of a list, and the manifest of a provider-kubernetes Object. It also
// returns the workspaces that are nested anywhere else, to be warned about.
func Find(doc object.Node, scope Scope) []Target {
	return find(nil, Target{Object: doc, Namespace: scope.Namespace}, scope.Forced)
}

// Decorates reports whether a document is, or holds, an object that we decorate.
// A workspace that only gets a warning for being nested does not count.
func Decorates(doc object.Node) bool {
	return slices.ContainsFunc(Find(doc, Scope{}), func(t Target) bool { return t.nestedIn == "" && !t.mistyped })
}

// find appends the targets in t's object to found. t comes with the name and namespace
// that the object gets if it has none. If forced is true, that namespace replaces its own.
func find(found []Target, t Target, forced bool) []Target {
	if object.Absent(t.Object) {
		return found
	}
	items, isList := object.Items(t.Object)
	if isList && holdsAnyKind(t.Object) {
		for i, item := range items {
			found = find(found, Target{Path: t.Path.Key("items").At(i), Object: item, Namespace: t.Namespace, partial: t.partial}, forced)
		}
		return found
	}
	t.identify(forced)
	switch {
	case t.kind != nil:
		return append(found, t)
	case mistypedKind(t.Object) != nil:
		t.kind, t.mistyped = mistypedKind(t.Object), true
		return append(found, t)
	case isWrapper(t.Object):
		return find(found, t.unwrap(), false)
	}
	return append(found, findNested(t)...)
}

// identify reads the object's kind, name and namespace. kind stays nil unless it is one of ours.
func (t *Target) identify(forced bool) {
	t.kind = kindOf(t.Object)
	_, t.version = groupVersion(t.Object)
	t.Name = cmp.Or(object.StringAt(t.Object, "metadata", "name"), t.Name)
	if !forced {
		t.Namespace = cmp.Or(object.StringAt(t.Object, "metadata", "namespace"), t.Namespace)
	}
	if t.isPatched(object.NewPath("metadata", "name")) {
		t.Name = ""
	}
	if t.isPatched(object.NewPath("metadata", "namespace")) || t.kind != nil && !t.IsWorkspace() {
		t.Namespace = ""
	}
}

// kindOf returns nil unless we decorate objects of obj's group and kind.
func kindOf(obj object.Node) *kind {
	group, _ := groupVersion(obj)
	name := object.StringAt(obj, "kind")
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.Name == name && k.group == group })
	if i < 0 {
		return nil
	}
	return &kinds[i]
}

// mistypedKind returns the kind of ours from which obj's differs only in case, width or what surrounds it.
func mistypedKind(obj object.Node) *kind {
	group, _ := groupVersion(obj)
	name := strings.TrimFunc(norm.NFKC.String(object.StringAt(obj, "kind")), func(r rune) bool { return !unicode.IsLetter(r) })
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.group == group && strings.EqualFold(k.Name, name) })
	if i < 0 {
		return nil
	}
	return &kinds[i]
}

// holdsAnyKind tells the lists whose items we decorate from a typed one such as a
// StackList, which is the API server's answer and no generator's output.
func holdsAnyKind(obj object.Node) bool {
	group, _ := groupVersion(obj)
	return group == "" && object.StringAt(obj, "kind") == "List" || IsResourceList(obj)
}

// groupVersion splits an apiVersion. The core group is empty.
func groupVersion(obj object.Node) (group, version string) {
	apiVersion := object.StringAt(obj, "apiVersion")
	group, version, ok := strings.Cut(apiVersion, "/")
	if ok {
		return group, version
	}
	return "", apiVersion
}

// IsResourceList reports whether the document is a KRM function's input.
func IsResourceList(doc object.Node) bool {
	group, _ := groupVersion(doc)
	return group == ResourceListGroup && object.StringAt(doc, "kind") == "ResourceList"
}

// Kind returns the object's kind.
func (t Target) Kind() string { return t.kind.Name }

// IsWorkspace reports whether the object stands for a workspace pod.
func (t Target) IsWorkspace() bool { return t.kind.rules != nil }

// Effect says what a change to the object's spec sets off.
func (t Target) Effect() string { return t.kind.effect }

// String names the object for people.
func (t Target) String() string {
	name := t.Name
	if name == "" {
		name = "(unnamed)"
	}
	if t.Namespace != "" {
		name = t.Namespace + "/" + name
	}
	return t.Kind() + " " + name
}

// Subject returns the object as the subject of a finding.
func (t Target) Subject() plan.Subject {
	return plan.Subject{Kind: t.Kind(), Namespace: t.Namespace, Name: t.Name, Title: t.String()}
}

// HasRecord reports whether the object has our annotation.
func (t Target) HasRecord() bool { return !object.Absent(record.Path.Find(t.Object)) }

// Fingerprint hashes the part of a workspace whose change re-runs or restarts it.
func (t Target) Fingerprint() string {
	return record.Fingerprint(t.kind.rules.Tracked().Find(t.Object))
}
