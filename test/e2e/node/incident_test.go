//go:build e2e

package node_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// The incident is that of pulumi/pulumi-kubernetes-operator#1308, at a ninth of its size.
const (
	incidentStacks  = 14
	incidentFree    = 2590 * mebibyte
	incidentInstall = 197 * mebibyte
	// Plugins go under the home directory, outside the emptyDir.
	incidentWrites = "-pace=50ms /share=97 /home/user=100"

	// The kubelet looks for pods to evict this often.
	evictionInterval = 10 * time.Second
)

func TestIncident(t *testing.T) {
	onNode(t, func(t *testing.T, n *node.Node) {
		// Images and other pods have taken over half of the disk, which no request accounts for.
		tools.Output(t, exec.Command("fallocate", "--length", fmt.Sprint(freeBytes(t)-incidentFree), node.Disk+"/taken"))

		var suggestion string
		t.Run("Bare", func(t *testing.T) {
			tn := startIncident(t, n, "bare", "")
			checkNodeEvicts(t, tn)
			suggestion = string(tools.Output(t, tn.audit("--suggest")))
			tn.leave()
		})
		t.Run("BuiltIn", func(t *testing.T) {
			// These are a ninth of 4Gi, 8Gi and 6Gi.
			tn := startIncident(t, n, "built-in", sizes("450Mi", "900Mi", "680Mi"))
			checkNodeEvicts(t, tn)
			tn.leave()
		})
		t.Run("Suggested", func(t *testing.T) {
			if suggestion == "" {
				t.Fatal("there is no suggestion, as the part named Bare did not finish")
			}
			t.Log(suggestion)
			checkNoneIsEvicted(t, startIncident(t, n, "suggested", suggestion))
		})
	})
}

// startIncident creates all the Stacks at once, on a node that has recovered from the last time.
func startIncident(t *testing.T, n *node.Node, namespace, policy string) *tenant {
	tools.Eventually(t, "the node to recover", func(ctx context.Context) (bool, error) {
		return freeBytes(t) > incidentFree*98/100 && n.Schedulable(ctx) == nil, nil
	})
	tn := newTenant(t, n, namespace, policy)
	for i := range incidentStacks {
		tn.create(stack(fmt.Sprint("app-", i), incidentWrites))
	}
	return tn
}

func checkNodeEvicts(t *testing.T, tn *tenant) {
	if got := tn.awaitEviction().Message; !strings.Contains(got, "ephemeral-storage") && !strings.Contains(got, "DiskPressure") {
		t.Errorf("want an eviction because the node is short of disk, got %q", got)
	}
	// The pods that survive must be measured before audit can say what such workspaces use.
	var r report
	tn.await("audit to measure an installed workspace", func(c census) bool {
		if c.Installed == 0 {
			return false
		}
		r = tn.report()
		return r.measured(incidentInstall) >= c.Installed
	})
	t.Logf("After %d evictions, audit warns of %v.", len(tn.evictions()), r.warnings())
	for _, code := range []string{"Evicted", "NodeAtRisk"} {
		if !slices.Contains(r.warnings(), code) {
			t.Errorf("want the warning %s, got %+v", code, r.Findings)
		}
	}
}

func checkNoneIsEvicted(t *testing.T, tn *tenant) {
	settled := tn.await("each pod to install or wait for disk", func(c census) bool {
		return c.Installed+c.ShortOfDisk == incidentStacks || len(tn.evictions()) > 0
	})
	t.Logf("%+v, with %d MiB free.", settled, freeBytes(t)/mebibyte)
	time.Sleep(2 * evictionInterval)
	if evictions := tn.evictions(); len(evictions) > 0 {
		t.Fatalf("%s is evicted: %s", evictions[0].InvolvedObject.Name, evictions[0].Message)
	}
	// Eight installs would fit. A request that keeps most of those off the node prevents evictions too, but is no answer.
	if settled.Installed < 4 {
		t.Errorf("only %d workspaces are placed", settled.Installed)
	}

	// The others wait, and audit must say that they cannot all fit.
	r := tn.report()
	if want := []string{"WouldNotFit"}; !slices.Equal(r.warnings(), want) || r.measured(incidentInstall) != settled.Installed {
		t.Errorf("want %d workspaces measured and only the warning %v, got %+v", settled.Installed, want, r)
	}
}

func freeBytes(t *testing.T) int64 {
	t.Helper()
	table := strings.Fields(string(tools.Output(t, exec.Command("df", "--block-size=1", "--output=avail", node.Disk))))
	free, err := strconv.ParseInt(table[len(table)-1], 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	return free
}
