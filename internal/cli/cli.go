// Package cli is the command line, with a file for each command.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

const name = "function-workspace-defaults"

// The exit codes other than 0.
const (
	exitFailure = 1
	exitUsage   = 2
)

// releaseVersion is empty unless this is a release build.
var releaseVersion string

// commands is the command line, as kong reads it.
type commands struct {
	Version kong.VersionFlag `help:"Print the version and exit."`

	Serve     serveCmd     `cmd:"" default:"withargs" help:"Run the Crossplane composition function. This is the default."`
	Kratix    kratixCmd    `cmd:""                    help:"Run as a Kratix pipeline step: decorate the output directory in place."`
	Decorate  decorateCmd  `cmd:""                    help:"Add the defaults to manifests. Also a KRM function and a Helm post-renderer."`
	Explain   explainCmd   `cmd:""                    help:"Say what decorate would do and why. Changes nothing."`
	Admission admissionCmd `cmd:""                    help:"Print admission policies with which the API server sizes workspace pods."`
	Audit     auditCmd     `cmd:""                    help:"Measure the disk that workspaces use in a cluster, and judge or size a policy by it. Changes nothing."`
	RollNodes rollNodesCmd `cmd:"" help:"Make one pass of terminate-first drift replacement against a cluster."`
}

// streams are the standard streams: data goes to out, messages to err.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

// Main runs the command that the process was started with, and returns the exit code.
func Main(version string) int {
	releaseVersion = version
	args := os.Args[1:]
	s := streams{in: os.Stdin, out: os.Stdout, err: os.Stderr}
	resourceList := krmInput(args, os.Stdin, s.err)
	if resourceList != nil {
		args = []string{"decorate"}
		s.in = resourceList
	}
	return run(args, s)
}

// run runs one command, and returns the exit code.
func run(args []string, s streams) (code int) {
	defer func() {
		cause := recover()
		if cause != nil {
			report.Linef(s.err, "%s: internal error, please report it: %v", name, cause)
			code = exitFailure
		}
	}()
	parser := kong.Must(&commands{},
		kong.Name(name),
		kong.Description("Adds disk requests, limits and emptyDir size limits to Pulumi Stacks and DevWorkspaces, and gives Karpenter NodePools terminate-first drift."),
		kong.Writers(s.out, s.err),
		kong.Vars{"version": name + " " + buildVersion()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		// An inline policy may start with "---".
		kong.WithHyphenPrefixedParameters(true),
		kong.Bind(s),
		kong.BindToProvider(untilSignal),
	)
	command, err := parser.Parse(args)
	if err != nil {
		report.Linef(s.err, "%s: %v; see --help", name, err)
		return exitUsage
	}
	if err := command.Run(); err != nil {
		report.Linef(s.err, "%s: %v", name, err)
		return exitFailure
	}
	return 0
}

// untilSignal returns a context that the first SIGTERM or interrupt ends. A second
// signal kills the process, as the first does for commands that take no context.
func untilSignal() (context.Context, error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, nil
}

// buildVersion falls back on the version that go install records.
func buildVersion() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	info, ok := debug.ReadBuildInfo()
	if ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
