// Surmise cleans unreliable readings, queries them with correct probabilities,
// and explains its results. Run "surmise --help" for its commands.
package main

import (
	"os"

	"github.com/surmise-spe/surmise/internal/app/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
