package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/karpenter"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
)

// Embedded is a place in a manifest that has a policy, or needs one. Exactly one of
// Policy, Err and Elsewhere is set.
type Embedded struct {
	// Holder is the object that has the place.
	Holder object.Node
	// Place names the step, container or key. It is empty if Holder is the policy.
	Place string

	Policy *Policy
	// Err says why the policy is invalid.
	Err error
	// Elsewhere says where the step gets a policy that the manifest doesn't show.
	Elsewhere string

	// Misplaced, if set, says why the step will not see the workspaces that it is meant for.
	Misplaced string
	// step is the index of a Composition's step.
	step int

	// Key is set for a key of an EnvironmentConfig.
	Key string
	// Unmarked says that the key's value doesn't look like a policy. It is one
	// only if a step's fromEnvironment names the key.
	Unmarked bool
}

// HolderName gives the holder's kind and name.
func (e Embedded) HolderName() string {
	kind := cmp.Or(object.StringAt(e.Holder, "kind"), v1beta1.Kind)
	return strings.TrimSpace(kind + " " + object.StringAt(e.Holder, "metadata", "name"))
}

// String names the place for people.
func (e Embedded) String() string {
	if e.Place == "" {
		return e.HolderName()
	}
	return e.HolderName() + ", " + e.Place
}

// groupKind identifies a kind of object, whatever its version.
type groupKind struct{ group, kind string }

func groupKindOf(obj object.Node) groupKind {
	group, _, _ := strings.Cut(object.StringAt(obj, "apiVersion"), "/")
	return groupKind{group, object.StringAt(obj, "kind")}
}

// finders holds the way to look for policies in each kind of object that can
// have some. The core group has no name, so its key is its version.
var finders = map[groupKind]func(object.Node) []Embedded{
	{"apiextensions.crossplane.io", "Composition"}:         inComposition,
	{"apiextensions.crossplane.io", "CompositionRevision"}: inComposition,
	{"apiextensions.crossplane.io", "EnvironmentConfig"}:   inEnvironmentConfig,
	{"platform.kratix.io", "Promise"}:                      inPromise,
	{"platform.kratix.io", "PromiseRevision"}:              inPromise,
	{"platform.kratix.io", "Pipeline"}:                     inPipeline,
	{"v1", "ConfigMap"}:                                    inConfigMap,
}

// Find loads the policies of a document: the document itself if it is one, or
// those in a Composition, Promise, Pipeline, EnvironmentConfig or ConfigMap, or
// in a list of such objects.
func Find(doc object.Node) []Embedded {
	find := finders[groupKindOf(doc)]
	if find != nil {
		return find(doc)
	}
	if hasHeader(doc) {
		p, err := Load(doc)
		return []Embedded{{Holder: doc, Policy: p, Err: err}}
	}
	var found []Embedded
	items, isList := object.Items(doc)
	if !isList {
		items = object.Entries(doc)
	}
	for _, item := range items {
		found = append(found, Find(item)...)
	}
	return found
}

// hasHeader reports whether doc is meant as a policy, even if half of its header is wrong.
func hasHeader(doc object.Node) bool {
	gk := groupKindOf(doc)
	// Another project may have a kind of the same name, in a group of its own.
	return gk.group == v1beta1.Group || gk.kind == v1beta1.Kind && (gk.group == "" || strings.HasSuffix(gk.group, ".fn.crossplane.io"))
}

// entriesAt returns the entries of the list under keys, if there is one.
func entriesAt(n object.Node, keys ...string) []object.Node {
	return object.Entries(object.Lookup(n, keys...))
}

// inComposition returns the policy of each step that calls our function.
func inComposition(composition object.Node) []Embedded {
	var found []Embedded
	steps := entriesAt(composition, "spec", "pipeline")
	for i, step := range steps {
		input := step.Get("input")
		// Owners name Functions freely, so the name counts only if the input has no kind.
		named := strings.Contains(object.StringAt(step, "functionRef", "name"), "workspace-defaults")
		kind := object.StringAt(input, "kind")
		e := Embedded{Holder: composition, Place: fmt.Sprintf("step %q", object.StringAt(step, "step")), step: i}
		switch {
		case named && (input == nil || len(input.Keys()) == 0):
			e.Elsewhere = "has no input, so it uses the server's --policy, or else the built-in values"
		case named && kind == "" || kind == v1beta1.Kind || hasHeader(input):
			e.Policy, e.Err = Load(input)
		default:
			continue
		}
		found = append(found, e)
	}
	// An earlier step of ours does no harm if the last one is in the right place.
	if len(found) > 0 {
		last := &found[len(found)-1]
		last.Misplaced = misplacement(steps[:last.step], steps[last.step+1:], "step")
	}
	return found
}

