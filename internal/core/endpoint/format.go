package endpoint

import (
	"path"
	"strings"
)

// A Format is a way of laying rows out in bytes.
type Format string

// The formats.
const (
	Table    Format = "table" // aligned for people; output only
	CSV      Format = "csv"
	JSON     Format = "jsonl" // as input, any sequence of JSON objects and arrays
	Parquet  Format = "parquet"
	Workbook Format = "xlsx"  // input only
	EPCIS    Format = "epcis" // GS1's events, in JSON-LD; output only
)

// IsDocument reports whether a file of the format is whole only once it is closed,
// so that it can be neither appended to nor shared.
func (f Format) IsDocument() bool { return f == Parquet || f == EPCIS }

// FormatOf returns the format that a file's extension suggests, or "". It looks
// past a final ".gz".
func FormatOf(name string) Format {
	switch extension(name) {
	case ".csv", ".tsv":
		return CSV
	case ".jsonl", ".ndjson", ".json":
		return JSON
	case ".parquet":
		return Parquet
	case ".xlsx", ".xlsm":
		return Workbook
	}
	return ""
}

func extension(name string) string {
	return path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}
