package endpoint

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// fileRules are the options of files, and of messages in the same formats.
func fileRules() []rule {
	return []rule{
		{"format", OnSource, Text, oneOf("csv", "json", "jsonl", "parquet", "xlsx")},
		{"encoding", OnSource, Text, oneOf(
			"utf-8", "utf-16le", "utf-16be", "latin-1", "latin-2", "windows-1250", "windows-1251", "windows-1252",
			"shift_jis", "euc-kr", "gbk", "big5")},
		{"separator", OnSource | OnSink, Text, checkSeparator},
		{"header", OnSource | OnSink, Bool, nil},
		{"skip", OnSource, Number, checkCount},
		{"comment", OnSource, Text, nil},
		{"rows", OnSource, Text, checkPattern},
		{"ragged", OnSource, Bool, nil},
		{"sheet", OnSource, Text, nil},
		{"records", OnSource, Text, nil},

		{"null", OnSource | OnField, Texts, nil},
		{"decimal", OnSource | OnField, Text, oneOf(".", ",")},
		{"time_format", OnSource | OnField, Text, checkTimeFormat},
		{"date_order", OnSource | OnField, Text, oneOf("dmy", "mdy", "ymd")},
		{"timezone", OnSource | OnField, Text, checkZone},
		{"decode", OnField, Text, oneOf("base64")},
		{"scale", OnField, Number, checkScale},

		{"format", OnSink, Text, oneOf("table", "csv", "jsonl", "parquet", "epcis")},
		{"spreadsheet", OnSink, Bool, nil},
		{"time_unit", OnSink, Text, oneOf("ns", "us", "ms")},
	}
}

// CheckOption is [Scope.Check] for an option of this field. It also asks
// whether the option suits the field's type.
func (f Field) CheckOption(name string, value Literal) error {
	if err := OnField.Check(name, value); err != nil {
		return err
	}
	suits := true
	switch name {
	case "decode":
		suits = f.Type == tuple.String
	case "scale":
		suits = f.Type == tuple.Float
	case "decimal":
		suits = f.Type.IsNumber() || f.Type == tuple.Tick
	case "time_format", "date_order", "timezone":
		suits = f.Type == tuple.Timestamp
	}
	switch {
	case suits:
		return nil
	case f.Type == tuple.Tick:
		return fmt.Errorf("%s does not apply to a time that is a plain number; give the period a unit, as in `period 5s`", name)
	}
	return fmt.Errorf("%s does not apply to a column of type %s", name, f.Type)
}

// Separator returns the byte that a separator option stands for. A tab may be
// written `\t` or "tab".
func Separator(text string) (separator byte, ok bool) {
	if text == `\t` || strings.EqualFold(text, "tab") {
		return '\t', true
	}
	if len(text) != 1 || strings.ContainsAny(text, "\"\r\n\x00") {
		return 0, false
	}
	return text[0], true
}

func checkSeparator(value Literal) error {
	if _, ok := Separator(value.Text); !ok {
		return errors.New(`must be one ASCII character other than a quote or a line break, or "tab"`)
	}
	return nil
}

func checkCount(value Literal) error {
	n := value.Number
	if n < 0 || n != math.Trunc(n) || n > math.MaxInt32 {
		return errors.New("must be a whole number, 0 or more")
	}
	return nil
}

func checkScale(value Literal) error {
	if value.Number == 0 {
		return errors.New("must not be 0")
	}
	return nil
}

func checkZone(value Literal) error {
	if _, err := LoadZone(value.Text); err != nil {
		return fmt.Errorf(`must be a zone such as "Europe/Warsaw" or "GMT-04:00", not %q`, value.Text)
	}
	return nil
}

func checkPattern(value Literal) error {
	if _, err := regexp.Compile(value.Text); err != nil {
		return fmt.Errorf("must be a regular expression: %w", err)
	}
	return nil
}

// EpochUnit returns the unit of a time_format that counts from the Unix epoch.
func EpochUnit(format string) (unit time.Duration, ok bool) {
	switch strings.ToLower(format) {
	case "unix":
		return time.Second, true
	case "unix_ms":
		return time.Millisecond, true
	case "unix_us":
		return time.Microsecond, true
	case "unix_ns":
		return time.Nanosecond, true
	}
	return 0, false
}

// timeDirectives are the letters that may follow % in a time_format.
const timeDirectives = "YymdejHIMSfpbBaAzZFT%"

func checkTimeFormat(value Literal) error {
	if _, ok := EpochUnit(value.Text); ok || strings.EqualFold(value.Text, "excel") {
		return nil
	}
	format := value.Text
	seen := ""
	for i := 0; i < len(format); i++ {
		if format[i] != '%' {
			continue
		}
		i++
		if i == len(format) || !strings.Contains(timeDirectives, format[i:i+1]) {
			return fmt.Errorf("has an unknown directive at %q; after %% comes one of %s", format[i-1:], timeDirectives)
		}
		seen += format[i : i+1]
	}
	if !strings.ContainsAny(seen, "YyF") {
		return errors.New(`must be "unix", "unix_ms", "unix_us", "unix_ns", "excel" ` +
			`or a pattern with a year, such as "%d/%m/%Y %H:%M:%S"`)
	}
	return nil
}
