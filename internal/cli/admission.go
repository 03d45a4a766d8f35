package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// admissionCmd prints a policy as MutatingAdmissionPolicies.
type admissionCmd struct {
	policyFlags `embed:""`

	APIVersion string   `default:"v1"                           enum:"v1,v1beta1"                   help:"The version to write: v1 (Kubernetes 1.36 and later) or v1beta1."`
	Kinds      []string `default:"Stack,Workspace,DevWorkspace" enum:"Stack,Workspace,DevWorkspace" help:"The kinds whose pods are sized (default: ${default}). Leave out any whose CRD the cluster lacks." placeholder:"KIND"`
}

// Validate is called by kong, which reports its error as bad usage.
func (c *admissionCmd) Validate() error {
	if len(c.Kinds) == 0 {
		return errors.New("--kinds is empty; list some of Stack, Workspace and DevWorkspace")
	}
	return nil
}

// Run keeps its messages on stderr, so that the output can go straight to kubectl.
func (c *admissionCmd) Run(s streams) error {
	p, err := c.load()
	if err != nil {
		return err
	}
	options := admission.Options{APIVersion: c.APIVersion, Kinds: c.Kinds}
	manifests, err := admission.Export(p, options)
	if err != nil {
		return err
	}
	if _, err := s.out.Write(manifests); err != nil {
		return fmt.Errorf("cannot write the admission policies: %w", err)
	}
	for _, warning := range p.Warnings {
		report.Linef(s.err, "warning: %s", warning)
	}
	for _, field := range p.BeyondPodSizes() {
		report.Linef(s.err, "warning: left out %s", field)
	}
	if crds := admission.RequiredCRDs(p, options); len(crds) > 0 {
		report.Linef(s.err, "note: the cluster needs these CRDs, or its API server logs an error every second: %s; use --kinds to leave out a kind that it lacks", strings.Join(crds, ", "))
	}
	report.Linef(s.err, "note: pods get their sizes when they are next made; rollout and release have no part here")
	return nil
}
