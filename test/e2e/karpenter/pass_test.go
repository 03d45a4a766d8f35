//go:build e2e

package karpenter

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A pass is one run of the real binary.
type pass struct {
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	code           int
	done           chan struct{}
}

func (r *pass) String() string {
	return fmt.Sprintf("exit %d\n%s%s", r.code, &r.stdout, &r.stderr)
}

// startPass runs the CronJob's command on this pool alone. Its environment is
// empty, so the kubeconfig is its only way to a cluster.
func (p *pool) startPass(kubeconfig string, flags ...string) *pass {
	args := slices.Concat(p.cronJob.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Args, []string{"--kubeconfig", kubeconfig, "--pool", p.name}, flags)
	if !p.sharesRecords {
		args = append(args, "--namespace", p.name)
	}
	r := &pass{cmd: exec.CommandContext(p.t.Context(), p.product, args...), done: make(chan struct{})}
	r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = []string{}, &r.stdout, &r.stderr
	if err := r.cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		_ = r.cmd.Wait()
		r.code = r.cmd.ProcessState.ExitCode()
		close(r.done)
	}()
	return r
}

func (r *pass) wait() *pass {
	<-r.done
	return r
}

func (p *pool) pass(flags ...string) *pass { return p.startPass(p.serviceAccount, flags...).wait() }

// wantSuccess fails the test on an error or a warning, such as a missing right.
func (p *pool) wantSuccess(r *pass) {
	p.t.Helper()
	if r.code != 0 || strings.Contains(r.stderr.String(), "warning") {
		p.t.Fatalf("a pass failed: %s", r)
	}
}

// passUntil runs passes until one prints text, and returns that one.
func (p *pool) passUntil(text string, flags ...string) (r *pass) {
	p.t.Helper()
	await(p.t, func() error {
		r = p.pass(flags...)
		if !strings.Contains(r.stdout.String(), text) {
			return fmt.Errorf("no pass printed %q; the last: %s", text, r)
		}
		return nil
	})
	return r
}

// finish runs rounds of passes, all at once and none failing, until every node is
// replaced and the record is gone.
func (p *pool) finish(passes int) {
	p.t.Helper()
	await(p.t, func() error {
		var round []*pass
		for range passes {
			round = append(round, p.startPass(p.serviceAccount))
		}
		for _, r := range round {
			p.wantSuccess(r.wait())
		}
		if p.record() != "" {
			return fmt.Errorf("the roll is not over: %s", round[0])
		}
		if err := p.whole(); err != nil {
			return fmt.Errorf("%w; the last pass: %s", err, round[0])
		}
		return nil
	})
}

func (p *pool) record() string {
	return must(p.records().Get(p.t.Context(), "roll-nodes", metav1.GetOptions{}))(p.t).Data[p.name]
}

// events counts the pool's events with a reason.
func (p *pool) events(reason string) int {
	selector := fmt.Sprintf("involvedObject.kind=NodePool,involvedObject.name=%s,reason=%s", p.name, reason)
	return len(must(p.Client.CoreV1().Events("").List(p.t.Context(), metav1.ListOptions{FieldSelector: selector}))(p.t).Items)
}
