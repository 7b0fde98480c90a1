package endpoint

import (
	"path"
	"strings"
)

// A Format is a way of laying rows out in bytes.
type Format string

// The formats.
const (
	Table   Format = "table" // aligned for people; output only
	CSV     Format = "csv"
	JSON    Format = "jsonl" // as input, any sequence of JSON objects and arrays
	Parquet Format = "parquet"
)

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
	}
	return ""
}

func extension(name string) string {
	return path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}
