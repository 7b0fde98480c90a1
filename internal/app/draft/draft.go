// Package draft writes a first diagram for a data file.
//
// The start of the file suggests the columns and their types. The draft is then
// compiled and run on all of the file, and mended for what it fails on. What the
// file cannot tell is said at the top of the draft.
package draft

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

// A Draft is a diagram that declares every column of a file, and outputs its rows;
// or, for a file with no time, just the declaration of a table.
type Draft struct {
	Text string
	// Doubts says what the file does not tell. The text has them too, as comments.
	Doubts []string
}

// A draft is a [Draft] in the making.
type draft struct {
	name     string
	location string
	// readable is the location, or that of a copy if it can be read only once.
	readable string
	// period is the statement's argument, or "" for a table.
	period  string
	columns []*column
	options endpoint.Options
	doubts  []string
}

// Diagram drafts a diagram for the file or the glob at a location. Stdin is read if that is "-".
func Diagram(ctx context.Context, location string, stdin io.Reader) (Draft, error) {
	d := &draft{location: filepath.ToSlash(location), readable: location}
	if location == endpoint.Standard {
		copied, err := copyToFile(stdin)
		if err != nil {
			return Draft{}, err
		}
		defer func() { _ = os.RemoveAll(filepath.Dir(copied)) }()
		d.readable = copied
	}
	file, err := connectors.Sniff(endpoint.Source{Location: d.readable}, connectors.ReadOptions{})
	if err != nil {
		return Draft{}, err
	}
	d.begin(file)
	if err := d.mend(ctx); err != nil {
		return Draft{}, err
	}
	return Draft{Text: d.text(), Doubts: d.doubts}, nil
}

func copyToFile(r io.Reader) (path string, err error) {
	folder, err := os.MkdirTemp("", "surmise-draft-")
	if err != nil {
		return "", err
	}
	path = filepath.Join(folder, "stdin")
	file, err := os.Create(path)
	if err == nil {
		_, err = io.Copy(file, r)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	return path, nil
}

func (d *draft) begin(file connectors.Description) {
	stem, _, _ := strings.Cut(filepath.Base(d.location), ".")
	d.name = identifier(strings.TrimLeft(stem, "0123456789_- "), "readings")
	d.options = file.Options
	if file.Files > 1 {
		d.add(connectors.SniffedColumn{From: []endpoint.Selector{{Part: endpoint.FromFile}}, Heading: "file"})
	}
	isPadding := func(c connectors.SniffedColumn) bool { return c.Heading == "" && c.Samples == nil }
	columns := slices.DeleteFunc(slices.Clone(file.Columns), isPadding)
	if len(columns) == 0 {
		columns = file.Columns
	}
	for _, sniffed := range columns {
		d.add(sniffed)
	}
	if len(file.Kinds) > 0 {
		d.doubt("The lines are of several kinds. The option rows keeps those labelled %s, and not %s",
			file.Kinds[0], wording.List(file.Kinds[1:], "or"))
	}
	switch {
	case d.chooseTime():
		d.chooseProb()
	case file.Format == endpoint.JSON && !file.Options.Has("records"):
		d.timeByArrival()
	default:
		d.doubt("No column looks like a time, so this is a table. Add it to a diagram that has a stream.")
	}
}

func (d *draft) doubt(format string, args ...any) {
	sentence := fmt.Sprintf(format, args...)
	if d.location == endpoint.Standard {
		sentence = strings.ReplaceAll(sentence, d.readable, "stdin")
	}
	sentence = strings.TrimSuffix(wording.Printable(sentence), ".") + "."
	if !slices.Contains(d.doubts, sentence) {
		d.doubts = append(d.doubts, sentence)
	}
}

func (d *draft) text() string {
	var text strings.Builder
	for _, doubt := range d.doubts {
		fmt.Fprintln(&text, comment("Check: "+doubt))
	}
	if len(d.doubts) > 0 {
		fmt.Fprintln(&text)
	}
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if d.period == "" {
		fmt.Fprintf(w, "table %s(\n", d.name)
	} else {
		fmt.Fprintln(w, `# Set the period, and add "key" to the columns on which a period's readings merge.`)
		fmt.Fprintf(w, "period %s\n\nstream %s(\n", d.period, d.name)
	}
	for i, c := range d.columns {
		comma := ","
		if i == len(d.columns)-1 {
			comma = ""
		}
		fmt.Fprintf(w, "  %s%s\t# %s\n", c, comma, c.examples())
	}
	fmt.Fprintf(w, ") from %s%s\n", verbatim(d.location), with(d.options))
	if d.period != "" {
		fmt.Fprintf(w, "\noutput %s\n", d.name)
	}
	_ = w.Flush() // into memory
	return text.String()
}
