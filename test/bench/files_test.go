//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// Plain assignments, which yq runs faster than a merge.
const yqExpression = `with(select(.kind == "Stack").spec.workspaceTemplate.spec.podTemplate.spec;
  .containers = [{"name": "pulumi", "resources": {"requests": {"ephemeral-storage": "4Gi"}, "limits": {"ephemeral-storage": "8Gi"}}}] |
  .volumes = [{"name": "share", "emptyDir": {"sizeLimit": "6Gi"}}])`

func benchDecorate(b *testing.B, r report) {
	const memoryTarget = 128 << 20
	measure := build(b, "measure")
	var times []time.Duration
	for _, size := range []struct{ stacks, rounds int }{{1000, 5}, {10_000, 3}} {
		file := write(b, b.TempDir(), stacks(size.stacks))
		ours := &process{b: b, measure: measure, argv: []string{tools.Product(b), "decorate", file}}
		piped := &process{b: b, measure: measure, argv: []string{tools.Product(b), "decorate"}, stdin: tools.ReadFile(b, file)}
		yq := &process{b: b, measure: measure, argv: []string{tools.Path(b, "yq"), yqExpression, file}}
		m := medians(size.rounds, ours.run, piped.run, yq.run)
		checkSame(b, ours.stdout, yq.stdout)
		if !bytes.Equal(ours.stdout, piped.stdout) {
			b.Fatal("a file and a pipe give different output")
		}

		for i, p := range []*process{ours, piped} {
			work := fmt.Sprintf("decorate, %d Stacks, %s", size.stacks, []string{"file", "pipe"}[i])
			r.faster(work, m[i], "yq", m[2], 2)
			r.row(work, mebibytes(p.peak), "yq "+mebibytes(yq.peak), "peak memory", "under "+mebibytes(memoryTarget), p.peak < memoryTarget)
		}
		times = append(times, m[0])
	}
	r.asLong("decorate, 10000 Stacks, file", times[1], "1000 Stacks", times[0], linear)
	benchList(b, r, measure)
}

// benchList measures one document that holds all the Stacks, as kubectl prints
// them. Memory varies little, so each command runs once.
func benchList(b *testing.B, r report, measure string) {
	var times []time.Duration
	var peaks []int64
	for _, n := range []int{1000, 10_000} {
		file := write(b, b.TempDir(), stackList(n))
		ours := &process{b: b, measure: measure, argv: []string{tools.Product(b), "decorate", file}}
		yq := &process{b: b, measure: measure, argv: []string{tools.Path(b, "yq"), "with(.items[]; " + yqExpression + ")", file}}
		times = append(times, ours.run())
		peaks = append(peaks, ours.peak)
		yq.run()
		checkSame(b, ours.stdout, yq.stdout)
		r.row(fmt.Sprintf("decorate, a List of %d", n), mebibytes(ours.peak), "yq "+mebibytes(yq.peak), "peak memory", "at most yq's", ours.peak <= yq.peak)
	}
	r.asLong("decorate, a List of 10000", times[1], "a List of 1000", times[0], linear)
	growth := float64(peaks[1]) / float64(peaks[0])
	r.row("decorate, a List of 10000", mebibytes(peaks[1]), "a List of 1000 "+mebibytes(peaks[0]), fmt.Sprintf("%.2f times the memory", growth), fmt.Sprint("at most ", linear), growth <= linear)
}

func stackList(n int) string {
	var items strings.Builder
	for i := range n {
		_, rest, _ := strings.Cut(stack(i), "apiVersion")
		items.WriteString("- apiVersion" + strings.ReplaceAll(strings.TrimSpace(rest), "\n", "\n  ") + "\n")
	}
	return "apiVersion: v1\nitems:\n" + items.String() + "kind: List\n"
}

