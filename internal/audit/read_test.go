package audit

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/collect"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

func uses(r *model.Report) map[string]string {
	all := map[string]string{}
	for _, w := range r.Workspaces {
		all[w.Name] = "unknown"
		if w.UsedBytes != nil {
			all[w.Name] = words.Amount(*w.UsedBytes)
		}
	}
	return all
}

// podFigures returns a node's statistics with some figures of Stack b's pod, and odd ones of another pod.
func podFigures(fields string) string {
	return `{"node":{"fs":{"availableBytes":99999999999}},"pods":[
		{"podRef":{"name":"other"},"ephemeral-storage":{"usedBytes":-1},"volume":[{"name":"nfs","usedBytes":18446744073709551615}]},
		{"podRef":{"namespace":"team","name":"b-workspace-0"},"ephemeral-storage":{"usedBytes":1048576},` + fields + `}]}`
}

func TestOddFigureOfAnotherPodSpoilsNothing(t *testing.T) {
	s := newScene(t)
	s.run(s.decorated("b", ""), use(1, 1))
	f := s.read(collect.Options{Kubelet: func(context.Context, *corev1.Node, string) ([]byte, error) {
		return []byte(podFigures(`"volume":[{"name":"share","usedBytes":1}],"containers":[{"name":"pulumi","rootfs":{"usedBytes":1}}]`)), nil
	}})
	r := f.Judge(policy.BuiltIn())
	if diff := cmp.Diff(map[string]string{"b": "1 MiB"}, uses(r)); diff != "" || len(r.Unknown) > 0 || !r.Nodes[0].DefaultThresholds {
		t.Errorf("want the default thresholds and nothing unknown, got %+v, %q and -want, +got:\n%s", r.Nodes, r.Unknown, diff)
	}
}

func TestUnknownUseIsNeverZero(t *testing.T) {
	answer := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	for _, tc := range []struct {
		reason string
		answer http.HandlerFunc
		want   string
	}{
		{"a refusal", func(w http.ResponseWriter, _ *http.Request) { fleet.Refuse(w, http.StatusForbidden) }, `Forbidden; grant "get" on "nodes/proxy"`},
		{"one without a container's files", answer(podFigures(`"volume":[{"name":"share","usedBytes":1}],"containers":[{"name":"pulumi","rootfs":{}}]`)), "a container's own files"},
		{"one without a volume", answer(podFigures(`"containers":[{"name":"pulumi","rootfs":{"usedBytes":1}}]`)), "no figure for volume share"},
		{"a node that is down", func(w http.ResponseWriter, _ *http.Request) { fleet.Refuse(w, http.StatusServiceUnavailable) }, "Service Unavailable"},
		{"an answer that is not JSON", answer("<html>"), "cannot decode"},
		{"one without figures", answer("{}"), "no disk figures"},
		{"one without the pod", answer(`{"node":{"fs":{"availableBytes":99999999999}}}`), "leave the pod out"},
		{"one with the pod before it", answer(`{"node":{"fs":{"availableBytes":99999999999}},
			"pods":[{"podRef":{"namespace":"team","name":"b-workspace-0","uid":"old"},"ephemeral-storage":{"usedBytes":1}}]}`), "leave the pod out"},
	} {
		s := newScene(t)
		s.run(s.decorated("a", ""), use(1, 1))
		s.run(s.decorated("b", ""), use(1, 1), on("odd"))
		s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if fleet.NodeAsked(r) == "odd" {
				tc.answer(w, r)
			}
			return fleet.NodeAsked(r) == "odd"
		}
		r := s.judge()
		if diff := cmp.Diff(map[string]string{"a": "2.0 GiB", "b": "unknown"}, uses(r)); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", tc.reason, diff)
		}
		wantAll(t, tc.reason, fmt.Sprint(r.Check()), "check failed: the use of 1 workspace on odd is unknown", tc.want)
	}
}

func TestSilentNodeTimesOut(t *testing.T) {
	s := newScene(t)
	s.run(s.decorated("a", ""), use(1, 1))
	s.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if fleet.NodeAsked(r) != "" {
			<-r.Context().Done()
		}
		return false
	}
	r := s.read(collect.Options{NodeTimeout: time.Millisecond}).Judge(policy.BuiltIn())
	wantAll(t, "a node that never answers", fmt.Sprint(r.Check()), "did not answer within 1ms")
}

