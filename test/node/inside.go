package node

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	insideVariable = "TEST_NODE_INSIDE"
	bridge         = "pods0"
)

// Inside reports whether this process is the one in a node's namespaces.
func Inside() bool {
	// The variable alone could be inherited. Only a namespace's first process has the ID 1.
	return os.Getenv(insideVariable) != "" && os.Getpid() == 1
}

// Require skips a test unless this machine can run a node. In CI it fails the test.
func Require(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		tools.SkipUnlessCI(t, "a real kubelet needs root and Linux")
	}
}

// rerunInside runs this test again in new namespaces, and takes over its result.
func rerunInside(t *testing.T) {
	t.Helper()
	for _, name := range programs {
		tools.Path(t, name)
	}
	pattern := "^" + t.Name() + "$"
	if _, subtests, found := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); found {
		pattern += "/" + subtests
	}
	// The subtests mostly wait, so more of them can run at once than there are cores.
	cmd := exec.Command(os.Args[0], "-test.run="+pattern, "-test.parallel=16", fmt.Sprint("-test.v=", testing.Verbose()))
	if deadline, ok := t.Deadline(); ok {
		cmd.Args = append(cmd.Args, fmt.Sprint("-test.timeout=", time.Until(deadline)*9/10))
	}
	cmd.Env = append(os.Environ(), insideVariable+"=true")
	cmd.Stdout = t.Output()
	cmd.Stderr = cmd.Stdout
	if err := runInNamespaces(cmd); err != nil {
		t.Fatalf("on the node: %v", err)
	}
}
