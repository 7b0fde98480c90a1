package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/surmise-spe/surmise/provenance"
)

type toolCommands struct {
	Version    versionCommand    `cmd:"" help:"Print the version."`
	Completion completionCommand `cmd:"" help:"Print the script that completes commands in a shell."`
	Complete   completeCommand   `cmd:"" name:"__complete" hidden:"" passthrough:"" help:"List completions, for that script."`
}

// version is set by the release script. Otherwise Go's record of the build is used.
var version string

type versionCommand struct{}

func (versionCommand) Help() string { return "Example:\n\n    surmise version" }

func (versionCommand) Run(c *console) error {
	name := version
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	_, err := fmt.Fprintf(
		c.out, "surmise %s (store format %d, %s, %s/%s)\n", name, provenance.Format(), runtime.Version(), runtime.GOOS,
		runtime.GOARCH,
	)
	return err
}
