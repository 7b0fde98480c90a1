// Package draft writes a first diagram for a data file.
package draft

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Diagram returns a diagram that declares every column of a file, and outputs
// its rows; or, for a file with no time, just the declaration of a table. Stdin is read if the location is "-".
func Diagram(location string, stdin io.Reader) (string, error) {
	file, err := connectors.Sniff(endpoint.Source{Location: location}, connectors.ReadOptions{Stdin: stdin})
	if err != nil {
		return "", err
	}
	if len(file.Columns) == 0 {
		return "", fmt.Errorf("%s has no columns", endpoint.Redact(location))
	}
	columns := declare(file.Columns)
	stem, _, _ := strings.Cut(filepath.Base(location), ".")
	name := identifier(strings.TrimLeft(stem, "0123456789_- "), "readings")

	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	period, isStream := chooseTime(columns)
	if isStream {
		chooseProb(columns)
		fmt.Fprintln(w, `# Set the period, and add "key" to the columns on which a period's readings merge.`)
		fmt.Fprintf(w, "period %s\n\nstream %s(\n", period, name)
	} else {
		fmt.Fprintln(w, "# No column looks like a time, so this is a table. Add it to a diagram that has a stream.")
		fmt.Fprintf(w, "table %s(\n", name)
	}
	for i, c := range columns {
		comma := ","
		if i == len(columns)-1 {
			comma = ""
		}
		fmt.Fprintf(w, "  %s%s\t# %s\n", c, comma, c.examples())
	}
	fmt.Fprintf(w, ") from %s%s\n", verbatim(filepath.ToSlash(location)), with(file.Options))
	if isStream {
		fmt.Fprintf(w, "\noutput %s\n", name)
	}
	err = w.Flush()
	return text.String(), err
}

// verbatim quotes a location or a source's name, in which a backslash is itself.
func verbatim(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func with(options endpoint.Options) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\t", `\t`, "\n", `\n`, "\r", `\r`)
	var list []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		value := options[name]
		list = append(list, name+": "+[...]string{
			endpoint.Text:     `"` + escape.Replace(value.Text) + `"`,
			endpoint.Number:   string(tuple.AppendFloat(nil, value.Number)),
			endpoint.Bool:     fmt.Sprint(value.Bool),
			endpoint.Duration: value.Duration.String(),
		}[value.Kind])
	}
	if list == nil {
		return ""
	}
	return " with (" + strings.Join(list, ", ") + ")"
}
