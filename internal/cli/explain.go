package cli

import (
	"errors"
	"fmt"

	"github.com/workspace-defaults/function-workspace-defaults/internal/explain"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// explainCmd says what decorate would add, and why.
type explainCmd struct {
	policyFlags `embed:""`
	inputFlags  `embed:""`

	Output   string   `default:"text" enum:"text,json" help:"The format: text or json." short:"o"`
	Summary  bool     `help:"Print a line for each profile and outcome, instead of each object's values."`
	Against  *string  `help:"List the objects whose spec would change from this older policy, and when." placeholder:"OLD_POLICY"`
	NodeDisk diskFlag `help:"Say how the workspaces fit on nodes with this much allocatable disk." placeholder:"SIZE"`
	Check    bool     `help:"Exit 1 on a warning, on empty input, or if anything would be added or, with --against, changed."`
}

// diskFlag is a size, spelled as in a policy.
type diskFlag storage.Size

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *diskFlag) UnmarshalText(text []byte) error {
	size, problem := storage.ParsePolicySize(object.NewString(string(text)))
	if problem != "" {
		return errors.New(problem)
	}
	*d = diskFlag(size)
	return nil
}

// Run prints the report before it checks it, so that a failed check shows its cause.
func (c *explainCmd) Run(s streams) error {
	p, err := c.load()
	if err != nil {
		return err
	}
	req := explain.Request{Policy: p, Namespace: c.Namespace, NodeDisk: storage.Size(c.NodeDisk)}
	if c.Against != nil {
		req.Against, err = policy.Read(*c.Against)
		if err != nil {
			return err
		}
	}
	r, err := explain.Files(c.Paths, s.in, req)
	if err != nil {
		return err
	}
	write := r.WriteText
	switch {
	case c.Output == "json":
		write = r.WriteJSON
	case c.Summary:
		write = r.WriteSummary
	}
	if err := write(s.out); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	if c.Check {
		return r.Check()
	}
	return nil
}
