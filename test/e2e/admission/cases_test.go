//go:build e2e

package admission

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/defaults"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

// difference is a way in which admission departs from decorate. docs/admission.md lists them.
type difference struct {
	reason string
	// sizes are those of the admitted pod.
	sizes string
	// changesDecorated says that the pod of the decorated workspace gets more, too.
	changesDecorated bool
}

const (
	wholePod       = "The pod is whole, so it gets the caps that decorate withholds."
	unreadable     = "The planner cannot read the workspace, but if it has a pod, that can be read."
	firstContainer = "The pod does not say which container is the workspace's own."
)

var differences = map[string]difference{
	"DevWorkspace/contribution":           {wholePod, "projects size limit 20Gi, tools limit 30Gi, tools request 4Gi", true},
	"DevWorkspace/container contribution": {wholePod, "tools limit 30Gi, tools request 4Gi", true},
	"DevWorkspace/plugin":                 {wholePod, "tools limit 30Gi, tools request 4Gi", true},
	"DevWorkspace/parent":                 {wholePod, "tools limit 30Gi, tools request 4Gi", true},
	"DevWorkspace/bootstrap":              {"The operator overwrites components, but not the pod.", "tools request 4Gi", true},

	"DevWorkspace/size from an unknown variable": {wholePod, "m2 size limit 20Gi, projects size limit 20Gi, tools limit 30Gi, tools request 4Gi", true},

	"DevWorkspace/bad size":                 {unreadable, "tools request 4Gi", true},
	"DevWorkspace/unknown storage type":     {unreadable, "tools request 4Gi", true},
	"DevWorkspace/container named projects": {unreadable, "projects request 4Gi", true},

	"DevWorkspace/merge target":                {firstContainer, "tools request 4Gi", false},
	"DevWorkspace/capped by another container": {firstContainer, "proxy limit 200Mi, proxy request 200Mi", false},
}

// Why a shared case has no pod to admit.
const (
	notAWorkspace = "it is not a workspace"
	invalid       = "a cluster refuses the object"
	noPod         = "the operator makes no pod"
	podRefused    = "a cluster refuses its pod without any policy"
)

// withoutPods lists every case that is left out, but for the NodePools. A name with * stands
// for a case in each of its variants.
var withoutPods = map[string]string{
	"Object/another group": notAWorkspace,
	"Stack/another group":  notAWorkspace,

	"DevWorkspace/size as a number":             invalid,
	"Object/namespace":                          invalid,
	"profile/unknown name":                      invalid,
	"profile/unknown name that decides nothing": invalid,
	"storage/*/containers not a list":           invalid,
	"storage/*/nulls":                           invalid,
	"storage/*/placeholder":                     invalid,
	"storage/*/placeholder on the container":    invalid,
	"storage/*/volume listed twice":             invalid,
	"template/*/env not a list":                 invalid,

	"DevWorkspace/no container":          noPod,
	"DevWorkspace/overrides as a string": noPod,

	"storage/*/request above limit":                  podRefused,
	"storage/*/request above limit on the container": podRefused,
	"storage/*/share from a claim":                   podRefused,
}

