package cli

import (
	"errors"
	"io/fs"
	"os"

	"github.com/workspace-defaults/function-workspace-defaults/kratix"
)

const (
	kratixInputDir    = "/kratix/input"
	kratixMetadataDir = "/kratix/metadata"
)

// kratixCmd is the step of a Kratix pipeline.
type kratixCmd struct {
	policyFlags `embed:""`

	InputDir    string `default:"/kratix/input"    help:"The directory of the request, object.yaml, whose Works say what it has shipped. Empty makes every workspace new."`
	OutputDir   string `default:"/kratix/output"   help:"The directory to decorate."`
	MetadataDir string `default:"/kratix/metadata" help:"The directory of status.yaml. Empty writes no status."`

	Kubeconfig filledFlag `help:"Read the Works with this kubeconfig, in its context's namespace. The default is the pod's own account or, outside a pod, none." placeholder:"FILE"`
}

// Run completes the flags with the variables that Kratix sets on every container.
func (c *kratixCmd) Run(s streams) error {
	step := kratix.Step{
		OutputDir:    c.OutputDir,
		MetadataDir:  c.MetadataDir,
		Action:       os.Getenv("KRATIX_WORKFLOW_ACTION"),
		WorkflowType: os.Getenv("KRATIX_WORKFLOW_TYPE"),
		InputDir:     c.InputDir,
		Kubeconfig:   string(c.Kubeconfig),
		Promise:      os.Getenv("KRATIX_PROMISE_NAME"),
		Pipeline:     os.Getenv("KRATIX_PIPELINE_NAME"),
		DryRun:       os.Getenv("KRATIX_DRY_RUN") == "true",
		PolicyFile:   c.Policy,
		PolicyInline: c.PolicyInline,
	}
	// Someone who tries the step outside Kratix needs neither of these directories.
	if step.WorkflowType == "" && step.MetadataDir == kratixMetadataDir && isMissing(kratixMetadataDir) {
		step.MetadataDir = ""
	}
	if step.InputDir == kratixInputDir && isMissing(kratixInputDir) {
		step.InputDir = ""
	}
	return step.Run(s.err)
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
