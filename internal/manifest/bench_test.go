package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/test/manifesttest"
)

const benchStack = ours + `kind: Stack
metadata:
  name: app
  labels: {team: data}
spec:
  stack: org/app/prod
  projectRepo: https://example.com/app.git
  branch: main # Tracked.
  envRefs:
    PULUMI_ACCESS_TOKEN:
      type: Secret
      secret:
        name: pulumi
        key: token
  config:
    aws:region: "us-west-2"
`

const benchAdditions = `spec.workspaceTemplate.spec.podTemplate.spec:
  containers: [{name: pulumi, resources: {requests: {ephemeral-storage: 4Gi}, limits: {ephemeral-storage: 8Gi}}}]
  volumes: [{name: share, emptyDir: {sizeLimit: 6Gi}}]`

// BenchmarkDecorate runs each shape at a ladder of sizes: with linear time, the
// MB/s of a shape's rungs are alike.
func BenchmarkDecorate(b *testing.B) {
	item := "- " + strings.ReplaceAll(strings.TrimSpace(benchStack), "\n", "\n  ") + "\n"
	shapes := []struct {
		name string
		text func(n int) string
	}{
		{"stream", func(n int) string { return strings.Repeat("---\n"+benchStack, n) }},
		{"list", func(n int) string { return "kind: List\nitems:\n" + strings.Repeat(item, n) }},
		{"json", func(n int) string { return strings.Repeat(`{"apiVersion":"pulumi.com/v1","spec":{"stack":"app"}}`, n) }},
		{"config", func(n int) string {
			var keys strings.Builder
			for i := range n {
				fmt.Fprintf(&keys, "    app:key%d: value\n", i)
			}
			return benchStack + keys.String()
		}},
	}
	for _, shape := range shapes {
		for _, n := range []int{500, 5000, 50000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, n), func(b *testing.B) {
				text := shape.text(n)
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := manifest.Decorate("f.yaml", text, manifesttest.NewPlanner(benchAdditions)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
