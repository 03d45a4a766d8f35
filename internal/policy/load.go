package policy

import (
	"encoding/json"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/schema"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Load checks a whole policy document. If it has faults, the error is an *InvalidError
// that lists them all.
func Load(doc object.Node) (*Policy, error) {
	l := loader{problems: &schema.Problems{}, warnings: &schema.Problems{}}
	p, err := l.load(doc)
	if !l.problems.Empty() {
		return nil, &InvalidError{Problems: l.problems.List()}
	}
	if err != nil {
		return nil, err
	}
	p.Document = doc
	for _, warning := range l.warnings.List() {
		p.Warnings = append(p.Warnings, warning.String())
	}
	return p, nil
}

// loader turns one document into a Policy, and collects what is wrong with it.
type loader struct {
	problems *schema.Problems
	// warnings are about parts that are valid but can have no effect.
	warnings *schema.Problems
}

// warn notes a fault that leaves the policy usable.
func (l loader) warn(at object.Path, format string, args ...any) {
	l.warnings.Add(at, format, args...)
}

// load returns as much of the policy as is valid, and records the problems of the rest.
func (l loader) load(doc object.Node) (*Policy, error) {
	if object.Absent(doc) || doc.Kind() != object.Map {
		l.problems.Add(nil, "it must be an object with apiVersion %s and kind %s", v1beta1.APIVersion, v1beta1.Kind)
		return nil, nil
	}
	for field, want := range map[string]string{"apiVersion": v1beta1.APIVersion, "kind": v1beta1.Kind} {
		got := object.StringAt(doc, field)
		if got == "" {
			l.problems.Add(object.NewPath(field), "is required; set it to %s", want)
		} else if got != want {
			l.problems.Add(object.NewPath(field), "is %q, but must be %s", got, want)
		}
	}
	spec, err := l.decode(doc)
	if err != nil {
		return nil, err
	}
	if spec.FromEnvironment != nil {
		l.checkReference(doc, *spec.FromEnvironment)
		return &Policy{FromEnvironment: *spec.FromEnvironment}, nil
	}

	for _, list := range []string{"profiles", "release", "nodePools"} {
		entries := doc.Get(list)
		for i := 0; entries != nil && i < entries.Len(); i++ {
			l.checkNulls(entries.Index(i).Get("match"), object.NewPath(list).At(i).Key("match"))
		}
	}

	p := BuiltIn()
	p.defaults.MatchedLabels = map[string]bool{}
	at := object.NewPath("defaults")
	p.defaults = l.layer(p.defaults, spec.Defaults, at.Find(doc), plan.Defaults, at)
	l.checkSizes(p.defaults.Storage, plan.Defaults, at.Key("storage"))
	p.profiles = l.profiles(spec.Profiles, doc, p.defaults)
	p.releases = l.releases(spec.Release, doc)
	p.nodePools = l.nodePools(spec.NodePools)
	l.problems.OneOf(object.NewPath("rollout"), spec.Rollout, string(Immediate), string(OnChange))
	if spec.Rollout != "" {
		p.Rollout = Rollout(spec.Rollout)
	}
	// A faulty field is left out of p, which could make the rest look useless.
	if l.problems.Empty() {
		l.warnOfNoEffect(p, doc)
	}
	return p, nil
}

// checker returns the checker for a policy document's shape.
func (l loader) checker() schema.Checker {
	unchecked := func(object.Node, object.Path, *schema.Problems) object.Node { return nil }
	// The checker uses the Go types to suggest where a misplaced field belongs. They don't
	// describe the inside of a template, so those hints are listed here.
	templateFields := map[string]string{"spec": "belongs under workspaceTemplate"}
	for _, field := range []string{"env", "envFrom", "image", "imagePullPolicy", "podTemplate", "resources", "serviceAccountName"} {
		templateFields[field] = "belongs under workspaceTemplate.spec"
	}
	return schema.Checker{
		Problems: l.problems,
		Leaves: map[reflect.Type]schema.Leaf{
			reflect.TypeFor[metav1.ObjectMeta]():    unchecked, // Tools put their own fields there.
			reflect.TypeFor[runtime.RawExtension](): unchecked, // Package template checks it.
			reflect.TypeFor[v1beta1.Size]():         checkSize,
		},
		Refused: map[reflect.Type]map[string]string{
			reflect.TypeFor[v1beta1.WorkspaceDefaults](): {"spec": "a policy has no spec; move its fields to the top"},
			reflect.TypeFor[v1beta1.Settings]():          templateFields,
			reflect.TypeFor[v1beta1.Profile]():           templateFields,
		},
	}
}

// decode converts the valid part of the document to its Go type, so that one
// faulty field doesn't hide the faults of the others.
func (l loader) decode(doc object.Node) (v1beta1.WorkspaceDefaults, error) {
	var spec v1beta1.WorkspaceDefaults
	data, err := json.Marshal(object.ToGo(l.checker().Check(doc, reflect.TypeOf(spec), nil)))
	if err == nil {
		err = json.Unmarshal(data, &spec)
	}
	if err != nil {
		return spec, fmt.Errorf("cannot decode the policy: %w", err)
	}
	return spec, nil
}

// none is the size that adds no value.
const none = "none"

// checkSize checks a size, which may be written as a string or a number.
func checkSize(n object.Node, at object.Path, problems *schema.Problems) object.Node {
	_, problem := storage.ParsePolicySize(n)
	if problem != "" && n.Text() != none {
		problems.Add(at, "%s", problem)
	}
	return object.NewString(n.Text())
}

// checkReference checks a policy that has fromEnvironment, and so may have no other setting.
func (l loader) checkReference(doc object.Node, key string) {
	if key == "" {
		l.problems.Add(object.NewPath("fromEnvironment"), "is empty; name a key of the Composition environment")
	}
	for _, field := range []string{"defaults", "profiles", "rollout", "release", "nodePools"} {
		if !object.Absent(doc.Get(field)) {
			l.problems.Add(object.NewPath(field), "cannot be set beside fromEnvironment; move it into the environment's policy")
		}
	}
}
