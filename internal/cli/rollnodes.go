package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/noderoll"
)

// rollNodesCmd makes one pass of terminate-first drift replacement.
type rollNodesCmd struct {
	DryRun     bool       `help:"Say what the pass would do, and change nothing."`
	Pool       []string   `help:"Roll only this NodePool. May be repeated." placeholder:"NAME" sep:"none"`
	Namespace  filledFlag `default:"workspace-defaults" help:"The namespace of the roll-nodes ConfigMap, which all passes must share." short:"n"`
	Kubeconfig filledFlag `help:"The kubeconfig. The default is KUBECONFIG, then ~/.kube/config, then the pod's service account." placeholder:"FILE"`
	Context    filledFlag `help:"The kubeconfig's context." placeholder:"NAME"`
}

// Validate is called by kong, which reports its error as bad usage.
func (c *rollNodesCmd) Validate() error {
	if slices.Contains(c.Pool, "") {
		return errors.New("--pool: cannot be empty")
	}
	return nil
}

// A filledFlag refuses the empty value that an unset shell variable leaves, which
// would otherwise delete nodes in the default cluster.
type filledFlag string

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *filledFlag) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("cannot be empty")
	}
	*f = filledFlag(text)
	return nil
}

// Run makes one pass and ends. A CronJob starts the next.
func (c *rollNodesCmd) Run(ctx context.Context, s streams) error {
	api, err := cluster.New(cluster.Options{
		Kubeconfig: string(c.Kubeconfig),
		Context:    string(c.Context),
		UserAgent:  name + "/" + buildVersion(),
	})
	if err != nil {
		return err
	}
	client := &noderoll.Client{API: api, Namespace: string(c.Namespace)}
	report, err := noderoll.Run(ctx, client, noderoll.Options{Pools: c.Pool, DryRun: c.DryRun, Now: time.Now})
	if err != nil {
		return err
	}
	return errors.Join(report.Print(s.out, s.err), report.Err())
}