func TestPodsThatHaveNoFiguresYetFailNoCheck(t *testing.T) {
	s := newScene(t)
	for name, change := range map[string]func(*corev1.Pod){
		"unscheduled": on(""),
		"pulling":     func(p *corev1.Pod) { p.Status.Phase, p.Status.StartTime = corev1.PodPending, new(ago(5*time.Minute)) },
		"new":         func(p *corev1.Pod) { p.Status.StartTime = new(metav1.Now()) },
	} {
		stack := s.decorated(name, "")
		pod := fleet.PodOf(t, stack, "roomy")
		change(pod)
		s.Add(stack, pod)
	}
	s.run(s.decorated("held", smaller), use(1, 0))
	if err := s.read(collect.Options{}).Judge(fleet.Policy(t, onChange)).Check(); err != nil {
		t.Error(err)
	}
}

func TestCleanupJobIsNotTheWorkspace(t *testing.T) {
	s := newScene(t)
	job := s.run(fleet.DevWorkspace(t, "team", "ide"), use(1, 0)).DeepCopy()
	job.Name = "cleanup"
	job.CreationTimestamp = metav1.Now()
	job.OwnerReferences = []metav1.OwnerReference{{Kind: "Job", Controller: new(true)}}
	s.Run(job, use(5, 0))
	if diff := cmp.Diff(map[string]string{"ide": "1.0 GiB"}, uses(s.judge())); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestRefusedListNamesTheRight(t *testing.T) {
	for _, resource := range []string{"stacks.pulumi.com", "workspaces.auto.pulumi.com", "devworkspaces.workspace.devfile.io", "pods", "events", "nodes", "limitranges", "resourcequotas"} {
		s := newScene(t)
		plural, _, _ := strings.Cut(resource, ".")
		s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			refused := strings.HasSuffix(r.URL.Path, "/"+plural)
			if refused {
				fleet.Refuse(w, http.StatusForbidden)
			}
			return refused
		}
		_, err := s.tryRead(collect.Options{})
		wantAll(t, resource, fmt.Sprint(err), `grant "list" on "`+resource+`"`)
	}
}

func TestAsksOnlyTheNodesOfWorkspacesAndFewAtOnce(t *testing.T) {
	const maxInFlight = 32
	const nodes = 3 * maxInFlight
	s := newScene(t)
	for i := range nodes {
		s.run(s.bare(fmt.Sprint("s", i), ""), use(1, 0), on(fmt.Sprint("node", i)))
	}
	s.run(fleet.Stack(t, "other", "elsewhere", ""), use(1, 0))

	// No node answers until as many requests are open as may be.
	var asked, open atomic.Int32
	full := make(chan struct{})
	release := sync.OnceFunc(func() { time.AfterFunc(50*time.Millisecond, func() { close(full) }) })
	s.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if fleet.NodeAsked(r) == "" {
			return false
		}
		asked.Add(1)
		defer open.Add(-1)
		n := open.Add(1)
		if n > maxInFlight {
			t.Errorf("want at most %d requests at once, got %d", maxInFlight, n)
		}
		if n >= maxInFlight {
			release()
		}
		select {
		case <-full:
		case <-r.Context().Done():
		}
		return false
	}
	r := s.read(collect.Options{Namespace: "team"}).Judge(policy.BuiltIn())
	if asked.Load() != nodes || len(r.Workspaces) != nodes || len(r.Unknown) > 0 {
		t.Errorf("want %d nodes asked and workspaces measured, got %d, %d and %q", nodes, asked.Load(), len(r.Workspaces), r.Unknown)
	}
}

