//go:build unix

// Command measure runs a command, then writes its wall time in nanoseconds and
// its peak memory in bytes to a file. The benchmark cannot do that itself: Linux
// counts a parent's memory in its child's peak, so the parent must be small.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: measure REPORT COMMAND [ARGUMENT...]")
	}
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
	elapsed := time.Since(start)

	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	if err := os.WriteFile(os.Args[1], fmt.Appendln(nil, elapsed.Nanoseconds(), peak), 0o600); err != nil {
		log.Fatal(err)
	}
}
