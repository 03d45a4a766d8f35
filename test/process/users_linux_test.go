package process

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// pipelinePod stands in for the volumes of a Kratix pipeline's pod. Its
// containers are real processes of different users, with no group in common.
type pipelinePod struct {
	t   *testing.T
	dir string
}

func newPipelinePod(t *testing.T) pipelinePod {
	if os.Geteuid() != 0 {
		t.Skip("only root can run processes as other users")
	}
	pod := pipelinePod{t: t, dir: t.TempDir()}
	// If this process wrote the copy, another test's child could inherit it open, and it could not be run.
	tools.Output(t, exec.Command("install", "-m", "0755", tools.Product(t), filepath.Join(pod.dir, "product")))
	err := errors.Join(os.Chmod(filepath.Dir(pod.dir), 0o755), os.Chmod(pod.dir, 0o755))
	for _, volume := range []string{"output", "metadata"} {
		path := filepath.Join(pod.dir, volume)
		err = errors.Join(err, os.Mkdir(path, 0o777), os.Chmod(path, 0o777))
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := pod.run(1, "true"); err != nil {
		t.Skip("other users cannot reach the temporary directory:", err)
	}
	return pod
}

// run runs a shell script as a user.
func (p pipelinePod) run(user uint32, script string) (string, error) {
	cmd := exec.Command("sh", "-ec", "umask 022; "+script)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "STACK=" + stack, "KRATIX_WORKFLOW_TYPE=resource", "KRATIX_WORKFLOW_ACTION=configure"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (p pipelinePod) mustRun(user uint32, script string) {
	p.t.Helper()
	if out, err := p.run(user, script); err != nil {
		p.t.Fatalf("user %d: %s: %v\n%s", user, script, err, out)
	}
}

const (
	writeOutput = `printf %s "$STACK" >output/stack.yaml`
	kratixStep  = "./product kratix --output-dir output --metadata-dir metadata"
)

func TestLaterContainersCanAppend(t *testing.T) {
	t.Parallel()
	const generator, other = 2001, 2002
	const writeBoth = writeOutput + "; echo 'a: 1' >metadata/status.yaml"
	cases := map[string]struct {
		reason, generate string
		user             uint32
		want             fs.FileMode
	}{
		"OtherUser": {"The files become ours, so their first owner needs the others' permission.", writeBoth, other, 0o666},
		"NoStatus":  {"Anyone could have created status.yaml.", writeOutput, other, 0o666},
		"SameUser":  {"The owner stays, and so does the mode.", writeBoth, generator, 0o644},
		"Root":      {"Root gives the files back.", writeBoth, 0, 0o644},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pod := newPipelinePod(t)
			pod.mustRun(generator, tc.generate)
			pod.mustRun(tc.user, kratixStep)
			pod.mustRun(generator, "grep -q sizeLimit output/stack.yaml; grep -q workspaceDefaults metadata/status.yaml")
			for _, path := range []string{"output/stack.yaml", "metadata/status.yaml"} {
				pod.mustRun(generator, "echo '# more' >>"+path)
				info, err := os.Stat(filepath.Join(pod.dir, path))
				if err != nil {
					t.Fatal(err)
				}
				if info.Mode() != tc.want {
					t.Errorf("%s\n%s has mode %v, want %v", tc.reason, path, info.Mode(), tc.want)
				}
			}
		})
	}
}

func TestDecorateWidensNoMode(t *testing.T) {
	t.Parallel()
	pod := newPipelinePod(t)
	pod.mustRun(2001, writeOutput)
	pod.mustRun(2002, "./product decorate -w output; grep -q sizeLimit output/stack.yaml")
	if got := must(os.Stat(filepath.Join(pod.dir, "output", "stack.yaml"))).Mode(); got != 0o644 {
		t.Errorf("another user's file has mode %v, want the 0644 that it had", got)
	}
}

func TestNoErrorAdvisesRoot(t *testing.T) {
	t.Parallel()
	for mistake, fix := range map[string]string{
		"chmod 755 output":            "make it writable\n",
		"chmod 700 output":            "make it readable\n",
		"chmod 600 output/stack.yaml": "make it readable\n",
		"chmod 1777 output":           "clear the directory's sticky bit\n",
		"chmod 755 metadata":          "make it writable\n",
	} {
		t.Run(mistake, func(t *testing.T) {
			pod := newPipelinePod(t)
			pod.mustRun(0, writeOutput+"; "+mistake)
			out, err := pod.run(2002, kratixStep)
			if err == nil || !strings.HasSuffix(out, fix) || strings.Contains(out, "runAsUser") {
				t.Errorf("want a failure that ends in %q, got %v:\n%s", fix, err, out)
			}
		})
	}
}