func benchKratix(b *testing.B, r report) {
	b.Setenv("KRATIX_WORKFLOW_TYPE", "resource")
	b.Setenv("KRATIX_WORKFLOW_ACTION", "configure")
	measure, output, metadata, yqDir := build(b, "measure"), b.TempDir(), b.TempDir(), b.TempDir()
	oursFile, yqFile := write(b, output, stack(0)), write(b, yqDir, stack(0))
	ours := &process{b: b, measure: measure, argv: []string{tools.Product(b), "kratix", "--output-dir", output, "--metadata-dir", metadata}}
	yq := &process{b: b, measure: measure, argv: []string{tools.Path(b, "yq"), "--inplace", yqExpression, yqFile}}
	m := medians(101,
		func() time.Duration {
			write(b, output, stack(0))
			if err := os.RemoveAll(filepath.Join(metadata, "status.yaml")); err != nil {
				b.Fatal(err)
			}
			return ours.run()
		},
		func() time.Duration {
			write(b, yqDir, stack(0))
			return yq.run()
		})
	// The step also writes its record, which yq does not.
	ourLine := regexp.MustCompile(`(?m)^ *` + regexp.QuoteMeta(record.Annotation) + `: .*\n`)
	checkSame(b, ourLine.ReplaceAll(tools.ReadFile(b, oursFile), nil), tools.ReadFile(b, yqFile))
	r.asLong("kratix, 1 Stack", m[0], "yq", m[1], 3)
	r.row("kratix, 1 Stack", mebibytes(ours.peak), "yq "+mebibytes(yq.peak), "peak memory", "under 64 MiB", ours.peak < 64<<20)
}

// benchDocument grows one document, where the others add more of them.
func benchDocument(b *testing.B, r report) {
	measure := build(b, "measure")
	_, address := tools.StartFunction(b, tools.ProductName)
	function := dial(b, address)
	for _, shape := range []struct {
		unit  string
		small int
		stack func(int) string
	}{{"config values", 4000, wideStack}, {"emptyDirs", 1000, busyStack}} {
		var decorates, calls []func() time.Duration
		for _, n := range []int{shape.small, 10 * shape.small} {
			p := &process{b: b, measure: measure, argv: []string{tools.Product(b), "decorate", write(b, b.TempDir(), shape.stack(n))}}
			p.run()
			if !bytes.Contains(p.stdout, []byte("ephemeral-storage")) {
				b.Fatalf("a Stack with %d %s is not decorated", n, shape.unit)
			}
			decorates = append(decorates, p.run)
			calls = append(calls, function.timer(function.steadyRequest(shape.stack(n), "", "")))
		}
		large, small := fmt.Sprintf("1 Stack of %d %s", 10*shape.small, shape.unit), fmt.Sprint(shape.small, " ", shape.unit)
		m := medians(11, append(decorates, calls...)...)
		r.asLong("decorate, "+large, m[1], small, m[0], linear)
		r.asLong("call, "+large, m[3], small, m[2], linear)
	}
}

// A process is a command that is timed from its start to its exit.
type process struct {
	b       *testing.B
	measure string
	argv    []string
	stdin   []byte

	stdout []byte // Of the last run.
	peak   int64  // The most memory that any run used.
}

func (p *process) run() time.Duration {
	figures := filepath.Join(filepath.Dir(p.measure), "figures")
	cmd := exec.Command(p.measure, append([]string{figures}, p.argv...)...)
	if p.stdin != nil {
		cmd.Stdin = bytes.NewReader(p.stdin)
	}
	p.stdout = tools.Output(p.b, cmd)
	var nanoseconds, peak int64
	if _, err := fmt.Sscan(string(tools.ReadFile(p.b, figures)), &nanoseconds, &peak); err != nil {
		p.b.Fatal(err)
	}
	p.peak = max(p.peak, peak)
	return time.Duration(nanoseconds)
}

func checkSame(b *testing.B, ours, yq []byte) {
	if diff := cmp.Diff(cluster.Parse(b, ours), cluster.Parse(b, yq)); diff != "" {
		b.Fatalf("the objects differ: -ours, +yq:\n%.2000s", diff)
	}
}

func write(b *testing.B, dir, content string) (path string) {
	path = filepath.Join(dir, "stacks.yaml")
	tools.WriteFile(b, path, []byte(content))
	return path
}
