package main

import (
	"errors"
	"io/fs"
	"os"

	"github.com/workspace-defaults/function-workspace-defaults/kratix"
)

const kratixMetadataDir = "/kratix/metadata"

type kratixCmd struct {
	policyFlags `embed:""`

	OutputDir   string `default:"/kratix/output"   help:"The directory to decorate."`
	MetadataDir string `default:"/kratix/metadata" help:"The directory of status.yaml. Empty writes no status."`
}

func (c *kratixCmd) Run(s streams) error {
	step := kratix.Step{
		OutputDir:    c.OutputDir,
		MetadataDir:  c.MetadataDir,
		Action:       os.Getenv("KRATIX_WORKFLOW_ACTION"),
		WorkflowType: os.Getenv("KRATIX_WORKFLOW_TYPE"),
		PolicyFile:   c.Policy,
		PolicyInline: c.PolicyInline,
	}
	// Someone who tries the step outside Kratix needs no metadata directory.
	if step.WorkflowType == "" && step.MetadataDir == kratixMetadataDir {
		if _, err := os.Stat(step.MetadataDir); errors.Is(err, fs.ErrNotExist) {
			step.MetadataDir = ""
		}
	}
	return step.Run(s.err)
}
