// Run runs a query diagram. It is "surmise run".
package main

import (
	"os"

	"github.com/surmise-spe/surmise/internal/app/cli"
)

func main() {
	os.Exit(cli.Main(append([]string{"run"}, os.Args[1:]...), os.Stdin, os.Stdout, os.Stderr))
}
