package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/check"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/collect"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/output"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/suggest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/monitor"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

const (
	// sampleInterval is half the time that the kubelet takes to measure a volume again.
	sampleInterval = 30 * time.Second
	// listenInterval is how often the kubelet measures a volume, at best.
	listenInterval = time.Minute
	// nodeTimeout is how long a node has to give its statistics.
	nodeTimeout = 15 * time.Second
	// maxWidth is where sentences wrap, unless the terminal is narrower.
	maxWidth = 100
)

// auditCmd judges the workspaces of a live cluster, as they are or under a policy.
type auditCmd struct {
	policyFlags `embed:""`

	Namespace  filledFlag    `help:"Read only this namespace. The default is all." placeholder:"NAME" short:"n"`
	Output     string        `default:"text" enum:"text,json,sh" help:"The format: text, json, or sh for a script of every safe fix." short:"o"`
	Check      bool          `help:"Exit 1 on any finding but a note, or if something is unknown." xor:"mode"`
	Ignore     []string      `help:"Report findings of this code, but let --check pass. Repeat it for more codes." placeholder:"CODE"`
	Suggest    bool          `help:"Print the policy, sized from the measured use, instead of the report." xor:"mode"`
	Caps       bool          `help:"With --suggest, name and size the caps too. The samples must include the largest updates."`
	Reclaim    bool          `help:"With --suggest, set workspaceReclaimPolicy: Delete, so that Stacks take turns on the nodes."`
	For        time.Duration `help:"Keep sampling for this long, and judge each workspace by its peak." placeholder:"DURATION"`
	Kubeconfig filledFlag    `help:"The kubeconfig. The default is KUBECONFIG, then ~/.kube/config, then the pod's service account." placeholder:"FILE"`
	Context    filledFlag    `help:"The kubeconfig's context." placeholder:"NAME"`

	Listen   filledFlag     `help:"Keep sampling, and serve /metrics, /healthz and /readyz at this address, such as :8080." placeholder:"ADDRESS" xor:"mode"`
	Interval *time.Duration `help:"The time between the samples of --listen. The default is 1m." placeholder:"DURATION"`

	sourceFlags `embed:""`
}

// Validate is called by kong, which reports its error as bad usage.
func (c *auditCmd) Validate() error {
	switch {
	case c.For < 0:
		return errors.New("--for: cannot be negative")
	case c.Suggest && c.Output != "text":
		return errors.New("--suggest prints YAML, whose comments hold the evidence, so it can't be used with --output")
	case (c.Caps || c.Reclaim) && !c.Suggest:
		return errors.New("--caps and --reclaim change what --suggest prints; add --suggest, or leave them out")
	case c.Namespace != "" && len(validation.IsDNS1123Label(string(c.Namespace))) > 0:
		return fmt.Errorf("--namespace: %q is not the name of a namespace; give one, or leave the flag out for all", c.Namespace)
	case len(c.Ignore) > 0 && !c.Check && c.Output != "sh":
		return errors.New("--ignore only changes a check or a script; add --check, or leave it out")
	}
	for _, code := range c.Ignore {
		if !slices.Contains(check.Codes(), code) {
			return fmt.Errorf("--ignore: %q is not a code of audit; use one of %s", code, strings.Join(check.Codes(), ", "))
		}
	}
	return cmp.Or(c.validateSampling(), c.validateSource())
}

// validateSampling refuses each flag that the way of sampling would leave unused.
func (c *auditCmd) validateSampling() error {
	listens := c.Listen != ""
	switch {
	case c.Interval != nil && !listens:
		return errors.New("--interval is the time between the samples of --listen; add --listen, or leave it out")
	case c.Interval != nil && *c.Interval <= 0:
		return errors.New("--interval: must be above 0")
	case listens && (c.For > 0 || c.Output != "text"):
		return errors.New("--listen samples until it is stopped and prints no report, so it can't be used with --for or --output")
	case c.Prometheus != nil && (listens || c.For > 0):
		return errors.New("--prometheus reads earlier samples and takes none, so it can't be used with --listen or --for")
	}
	return nil
}

