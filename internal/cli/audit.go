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

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/monitor"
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

// auditCmd judges the workspaces of a live cluster against a policy.
type auditCmd struct {
	policyFlags `embed:""`

	Namespace  filledFlag    `help:"Read only this namespace. The default is all." placeholder:"NAME" short:"n"`
	Output     string        `default:"text" enum:"text,json" help:"The format: text or json." short:"o"`
	Check      bool          `help:"Exit 1 on any finding but a note, or if something is unknown." xor:"mode"`
	Ignore     []string      `help:"Report findings of this code, but let --check pass. Repeat it for more codes." placeholder:"CODE"`
	Suggest    bool          `help:"Print the policy, sized from the measured use, instead of the report." xor:"mode"`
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
	case c.Suggest && c.Output == "json":
		return errors.New("--suggest prints YAML, whose comments hold the evidence, so it can't be used with --output=json")
	case c.Namespace != "" && len(validation.IsDNS1123Label(string(c.Namespace))) > 0:
		return fmt.Errorf("--namespace: %q is not the name of a namespace; give one, or leave the flag out for all", c.Namespace)
	case len(c.Ignore) > 0 && !c.Check:
		return errors.New("--ignore only changes what fails --check; add --check, or leave it out")
	}
	for _, code := range c.Ignore {
		if !slices.Contains(audit.Codes(), code) {
			return fmt.Errorf("--ignore: %q is not a code of audit; use one of %s", code, strings.Join(audit.Codes(), ", "))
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
	case listens && (c.For > 0 || c.Output == "json"):
		return errors.New("--listen samples until it is stopped and prints no report, so it can't be used with --for or --output=json")
	case c.Prometheus != nil && (listens || c.For > 0):
		return errors.New("--prometheus reads earlier samples and takes none, so it can't be used with --listen or --for")
	}
	return nil
}

// policyName says where the policy came from.
func (c *auditCmd) policyName() string {
	switch {
	case c.Policy != nil:
		return "the policy in " + *c.Policy
	case c.PolicyInline != nil:
		return "the policy given with --policy-inline"
	}
	return "the built-in policy"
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
	client, options, err := c.connect(ctx)
	if err != nil {
		return err
	}
	if c.Listen != "" {
		return c.listen(ctx, s.err, func(ctx context.Context) (*audit.Report, error) {
			fleet, err := audit.Read(ctx, client, options)
			if err != nil {
				return nil, err
			}
			return fleet.Judge(p), nil
		})
	}
	fleet, err := readWithProgress(ctx, client, options, s.err)
	if err != nil {
		return err
	}
	if c.Suggest {
		suggestion, err := fleet.Suggest(p)
		if err != nil {
			return err
		}
		_, err = s.out.Write(suggestion)
		return err
	}

	r := fleet.Judge(p)
	r.Policy = c.policyName()
	if c.Output == "json" {
		err = r.WriteJSON(s.out)
	} else {
		err = r.WriteText(s.out, min(maxWidth, cmp.Or(terminalWidth(s.out), maxWidth)))
	}
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	if c.Check {
		return r.Check(c.Ignore...)
	}
	return nil
}

// connect returns a client for the cluster, and what to read with it.
func (c *auditCmd) connect(ctx context.Context) (*cluster.Client, audit.Options, error) {
	// A fix must act on the cluster that was audited, not on kubectl's default.
	kubectl := []string{"kubectl"}
	if c.Kubeconfig != "" {
		kubectl = append(kubectl, "--kubeconfig="+string(c.Kubeconfig))
	}
	if c.Context != "" {
		kubectl = append(kubectl, "--context="+string(c.Context))
	}
	options := audit.Options{
		Namespace:   string(c.Namespace),
		For:         c.For,
		Interval:    min(sampleInterval, c.For/4),
		NodeTimeout: nodeTimeout,
		Kubectl:     kubectl,
	}
	access := cluster.Options{Kubeconfig: string(c.Kubeconfig), Context: string(c.Context), UserAgent: name + "/" + buildVersion()}
	client, err := cluster.New(access)
	if err != nil {
		return nil, options, err
	}
	options, err = c.withSource(ctx, options, access)
	return client, options, err
}

// listen serves the samples until a signal ends ctx.
func (c *auditCmd) listen(ctx context.Context, log io.Writer, sample func(context.Context) (*audit.Report, error)) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", string(c.Listen))
	if err != nil {
		return fmt.Errorf("cannot use --listen, which takes a free address such as :8080: %w", err)
	}
	m := &monitor.Monitor{Sample: sample, Interval: ptr.Deref(c.Interval, listenInterval), Log: log}
	report.Linef(log, "serving /metrics at %s, and judging %s every %s", listener.Addr(), c.policyName(), m.Interval)
	return m.Serve(ctx, listener)
}

// readWithProgress reads the cluster, and shows its progress if status is a terminal.
func readWithProgress(ctx context.Context, client *cluster.Client, options audit.Options, status io.Writer) (*audit.Fleet, error) {
	width := terminalWidth(status)
	options.Progress = func(text string) {
		if width > 0 {
			fmt.Fprintf(status, "\r\x1b[K%.*s", width-1, text)
		}
	}
	defer options.Progress("")
	return audit.Read(ctx, client, options)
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
