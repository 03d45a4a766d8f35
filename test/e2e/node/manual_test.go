//go:build e2e

package node_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

var shellBlock = regexp.MustCompile("(?s)```shell\n(.*?)```")

// TestManual runs the commands of the README and of the getting-started page, in their order.
func TestManual(t *testing.T) {
	onNode(t, func(t *testing.T, n *node.Node) {
		pushGenerator(t)
		startCrossplane(t, n)
		tn := startReadersFleet(t, n)

		dir := t.TempDir()
		if err := os.CopyFS(filepath.Join(dir, "example"), os.DirFS(tools.InCheckout(t, "example"))); err != nil {
			t.Fatal(err)
		}
		path := []string{dir, filepath.Dir(tools.Path(t, "kubectl")), filepath.Dir(tools.Path(t, "yq")), os.Getenv("PATH")}
		for _, block := range manualCommands(t) {
			cmd := exec.Command("bash", "-euo", "pipefail", "-c", block)
			cmd.Dir = dir
			cmd.Env = slices.Concat(n.Kubectl(t).Env, []string{"GOBIN=" + dir, "PATH=" + strings.Join(path, ":")})
			out, err := cmd.CombinedOutput()
			t.Logf("%s\n%s", block, out)
			if err != nil {
				t.Fatalf("those commands fail: %v", err)
			}
			// A reader takes a moment too, and the next step may measure these pods.
			tn.awaitMeasured()
		}

		pods := tn.pods()
		if len(pods) != readersStacks+1 {
			t.Errorf("want a pod for each of the reader's Stacks and for the composite, got %d", len(pods))
		}
		for _, pod := range pods {
			resources := pod.Spec.Containers[0].Resources
			// The composite's Stack is held, so its caps wait for the waves that the page leaves to its reader.
			held := pod.Name == "website-workspace-0"
			if resources.Requests.StorageEphemeral().IsZero() || resources.Limits.StorageEphemeral().IsZero() != held {
				t.Errorf("%s has the wrong sizes: %v", pod.Name, resources)
			}
		}
	})
}

// manualCommands returns the pages' blocks of commands, with those replaced that cannot run here as they are.
func manualCommands(t *testing.T) (blocks []string) {
	var text string
	for _, page := range []string{"README.md", "docs/getting-started.md"} {
		text += string(tools.ReadFile(t, tools.InCheckout(t, page)))
	}
	for command, replacement := range map[string]string{
		// The pages edit the examples, so they run beside a copy of those.
		"\ngo run ":     "\ngo run -C '" + tools.InCheckout(t) + "' ",
		"\ngo install ": "\ngo install -C '" + tools.InCheckout(t) + "' ",
		// CI runs the first, and TestPackage the second. The node already has the image.
		"\nmake test":  "\n# make test",
		"\nmake push ": "\n# make push ",
		"--for 1h ":    "--for 2s ",
		"--for 24h ":   "--for 2s ",
	} {
		if !strings.Contains(text, command) {
			t.Fatalf("the pages no longer have %q", command)
		}
		text = strings.ReplaceAll(text, command, replacement)
	}
	for _, match := range shellBlock.FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

const readersStacks = 2

// startReadersFleet gives the reader what the pages ask for: some bare Stacks, and an operator that is a stand-in.
func startReadersFleet(t *testing.T, n *node.Node) *tenant {
	tn := newTenant(t, n, "team-a", "")
	// The example's Stack needs these.
	tools.Output(t, n.Kubectl(t, "create", "serviceaccount", "pulumi", "--namespace", tn.namespace))
	tools.Output(t, n.Kubectl(t, "create", "secret", "generic", "pulumi", "--from-literal=accessToken=none", "--namespace", tn.namespace))
	for i := range readersStacks {
		tn.create(stack(fmt.Sprint("app-", i), "/share=60 /home/user=40"))
	}

	stacks := n.Dynamic.Resource(schema.GroupVersionResource{Group: "pulumi.com", Version: "v1", Resource: "stacks"}).Namespace(tn.namespace)
	tools.Repeat(t, time.Second, func(ctx context.Context) error {
		list, err := stacks.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, stack := range list.Items {
			err = errors.Join(err, operator.Reconcile(ctx, n.Cluster, &stack))
		}
		return err
	})
	tn.awaitMeasured()
	return tn
}

// awaitMeasured waits until every workspace has installed, and the kubelet has figures for it.
func (tn *tenant) awaitMeasured() {
	tn.t.Helper()
	tn.await("every workspace to be measured", func(c census) bool {
		r := tn.report()
		return c.Installed == len(r.Workspaces) && r.measured(0) == c.Installed
	})
}
