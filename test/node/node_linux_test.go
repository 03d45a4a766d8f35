//go:build e2e

package node

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	victimVariable = "TEST_NODE_VICTIM"
	readyLine      = "A pod runs."
)

// TestKilledTestLeavesNothing runs itself as a test with a node and a pod, and kills that.
func TestKilledTestLeavesNothing(t *testing.T) {
	if os.Getenv(victimVariable) != "" {
		Run(t, cluster.Options{CRDs: []string{"pulumi.com_programs.yaml"}}, runPodAndWait)
		return
	}
	Require(t)
	before := readMachine(t)

	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	victim.Env = append(os.Environ(), victimVariable+"=true")
	victim.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	device := startUntilReady(t, victim)
	parent, err := ownCgroup()
	if err != nil {
		t.Fatal(err)
	}
	cgroups, _ := filepath.Glob(fmt.Sprintf("%s/test-node-%d-*", parent, victim.Process.Pid))
	// This number changes when a loop device gives up its file, even if another test takes it at once.
	sequence := "/sys/block/" + filepath.Base(device) + "/diskseq"
	attached := string(tools.ReadFile(t, sequence))
	if len(cgroups) != 1 {
		t.Fatalf("want one cgroup for the node, got %v", cgroups)
	}
	if diff := cmp.Diff(before, readMachine(t)); diff != "" {
		t.Errorf("the node changes the machine: -before, +now:\n%s", diff)
	}

	if err := victim.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = victim.Wait() // It was killed.
	var left string
	err = wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		left = ""
		// A cgroup can be removed only when it has no process.
		if _, err := os.Stat(cgroups[0]); err == nil {
			left += " " + cgroups[0]
		}
		if string(tools.ReadFile(t, sequence)) == attached {
			left += " " + device
		}
		return left == "", nil
	})
	if err != nil {
		t.Errorf("left behind:%s", left)
	}
	if diff := cmp.Diff(before, readMachine(t)); diff != "" {
		t.Errorf("the node changed the machine: -before, +after:\n%s", diff)
	}
}

// runPodAndWait prints the node's loop device once a pod runs, and never returns.
func runPodAndWait(t *testing.T, n *Node) {
	routes := string(tools.Output(t, exec.Command("ip", "route")))
	if strings.Count(routes, "\n") != 1 || !strings.Contains(routes, bridge) {
		t.Fatalf("want only the route to pods, got:\n%s", routes)
	}
	tools.Output(t, n.Kubectl(t, "run", "pod", "--image", WorkloadImage, "--", "-stay", "/home/user=1"))
	tools.Output(t, n.Kubectl(t, "wait", "pod/pod", "--for=condition=Ready", "--timeout=3m"))
	fmt.Printf("%s%s", readyLine, tools.Output(t, exec.Command("findmnt", "--noheadings", "--output=SOURCE", Disk)))
	time.Sleep(time.Hour)
}

func startUntilReady(t *testing.T, victim *exec.Cmd) (device string) {
	out, err := victim.StdoutPipe()
	if err == nil {
		err = victim.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = victim.Process.Kill() }) // It fails if the test has done so.
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if _, device, found := strings.Cut(lines.Text(), readyLine); found {
			return device
		}
		t.Log(lines.Text())
	}
	t.Fatal("the node did not start")
	return ""
}

// readMachine returns what a kubelet and containerd change on a machine that they share.
func readMachine(t *testing.T) map[string]string {
	state := map[string]string{}
	for path := range kubeletSysctls {
		state[path] = string(tools.ReadFile(t, path))
	}
	for _, path := range []string{"/proc/sys/net/ipv4/ip_forward", "/proc/self/mounts", hostsFile} {
		state[path] = string(tools.ReadFile(t, path))
	}
	for _, pattern := range []string{"/var/lib/kubelet", "/var/lib/containerd", "/var/log/pods", "/sys/class/net/*", "/sys/fs/cgroup/*/k8s.io", "/sys/fs/cgroup/*/kubepods*"} {
		matches, _ := filepath.Glob(pattern)
		state[pattern] = strings.Join(matches, " ")
	}
	return state
}