func TestSamplingKeepsPeaksThroughFailureAndInterruption(t *testing.T) {
	s := newScene(t)
	pod := s.run(s.decorated("a", ""), use(1, 0))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var sample atomic.Int32
	s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/nodes") {
			return false
		}
		switch sample.Add(1) {
		case 2:
			s.Pods["roomy"][0] = fleet.PodStats(pod, use(5, 0))
		case 3, 4: // A list is tried twice.
			fleet.Refuse(w, http.StatusInternalServerError)
			return true
		case 5:
			s.Pods["roomy"][0] = fleet.PodStats(pod, use(2, 1))
		case 6:
			interrupt()
		}
		return false
	}
	client, err := cluster.New(cluster.Options{Kubeconfig: s.Kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	f, err := collect.Read(ctx, client, collect.Options{For: time.Hour, Interval: time.Millisecond, NodeTimeout: time.Minute, Progress: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	r := audited{f}.Judge(policy.BuiltIn())
	if diff := cmp.Diff(map[string]string{"a": "5.0 GiB"}, uses(r)); diff != "" || r.Samples != 3 {
		t.Errorf("want the peak of 3 samples, got %d samples and -want, +got:\n%s", r.Samples, diff)
	}
	wantAll(t, "a failed sample is told", fmt.Sprint(r.Check()), "1 sample failed")
}

// sampled takes samples until each step has run. A step runs as its sample begins, and
// the first as the second sample does.
func (s scene) sampled(steps ...func()) *model.Report {
	ctx, interrupt := context.WithCancel(s.t.Context())
	defer interrupt()
	client, err := cluster.New(cluster.Options{Kubeconfig: s.Kubeconfig})
	if err != nil {
		s.t.Fatal(err)
	}
	steps = append(steps, interrupt)
	f, err := collect.Read(ctx, client, collect.Options{For: time.Hour, Interval: time.Millisecond, NodeTimeout: time.Minute, Progress: func(status string) {
		if strings.Contains(status, "to go") {
			steps[0]()
			steps = steps[1:]
		}
	}})
	if err != nil {
		s.t.Fatal(err)
	}
	return audited{f}.Judge(policy.BuiltIn())
}

func TestSampleThatMissedANodeIsNotForgotten(t *testing.T) {
	s := newScene(t)
	s.run(s.decorated("a", ""), use(1, 0))
	var down atomic.Bool
	s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		refused := down.Load() && fleet.NodeAsked(r) != ""
		if refused {
			fleet.Refuse(w, http.StatusBadGateway)
		}
		return refused
	}
	r := s.sampled(func() { down.Store(true) }, func() { down.Store(false) })
	wantAll(t, "the last sample is whole", fmt.Sprint(r.Check()), "some samples missed 1 workspace on roomy", "Bad Gateway")
}

func TestWorkspacesThatComeAndGoReachTheReport(t *testing.T) {
	s := newScene(t)
	s.run(s.decorated("went", ""), use(1, 0))
	r := s.sampled(func() {
		s.run(s.decorated("brief", ""), use(5.5, 0))
	}, func() {
		s.Clear("stacks", "pods")
		s.run(s.decorated("came", ""), use(2, 0))
	})
	if diff := cmp.Diff(map[string]string{"went": "1.0 GiB", "brief": "5.5 GiB", "came": "2.0 GiB"}, uses(r)); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	if !r.Workspaces[0].Gone || r.Findings[0].Code != model.NearCap {
		t.Errorf("want the one that has gone to be marked and judged, got %+v and %+v", r.Workspaces[0], r.Findings)
	}
}

func TestTenantGetsWhatTheirRightsShow(t *testing.T) {
	s := newScene(t)
	s.Add(fleet.EvictionEvent(s.run(s.decorated("a", ""), use(1, 0)), shareCap))
	s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		refused := !strings.Contains(r.URL.Path, "/namespaces/team/") || strings.HasSuffix(r.URL.Path, "/devworkspaces") || strings.HasSuffix(r.URL.Path, "/resourcequotas")
		if refused {
			fleet.Refuse(w, http.StatusForbidden)
		}
		return refused
	}
	r := s.read(collect.Options{Namespace: "team"}).Judge(policy.BuiltIn())
	wantAll(t, "a tenant's report", strings.Join(strings.Fields(textOf(t, r)), " "), "passing its share size limit of 6Gi", "emptyDir.sizeLimit in the Stack to 12Gi",
		"the use of 1 workspace on roomy is unknown", "the nodes are unknown", "the devworkspaces are unknown", "the ResourceQuotas are unknown")
	_, err := s.tryRead(collect.Options{})
	wantAll(t, "without a namespace", fmt.Sprint(err), "read one namespace with -n")
	_, err = s.tryRead(collect.Options{Namespace: "other"})
	wantAll(t, "with no right at all", fmt.Sprint(err), `grant "list" on "stacks.pulumi.com"`)
}

func TestMisspelledNamespaceFailsTheCheck(t *testing.T) {
	s := newScene(t)
	s.Namespaces = []string{"empty"}
	s.run(s.decorated("a", ""), use(1, 0))
	if err := s.read(collect.Options{Namespace: "empty"}).Judge(policy.BuiltIn()).Check(); err != nil {
		t.Errorf("an empty namespace: %v", err)
	}
	wantAll(t, "a misspelled one", fmt.Sprint(s.read(collect.Options{Namespace: "taem"}).Judge(policy.BuiltIn()).Check()), "there is no namespace taem")
	s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		failed := r.URL.Path == "/api/v1/namespaces/taem"
		if failed {
			fleet.Refuse(w, http.StatusInternalServerError)
		}
		return failed
	}
	wantAll(t, "one that cannot be checked", fmt.Sprint(s.read(collect.Options{Namespace: "taem"}).Judge(nil).Check()), "cannot tell whether there is a namespace taem")
}
