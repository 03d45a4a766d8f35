package tools

import (
	"bytes"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"
)

const (
	// Generous, as a small CI machine starts several servers at once.
	startTimeout = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
	logTailLines = 30
)

// A Process is a server that lives no longer than the test that started it.
type Process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
	stop   sync.Once
}

// Start starts a server and stops it when the test ends or, on Linux, when the
// test's process dies. The test fails if the server exits before it is stopped.
// A failed test prints the end of the server's output.
func Start(tb testing.TB, cmd *exec.Cmd) *Process {
	tb.Helper()
	log, err := os.Create(filepath.Join(tb.TempDir(), "output"))
	if err != nil {
		tb.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log

	p := &Process{cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		defer close(p.exited)
		// The kernel kills the child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		dieWithParent(cmd)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Stop reports the state.
		}
	}()
	if err := <-started; err != nil {
		tb.Fatalf("cannot start %s: %v", p.name(), err)
	}
	tb.Cleanup(func() {
		p.Stop(tb)
		if tb.Failed() {
			tb.Logf("The output of %s ends with:\n%s", p.name(), tail(p.Log(tb), logTailLines))
		}
	})
	return p
}

// PID returns the process's ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns everything that the process has printed so far.
func (p *Process) Log(tb testing.TB) []byte {
	tb.Helper()
	return ReadFile(tb, p.log)
}

// Stop kills the process and waits for it. Later calls do nothing.
func (p *Process) Stop(tb testing.TB) {
	tb.Helper()
	p.stop.Do(func() {
		select {
		case <-p.exited:
			tb.Errorf("%s ended before it was stopped: %s", p.name(), p.cmd.ProcessState)
		default:
			_ = p.cmd.Process.Kill() // It fails only if the process has just ended.
			<-p.exited
		}
	})
}

// Await calls ready until it returns nil. The test fails if the process exits
// first or takes too long.
func (p *Process) Await(tb testing.TB, ready func(context.Context) error) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), startTimeout)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return
		}
		select {
		case <-p.exited:
			tb.Fatalf("%s ended before it was ready: %v", p.name(), err)
		case <-ctx.Done():
			tb.Fatalf("%s is not ready after %s: %v", p.name(), startTimeout, err)
		case <-time.After(pollInterval):
		}
	}
}

// AwaitListening waits until the process accepts TCP connections at address.
func (p *Process) AwaitListening(tb testing.TB, address string) {
	tb.Helper()
	p.Await(tb, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (p *Process) name() string { return filepath.Base(p.cmd.Path) }

// handedOut holds the ports that FreePort returned. The kernel may offer one
// again before the server that it is meant for has bound it.
var handedOut sync.Map

// FreePort returns a TCP port that nothing on loopback listens on.
func FreePort(tb testing.TB) string {
	tb.Helper()
	for {
		l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			tb.Fatal(err)
		}
		port := l.Addr().(*net.TCPAddr).Port
		if err := l.Close(); err != nil {
			tb.Fatal(err)
		}
		_, taken := handedOut.LoadOrStore(port, true)
		if !taken {
			return strconv.Itoa(port)
		}
	}
}

// FreeAddress returns a loopback address with a free port.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	return "127.0.0.1:" + FreePort(tb)
}

func tail(text []byte, lines int) []byte {
	all := bytes.SplitAfter(text, []byte("\n"))
	return bytes.Join(all[max(0, len(all)-lines):], nil)
}
