package node

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// janitorScript removes the cgroup $1 and its children once its input ends. A cgroup
// is busy for a moment after its last process is killed.
const janitorScript = `
cat
for attempt in $(seq 300); do
	find "$1" -depth -type d -exec rmdir {} + 2>/dev/null && exit
	sleep 0.2
done
exit 1`

// runInNamespaces runs a command as the first process of new namespaces, in a new cgroup.
//
// The kernel ends all that is in the namespaces when that process ends, and kills
// that process if ours dies. Only the cgroup would remain, so a janitor that
// outlives us removes it.
func runInNamespaces(cmd *exec.Cmd) error {
	cgroup, err := newCgroup()
	if err != nil {
		return fmt.Errorf("cannot make a cgroup v2: %w", err)
	}
	defer cgroup.Close()

	janitor := exec.Command("sh", "-c", janitorScript, "janitor", cgroup.Name())
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := janitor.StdinPipe()
	if err == nil {
		err = janitor.Start()
	}
	if err != nil {
		return errors.Join(err, os.Remove(cgroup.Name()))
	}

	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS,
		// Go makes every mount private when it unshares them, and not when it clones them.
		Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWCGROUP,
		UseCgroupFD:  true,
		CgroupFD:     int(cgroup.Fd()),
		Pdeathsig:    syscall.SIGKILL,
	}
	// That signal comes when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ran := cmd.Run()

	if err := errors.Join(lifeline.Close(), janitor.Wait()); err != nil {
		return errors.Join(ran, fmt.Errorf("cannot remove %s: %w", cgroup.Name(), err))
	}
	return ran
}

// newCgroup makes a child of our own cgroup v2, and opens it.
func newCgroup() (*os.File, error) {
	parent, err := ownCgroup()
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent, fmt.Sprintf("test-node-%d-", os.Getpid()))
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

func ownCgroup() (string, error) {
	mount, err := exec.Command("findmnt", "--first-only", "--noheadings", "--types=cgroup2", "--output=TARGET").Output()
	if err != nil {
		return "", fmt.Errorf("findmnt finds none mounted: %w", err)
	}
	memberships, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return "", err
	}
	_, path, _ := strings.Cut(string(memberships), "0::")
	return filepath.Join(strings.TrimSpace(string(mount)), strings.TrimSpace(path)), nil
}
