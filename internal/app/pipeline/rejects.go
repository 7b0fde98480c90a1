package pipeline

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"strconv"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

// rejects is the file of rows that were left out: JSON Lines if its name says
// so, and otherwise CSV.
type rejects struct {
	file *os.File
	json *json.Encoder
	csv  *csv.Writer
}

type reject struct {
	Input  string `json:"input"`
	Source string `json:"source"`
	Line   int    `json:"line,omitempty"`
	Column string `json:"column,omitempty"`
	Value  string `json:"value,omitempty"`
	Reason string `json:"reason"`
	Row    string `json:"row"`
}

func openRejects(path string, keep bool) (*rejects, error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if !keep {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, fmt.Errorf("--rejects: %w", err)
	}
	r := &rejects{file: file}
	if endpoint.FormatOf(path) == endpoint.JSON {
		r.json = json.NewEncoder(file)
		return r, nil
	}
	r.csv = csv.NewWriter(file)
	if info, err := file.Stat(); err != nil || info.Size() > 0 {
		return r, err
	}
	return r, r.csv.WriteAll([][]string{{"input", "source", "line", "column", "value", "reason", "row"}})
}

func (r *rejects) write(input string, rows []endpoint.Rejection) error {
	for _, row := range rows {
		if err := r.writeOne(reject{input, row.File, row.Line, row.Column, row.Value, row.Reason, row.Text}); err != nil {
			return fmt.Errorf("--rejects: %w", err)
		}
	}
	return nil
}

func (r *rejects) writeOne(row reject) error {
	if r.json != nil {
		return r.json.Encode(row)
	}
	line := ""
	if row.Line > 0 {
		line = strconv.Itoa(row.Line)
	}
	return r.csv.WriteAll([][]string{{row.Input, inert(row.Source), line, row.Column, inert(row.Value), inert(row.Reason), inert(row.Row)}})
}

// inert keeps a spreadsheet from running a cell. These rows are the least
// trustworthy of all, and a spreadsheet is where people look at them.
func inert(cell string) string {
	if wording.IsFormula([]byte(cell)) {
		return "'" + cell
	}
	return cell
}
