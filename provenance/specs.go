package provenance

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/surmise-spe/surmise/provenance/internal/report"
	"github.com/surmise-spe/surmise/runtime"
)

// Diagram returns the text of the diagram that was running at a time, or of the last if
// that is empty. Its passwords are hidden.
func (s *Store) Diagram(at string) (string, error) {
	period, err := s.archive.ParsePeriod(at, runtime.Never)
	if err != nil {
		return "", err
	}
	return s.archive.At(period).Text, nil
}

// WriteSpecs writes each operator's coarse-grained provenance, as "text" or "json".
func (s *Store) WriteSpecs(w io.Writer, format string) error {
	switch format {
	case "text":
		return report.WriteSpecs(w, s.archive)
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report.Specs(s.archive))
	}
	return errFormat(format)
}

func errFormat(format string) error {
	return fmt.Errorf("unknown format %q: give text or json", format)
}
