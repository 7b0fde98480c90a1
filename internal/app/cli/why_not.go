package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/provenance"
)

func (w *whyCommand) whyNot(c *console) error {
	if w.Format != "text" && w.Format != "jsonl" {
		return fmt.Errorf("--not is answered as text or jsonl, and not as %s", w.Format)
	}
	return w.ask(func(ctx context.Context, store *provenance.Store) error {
		absence, err := store.WhyNot(ctx, w.Tuple, w.At, w.Where...)
		if err != nil {
			return err
		}
		write := writeReasons
		if w.Format == "jsonl" {
			write = writeLines
		}
		if err := write(c.out, absence.Reasons); err != nil {
			return err
		}
		return conclude(c, absence)
	})
}

func writeReasons(w io.Writer, reasons []provenance.Reason) error {
	var text bytes.Buffer
	for i, reason := range reasons {
		if i == 0 || reason.Time != reasons[i-1].Time {
			fmt.Fprintf(&text, "At %s:\n", reason.Time)
		}
		fmt.Fprintln(&text, " ", wording.Printable(reason.Text))
		for _, tuple := range reason.Tuples {
			fmt.Fprintln(&text, "   ", wording.Printable(tuple))
		}
	}
	_, err := text.WriteTo(w)
	return err
}