// policyName says where the policy came from, or returns "" if there is none.
func (c *auditCmd) policyName() string {
	switch {
	case c.Policy != nil:
		return "the policy in " + *c.Policy
	case c.PolicyInline != nil:
		return "the policy given with --policy-inline"
	}
	return ""
}

// Run reads the cluster, and prints the report or a suggested policy, or serves metrics.
func (c *auditCmd) Run(ctx context.Context, s streams) error {
	p, err := c.load()
	if err != nil {
		return err
	}
	for _, warning := range p.Warnings {
		report.Linef(s.err, "warning: policy: %s", warning)
	}
	access := cluster.Options{Kubeconfig: string(c.Kubeconfig), Context: string(c.Context), UserAgent: name + "/" + buildVersion()}
	read, err := c.reader(access, collect.Options{Namespace: string(c.Namespace), For: c.For, Interval: min(sampleInterval, c.For/4), NodeTimeout: nodeTimeout})
	if err != nil {
		return err
	}
	if c.policyName() == "" && !c.Suggest {
		p = nil
	}
	if c.Listen != "" {
		return c.listen(ctx, s.err, func(ctx context.Context) (*model.Report, error) {
			snapshot, err := read(ctx, nil)
			if err != nil {
				return nil, err
			}
			return check.Report(snapshot, p), nil
		})
	}

	progress := progressOn(s.err)
	snapshot, err := read(ctx, progress)
	progress("")
	switch {
	case err != nil:
		return err
	case c.Suggest:
		return c.suggest(snapshot, p, s)
	}
	return c.report(check.Report(snapshot, p, c.Ignore...), cluster.Kubectl(access), s.out)
}

// suggest prints a policy even if it would do harm, so that it can be mended by hand.
func (c *auditCmd) suggest(snapshot *model.Snapshot, given *policy.Policy, s streams) error {
	suggestion, err := suggest.Policy(snapshot, given, suggest.Options{Caps: c.Caps, Reclaim: c.Reclaim})
	if err != nil {
		return err
	}
	_, err = s.out.Write(suggestion.Text)
	for _, warning := range suggestion.Warnings {
		report.Linef(s.err, "warning: %s", warning)
	}
	return cmp.Or(err, suggestion.Harm)
}

func (c *auditCmd) report(r *model.Report, kubectl output.Kubectl, out io.Writer) (err error) {
	r.Policy = c.policyName()
	switch c.Output {
	case "json":
		err = output.JSON(out, r, kubectl)
	case "sh":
		err = output.Script(out, r, kubectl)
	default:
		err = output.Text(out, r, kubectl, min(maxWidth, cmp.Or(terminalWidth(out), maxWidth)))
	}
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	if c.Check {
		return r.Check(c.Ignore...)
	}
	return nil
}

// listen serves the samples until a signal ends ctx.
func (c *auditCmd) listen(ctx context.Context, log io.Writer, sample func(context.Context) (*model.Report, error)) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", string(c.Listen))
	if err != nil {
		return fmt.Errorf("cannot use --listen, which takes a free address such as :8080: %w", err)
	}
	m := &monitor.Monitor{Sample: sample, Interval: ptr.Deref(c.Interval, listenInterval), Log: log}
	report.Linef(log, "serving /metrics at %s, and judging %s every %s", listener.Addr(), cmp.Or(c.policyName(), "the fleet as it is"), m.Interval)
	return m.Serve(ctx, listener)
}

// progressOn shows what is being read, if status is a terminal.
func progressOn(status io.Writer) func(text string) {
	width := terminalWidth(status)
	return func(text string) {
		if width > 0 {
			fmt.Fprintf(status, "\r\x1b[K%.*s", width-1, text)
		}
	}
}

// terminalWidth returns 0 unless w is a terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}
