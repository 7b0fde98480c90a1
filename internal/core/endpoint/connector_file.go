package endpoint

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// File is a path, a glob, or standard input or output.
var File = declare(Connector{
	Name:     "a file",
	Roles:    AsStream | AsTable | AsOutput,
	Reads:    []Format{CSV, JSON, Parquet, Workbook},
	Writes:   []Format{CSV, JSON, Parquet, Table, EPCIS},
	schemes:  []scheme{{name: ""}},
	verbatim: AsStream | AsTable | AsOutput,
	check:    checkFile,
	clash:    clashOfFiles,
})

func checkFile(a *Address) error {
	if a.Role != AsOutput {
		return nil
	}
	if strings.HasSuffix(a.Expanded, "/") {
		return errors.New("an output is a file, not a folder")
	}
	extension := strings.ToLower(filepath.Ext(a.Expanded))
	if slices.Contains([]string{".xlsx", ".xls", ".db", ".sqlite", ".sqlite3"}, extension) {
		const choices = "write .csv, .jsonl or .parquet, or to a database as sqlite://PATH"
		return fmt.Errorf("an output cannot be a %s file; %s", extension, choices)
	}
	return nil
}

func clashOfFiles(earlier, later *Address) error {
	bothStandard := earlier.Expanded == Standard && later.Expanded == Standard
	isDocument := func(a *Address) bool { return Format(strings.ToLower(a.Setting("format"))).IsDocument() }
	switch {
	case bothStandard && later.Role != AsOutput:
		return fmt.Errorf("only one input can read standard input, and %s does", earlier.Name)
	case bothStandard && earlier.Role == AsOutput && (isDocument(earlier) || isDocument(later)):
		return errors.New("several outputs cannot share standard output as parquet or epcis")
	case later.Expanded == Standard || later.Role != AsOutput || earlier.Role == AsOutput:
		return nil
	}
	if matches, _ := filepath.Match(filepath.Clean(earlier.Expanded), filepath.Clean(later.Expanded)); matches {
		return fmt.Errorf("this output is among the files that %s reads", earlier.Name)
	}
	return nil
}
