package suggest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

// reclaimed returns a Stack with the built-in sizes, as history shows it once its pod is gone.
func reclaimed(t *testing.T, name string, gib float64, observed time.Duration) model.Workspace {
	manifest, err := fleet.Decorated(fleet.Stack(t, "team", name, ""), fleet.Policy(t, "")).MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	use := &model.Use{Total: fleet.GiB(gib), Whole: true, Installed: true, Observed: observed}
	return model.Workspace{Ref: model.Ref{Kind: "Stack", Namespace: "team", Name: name}, Manifest: manifest, Use: use}
}

func node(listed bool, room float64) model.Node {
	return model.Node{Listed: listed, Allocatable: fleet.GiB(90), Room: storage.Bytes(fleet.GiB(room))}
}

func TestSizesFromHistory(t *testing.T) {
	roomy := map[string]model.Node{"roomy": node(true, 90)}
	limit := corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("8Gi")}
	bounded := &corev1.LimitRange{Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: limit, Default: limit}}}}
	for _, tc := range []struct {
		reason     string
		workspaces []model.Workspace
		nodes      map[string]model.Node
		limitRange *corev1.LimitRange
		want, says string
		harms      bool
	}{
		{
			reason: "one sample lowers nothing", workspaces: []model.Workspace{reclaimed(t, "a", 1, time.Minute)}, nodes: roomy,
			want: "4Gi", says: "Stack team/a was measured for under 30 minutes",
		},
		{
			reason: "and the comment claims no more", workspaces: []model.Workspace{reclaimed(t, "a", 1, time.Minute)}, nodes: roomy,
			want: "4Gi", says: "too little evidence to lower this. request:",
		},
		{
			reason: "an hour does, and the cut is named", workspaces: []model.Workspace{reclaimed(t, "a", 1, time.Hour)}, nodes: roomy,
			want: "1280Mi", says: "lowers the request from 4Gi to 1280Mi for Stack team/a",
		},
		{
			reason: "one workspace's hour does not speak for another", workspaces: []model.Workspace{reclaimed(t, "a", 1, time.Hour), reclaimed(t, "b", 1, time.Minute)}, nodes: roomy,
			want: "4Gi", says: "Stack team/b was measured for under",
		},
		{
			reason: "a node that was scaled away still shows what room nodes have", workspaces: []model.Workspace{reclaimed(t, "a", 2, time.Hour)},
			nodes: map[string]model.Node{"gone": node(false, 30)}, want: "7.5Gi", says: "3.0 times the room",
		},
		{
			reason: "without any node, it says what it could not allow for", workspaces: []model.Workspace{reclaimed(t, "a", 3, time.Hour)},
			want: "4Gi", says: "no node's room is known",
		},
		{
			reason: "a request that a LimitRange refuses is an error", workspaces: []model.Workspace{reclaimed(t, "a", 3, time.Hour)}, limitRange: bounded,
			nodes: map[string]model.Node{"tight": node(true, 30)}, want: "11Gi", says: "Change defaults.storage.request", harms: true,
		},
	} {
		snapshot := &model.Snapshot{Workspaces: tc.workspaces, Nodes: tc.nodes}
		if tc.limitRange != nil {
			snapshot.LimitRanges = map[string][]*corev1.LimitRange{"team": {tc.limitRange}}
		}
		got, err := Policy(snapshot, fleet.Policy(t, ""), Options{})
		if err != nil {
			t.Fatalf("%s: %v", tc.reason, err)
		}
		said := strings.Join(strings.Fields(strings.ReplaceAll(fmt.Sprint(string(got.Text), got.Warnings, got.Harm), "#", "")), " ")
		if !strings.HasSuffix(string(got.Text), "request: "+tc.want+"\n") || !strings.Contains(said, tc.says) || (got.Harm != nil) != tc.harms {
			t.Errorf("%s: want only the request %s, and %q, got %s", tc.reason, tc.want, tc.says, said)
		}
	}
}
