package monitor

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
)

// Users' queries and stored histories rest on these lines, so they may only be added to.
func TestSeries(t *testing.T) {
	stack := func(name string) model.Ref { return model.Ref{Kind: "Stack", Namespace: "a", Name: name} }
	m := &Monitor{Interval: time.Hour}
	m.record(&model.Report{
		Workspaces: []model.WorkspaceRow{{
			Ref:                stack("capped"),
			Sizes:              model.Sizes{RequestBytes: 4, LimitBytes: 8, SizeLimitBytes: map[string]int64{"share": 6, "cache": 0}},
			UsedBytes:          new(int64(5)),
			VolumeUsedBytes:    map[string]int64{"share": 3},
			ContainerUsedBytes: map[string]int64{"pulumi": 2},
			Installed:          true,
			Fullest:            &model.Cap{UsedBytes: 5, SizeBytes: 8},
			Evictions:          []model.Eviction{{Cause: model.VolumeSizeLimit, Name: "share", CapBytes: 2, Node: "n", Time: time.Unix(60, 0)}},
		}, {
			Ref:       stack("bare"),
			UsedBytes: new(int64(7)),
			Fullest:   &model.Cap{UsedBytes: 7, SizeBytes: 8, FromPolicy: true},
		}, {
			Ref:             stack("unknown"),
			VolumeUsedBytes: map[string]int64{"share": 1},
		}},
		Nodes: []model.NodeRow{{Name: "n", AllocatableBytes: 20, FreeBytes: new(int64(9)), RoomBytes: new(int64(10))}, {Name: "silent"}},
		Findings: []model.Finding{
			model.NewFinding(model.Evicted, stack("capped"), "", "for one cause"),
			model.NewFinding(model.Evicted, stack("capped"), "", "for another"),
			model.NewFinding(model.NodeAtRisk, model.Ref{Kind: "Node", Name: "n"}, "", "evicts"),
			{Finding: model.NewFinding(model.Locked, stack("bare"), "", "is locked").Finding, Cause: model.BlameDisk},
		},
	}, nil, time.Second)

	want := strings.Split(`audit_sample_duration_seconds 1
audit_sample_failures_total 0
audit_sample_ok 1
audit_unknown_reasons 0
container_used_bytes{container="pulumi",kind="Stack",name="capped",namespace="a"} 2
finding{cause="",code="Evicted",kind="Stack",name="capped",namespace="a",severity="warning"} 1
finding{cause="",code="NodeAtRisk",kind="Node",name="n",namespace="",severity="warning"} 1
finding{cause="disk",code="Locked",kind="Stack",name="bare",namespace="a",severity="warning"} 1
node_allocatable_bytes{node="n"} 20
node_free_bytes{node="n"} 9
node_room_bytes{node="n"} 10
volume_limit_bytes{kind="Stack",name="capped",namespace="a",volume="share"} 6
volume_used_bytes{kind="Stack",name="capped",namespace="a",volume="share"} 3
volume_used_bytes{kind="Stack",name="unknown",namespace="a",volume="share"} 1
workspace_cap_used_ratio{kind="Stack",name="capped",namespace="a"} 0.625
workspace_eviction_timestamp_seconds{cap_bytes="2",cap_of="share",cause="sizeLimit",kind="Stack",name="capped",namespace="a",node="n"} 60
workspace_installed{kind="Stack",name="bare",namespace="a"} 0
workspace_installed{kind="Stack",name="capped",namespace="a"} 1
workspace_limit_bytes{kind="Stack",name="capped",namespace="a"} 8
workspace_request_bytes{kind="Stack",name="bare",namespace="a"} 0
workspace_request_bytes{kind="Stack",name="capped",namespace="a"} 4
workspace_request_bytes{kind="Stack",name="unknown",namespace="a"} 0
workspace_used_bytes{kind="Stack",name="bare",namespace="a"} 7
workspace_used_bytes{kind="Stack",name="capped",namespace="a"} 5`, "\n")
	got := slices.DeleteFunc(series(t, m.handler()), func(line string) bool { return strings.HasPrefix(line, "audit_last_success_timestamp_seconds ") })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
