// Command function-workspace-defaults adds storage defaults to generated
// workspaces: as a Crossplane function, a Kratix step, or on files.
package main

import (
	"os"

	"github.com/workspace-defaults/function-workspace-defaults/internal/cli"
)

// version is set by release builds.
var version string

func main() {
	os.Exit(cli.Main(version))
}
