package draft

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// identifier returns text as a name that can stand anywhere in a diagram.
func identifier(text, fallback string) string {
	const longest = 60
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(strings.ToLower(text), isGap)
	name := fmt.Sprintf("%.*s", longest, strings.Join(words, "_"))
	switch {
	case name == "":
		return fallback
	case unicode.IsDigit([]rune(name)[0]):
		return "n" + name
	case slices.Contains(strings.Fields("p and or not in is between null true false exists"), name):
		return name + "_"
	}
	return name
}

// verbatim quotes a location, in which a backslash is itself.
func verbatim(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

// quote quotes any other text. A backslash is doubled only where it would begin an escape.
func quote(text string) string {
	var out strings.Builder
	for i, c := range []byte(text) {
		beginsEscape := c == '\\' && (i+1 == len(text) || strings.IndexByte("\\\"'nrt\n\r\t", text[i+1]) >= 0)
		switch {
		case beginsEscape:
			out.WriteString(`\\`)
		case c == '"':
			out.WriteString(`""`)
		case c == '\t' || c == '\n' || c == '\r':
			out.WriteString(strings.Trim(fmt.Sprintf("%q", c), "'"))
		default:
			out.WriteByte(c)
		}
	}
	return `"` + out.String() + `"`
}

func with(options endpoint.Options) string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		list = append(list, name+": "+literal(options[name]))
	}
	if list == nil {
		return ""
	}
	return " with (" + strings.Join(list, ", ") + ")"
}

func literal(value endpoint.Literal) string {
	switch value.Kind {
	case endpoint.Number:
		return string(tuple.AppendFloat(nil, value.Number))
	case endpoint.Bool:
		return fmt.Sprint(value.Bool)
	case endpoint.Texts:
		var texts []string
		for _, text := range value.Texts {
			texts = append(texts, quote(text))
		}
		return "[" + strings.Join(texts, ", ") + "]"
	default:
		return quote(value.Text)
	}
}

// comment breaks text into lines of comment.
func comment(text string) string {
	const width = 100
	lines := []string{"#"}
	for word := range strings.FieldsSeq(text) {
		if len(lines[len(lines)-1])+len(word) >= width {
			lines = append(lines, "#  ")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, "\n")
}