// inEnvironmentConfig returns every key, as only a Composition says which one is a policy.
func inEnvironmentConfig(config object.Node) []Embedded {
	data := object.Read(config).Field("data")
	var found []Embedded
	for _, key := range data.Keys() {
		value := data.Field(key).Node()
		e := Embedded{Holder: config, Place: fmt.Sprintf("key %q", key), Key: key}
		e.Unmarked = !ourKey.MatchString(key) && !hasHeader(value) && !isPolicyText(value) && !hasPolicyFields(value)
		e.Policy, e.Err = FromEnvironment(value)
		found = append(found, e)
	}
	return found
}

// inConfigMap returns the keys whose text is a policy.
func inConfigMap(configMap object.Node) []Embedded {
	data := object.Read(configMap).Field("data")
	var found []Embedded
	for _, key := range data.Keys() {
		value := data.Field(key).Node()
		if isPolicyText(value) {
			p, err := loadText(value.Text())
			found = append(found, Embedded{Holder: configMap, Place: fmt.Sprintf("key %q", key), Policy: p, Err: err})
		}
	}
	return found
}

var (
	// ourKey matches the usual names for a policy's key in an environment.
	ourKey = regexp.MustCompile(`(?i)^workspace[-_]?defaults$`)
	// kindLine recognises a policy in block YAML, even one that doesn't parse.
	kindLine = regexp.MustCompile(`(?m)^kind: +["']?` + v1beta1.Kind + `\b`)
)

// isPolicyText reports whether a value is a string with a policy document in it.
func isPolicyText(value object.Node) bool {
	text := object.StringAt(value)
	if !strings.Contains(text, v1beta1.Kind) && !strings.Contains(text, v1beta1.Group) {
		return false
	}
	doc, err := manifest.ParseOne("", []byte(text))
	if err != nil {
		return kindLine.MatchString(text)
	}
	return hasHeader(doc)
}

// hasPolicyFields recognises a policy without a header by fields that other
// data in an environment is unlikely to have.
func hasPolicyFields(value object.Node) bool {
	rollout := Rollout(object.StringAt(value, "rollout"))
	if rollout == OnChange || rollout == Immediate {
		return true
	}
	for _, pool := range entriesAt(value, "nodePools") {
		if object.StringAt(pool, "drift") == karpenter.TerminateFirst {
			return true
		}
	}
	layers := append(entriesAt(value, "profiles"), value.Get("defaults"))
	fields := [][]string{
		{"storage", "request"}, {"storage", "limit"}, {"storage", "emptyDirSizeLimit"}, {"storage", "projectsSize"},
		{"workspaceTemplate"}, {"workspaceReclaimPolicy"}, {"match", "namespaces"}, {"match", "names"}, {"match", "kinds"},
	}
	return slices.ContainsFunc(layers, func(layer object.Node) bool {
		return slices.ContainsFunc(fields, func(keys []string) bool { return object.Lookup(layer, keys...) != nil })
	})
}

// FromEnvironment loads the value of an environment's key: a whole document as
// a string, or an object, whose header may be left out.
func FromEnvironment(value object.Node) (*Policy, error) {
	if value.Kind() == object.String {
		return loadText(value.Text())
	}
	withHeader := object.NewDraft(value)
	withHeader.Add(object.NewPath("apiVersion"), object.NewString(v1beta1.APIVersion))
	withHeader.Add(object.NewPath("kind"), object.NewString(v1beta1.Kind))
	return loadWhole(withHeader)
}

// loadText loads a policy that another document holds as a string.
func loadText(text string) (*Policy, error) {
	doc, err := manifest.ParseOne("the policy", []byte(text))
	fault, hasLine := errors.AsType[*manifest.Error](err)
	if hasLine {
		return nil, fmt.Errorf("invalid policy: line %d of its text: %w", fault.Line, fault.Err)
	}
	if err != nil {
		return nil, err
	}
	return loadWhole(doc)
}
