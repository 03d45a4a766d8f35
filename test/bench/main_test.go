//go:build bench

// Package bench measures the product beside the tools that could do its job.
// Rivals take turns within one run, so that noise falls on all alike, and each
// must first be seen to produce the same objects.
package bench

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// Ten times the input may take this many times as long and still count as
// linear. Quadratic growth would show as about 100.
const linear = 15

func TestMain(m *testing.M) {
	// Listing the floor's packages downloads them, which cannot be done in isolation.
	out, err := exec.Command("go", "list", "-deps", "./floor").CombinedOutput()
	if err != nil {
		log.Fatalf("cannot download the floor's modules: %v\n%s", err, out)
	}
	// function-go-templating serves metrics on every interface.
	os.Exit(tools.RunIsolated(m, "function-go-templating", "yq"))
}

// BenchmarkTargets fails when a result is wrong, but not when a target is
// missed: that depends on the machine.
func BenchmarkTargets(b *testing.B) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nWORK\tOURS\tAGAINST\tRESULT\tTARGET\t")
	for _, part := range []struct {
		name string
		run  func(*testing.B, report)
	}{
		{"Call", benchCall},
		{"Decorate", benchDecorate},
		{"Kratix", benchKratix},
		{"Document", benchDocument},
		{"Policy", benchPolicy},
		{"Audit", benchAudit},
		{"Listen", benchListen},
		{"Load", benchLoad},
		{"Memory", benchMemory},
	} {
		b.Run(part.name, func(b *testing.B) { part.run(b, report{table}) })
	}
	if err := table.Flush(); err != nil {
		b.Fatal(err)
	}
}

// report prints the rows of the table.
type report struct{ table *tabwriter.Writer }

func (r report) row(work, ours, against, result, target string, met bool) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
	}
	fmt.Fprintf(r.table, "%s\t%s\t%s\t%s\t%s\t%s\n", work, ours, against, result, target, verdict)
}

func (r report) asLong(work string, ours time.Duration, rival string, theirs time.Duration, atMost float64) {
	ratio := float64(ours) / float64(theirs)
	r.row(work, millis(ours), rival+" "+millis(theirs), fmt.Sprintf("%.2f times as long", ratio), fmt.Sprint("at most ", atMost), ratio <= atMost)
}

func (r report) faster(work string, ours time.Duration, rival string, theirs time.Duration, atLeast float64) {
	ratio := float64(theirs) / float64(ours)
	r.row(work, millis(ours), rival+" "+millis(theirs), fmt.Sprintf("%.2f times faster", ratio), fmt.Sprint("at least ", atLeast), ratio >= atLeast)
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func mebibytes(n int64) string { return fmt.Sprintf("%.0f MiB", float64(n)/(1<<20)) }

// medians runs each contender once a round, and returns its median time. The
// order rotates, so that none always follows the same one's garbage.
func medians(rounds int, contenders ...func() time.Duration) []time.Duration {
	samples := make([][]time.Duration, len(contenders))
	for round := range rounds {
		for turn := range contenders {
			i := (round + turn) % len(contenders)
			samples[i] = append(samples[i], contenders[i]())
		}
	}
	result := make([]time.Duration, len(contenders))
	for i, times := range samples {
		slices.Sort(times)
		result[i] = times[len(times)/2]
	}
	return result
}

// build compiles one of the commands beside this file.
func build(b *testing.B, name string) string {
	path := filepath.Join(b.TempDir(), name)
	tools.Output(b, exec.Command("go", "build", "-o", path, "./"+name))
	return path
}
