package tools

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

const helperVariable = "TOOLS_TEST_HELPER"

// A test that times out or is killed runs no cleanup.
func TestServerDiesWithTheTestProcess(t *testing.T) {
	if os.Getenv(helperVariable) != "" {
		fmt.Println(Start(t, exec.Command("sleep", "600")).PID())
		time.Sleep(time.Minute)
		return
	}

	helper := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	helper.Env = append(os.Environ(), helperVariable+"=true", "TMPDIR="+t.TempDir())
	out, err := helper.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := helper.Start(); err != nil {
		t.Fatal(err)
	}
	var pid int
	if _, err := fmt.Fscan(bufio.NewReader(out), &pid); err != nil || !running(pid) {
		t.Errorf("the server did not start: %v", err)
	}
	if err := helper.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = helper.Wait() // It reports the kill.

	for deadline := time.Now().Add(time.Minute); running(pid); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("server %d outlived the test that started it", pid)
		}
	}
}

func running(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}
