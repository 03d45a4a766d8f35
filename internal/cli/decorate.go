package cli

import (
	"errors"

	"github.com/workspace-defaults/function-workspace-defaults/internal/decorate"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/files"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
)

// decorateCmd adds the defaults to manifests.
type decorateCmd struct {
	policyFlags `embed:""`
	inputFlags  `embed:""`

	Write  bool `help:"Rewrite the files in place instead of printing them." short:"w"`
	Record bool `help:"Note what was added in an annotation on each workspace, so that explain and audit can preview another policy."`
}

// Validate is called by kong, which reports its error as bad usage.
func (c *decorateCmd) Validate() error {
	if c.Write && c.readsStdin() {
		return errors.New("-w needs files or directories to rewrite, not stdin")
	}
	return nil
}

// Run logs also after a failure, as some files may have been replaced by then.
func (c *decorateCmd) Run(s streams) error {
	policy, err := c.load()
	if err != nil {
		return err
	}
	run := decorate.NewRun(policy, c.Namespace)
	run.NotesNoHolds = true
	if c.Record {
		run.HistoryOf = func(string) planner.History { return planner.Stateless }
	}
	var changed []string
	if c.Write {
		changed, err = files.Rewrite(c.Paths, run)
	} else {
		err = files.Print(c.Paths, s.in, s.out, run)
	}
	run.Log(s.err, changed)
	return err
}