func (s *server) testSharedCases(t *testing.T) {
	all := slices.DeleteFunc(cases.All(t), func(tc cases.Case) bool { return tc.Input["kind"] == "NodePool" })
	exported := map[string]string{}
	for i := range all {
		// Most cases are about caps, and admission adds only those that are named. A few have sizes above these.
		all[i].Policy = cmp.Or(all[i].Policy, builtIn)
		capped := withCaps(t, all[i].Policy, "8Gi", "6Gi")
		if _, err := defaults.Load([]byte(capped)); err == nil {
			all[i].Policy = capped
		}
		exported[all[i].Policy] = withoutTemplates(t, all[i].Policy)
	}
	// Each change of policy takes the API server a second.
	slices.SortStableFunc(all, func(a, b cases.Case) int { return strings.Compare(exported[a.Policy], exported[b.Policy]) })
	for _, tc := range all {
		t.Run(tc.Name, func(t *testing.T) {
			workspace := workspaceOf(tc)
			leftOut, listed := s.whyNoPod(t, tc, workspace), listedReason(tc.Name)
			if leftOut != listed {
				t.Fatalf("the reason to leave this case out is %q, but withoutPods has %q", leftOut, listed)
			}
			if leftOut != "" {
				return
			}
			s.install(t, tc.Policy, workspace)

			known, differs := differences[tc.Name]
			if differs {
				got := summary(s.admit(t, podOf(t, workspace)))
				if got != known.sizes {
					t.Errorf("%s\ngot %q, want %q", known.reason, got, known.sizes)
				}
			} else {
				s.checkLikeDecorated(t, exported[tc.Policy], workspace)
			}
			if !known.changesDecorated {
				s.checkUnchanged(t, "A workspace that was also given a template has all its sizes.", podOf(t, decorate(t, tc.Policy, workspace)))
			}
		})
	}
}

// listedReason returns a case's entry in withoutPods, if it has one.
func listedReason(name string) string {
	for pattern, reason := range withoutPods {
		if matches, _ := path.Match(pattern, name); matches {
			return reason
		}
	}
	return ""
}

// workspaceOf returns a case's object as it reaches the cluster.
func workspaceOf(tc cases.Case) *unstructured.Unstructured {
	input := &unstructured.Unstructured{Object: tc.Input}
	workspace := operator.Unwrap(input)
	workspace.SetName(cmp.Or(workspace.GetName(), input.GetName()))
	workspace.SetNamespace(cmp.Or(workspace.GetNamespace(), "default"))
	return workspace
}

// whyNoPod returns the reason that a case has no pod to admit, or nothing if it has one.
func (s *server) whyNoPod(t *testing.T, tc cases.Case, workspace *unstructured.Unstructured) string {
	t.Helper()
	if path.Dir(workspace.GetAPIVersion()) != path.Dir(apiVersions[workspace.GetKind()]) {
		return notAWorkspace
	}
	if tc.Invalid {
		return invalid
	}
	pod, err := operator.Pod(resolve(t, workspace))
	if pod == nil {
		t.Log(err)
		return noPod
	}
	s.ensureNamespace(t, pod.Namespace)
	pod.Labels = nil
	pod.Spec.ServiceAccountName = "pulumi"
	if _, err := s.Client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, dryRun); err != nil {
		t.Log(err)
		return podRefused
	}
	return ""
}

// withCaps returns a policy whose defaults name the given caps, where they name none.
func withCaps(tb testing.TB, document, limit, sizeLimit string) string {
	tb.Helper()
	fields := cases.Parse(tb, document)
	for name, size := range map[string]string{"limit": limit, "emptyDirSizeLimit": sizeLimit} {
		if named, _, _ := unstructured.NestedFieldNoCopy(fields, "defaults", "storage", name); named != nil {
			continue
		}
		if err := unstructured.SetNestedField(fields, size, "defaults", "storage", name); err != nil {
			tb.Fatal(err)
		}
	}
	return marshal(tb, fields)
}

// withoutTemplates removes the part of a policy that shapes pods but is not exported.
func withoutTemplates(tb testing.TB, document string) string {
	tb.Helper()
	fields := cases.Parse(tb, document)
	profiles, _ := fields["profiles"].([]any)
	for _, layer := range append(slices.Clone(profiles), fields["defaults"]) {
		settings, _ := layer.(map[string]any)
		delete(settings, "workspaceTemplate")
	}
	return marshal(tb, fields)
}

func marshal(tb testing.TB, fields map[string]any) string {
	tb.Helper()
	out, err := yaml.Marshal(fields)
	if err != nil {
		tb.Fatal(err)
	}
	return string(out)
}
