package jsonsplit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

// An Outline is the shape of the JSON at the start of a file.
type Outline struct {
	// Paths leads to each plain value, in order of first appearance.
	Paths []string
	// Arrays has the paths of the arrays.
	Arrays []string
	// Documents counts the objects that are not inside another.
	Documents int

	seen map[string]bool
}

// OutlineOf walks a sample, which may end anywhere, as far as it makes sense.
func OutlineOf(sample []byte) Outline {
	o := Outline{seen: map[string]bool{}}
	start := bytes.IndexAny(sample, "{[")
	if start >= 0 {
		decoder := json.NewDecoder(bytes.NewReader(sample[start:]))
		decoder.UseNumber()
		for o.walk(decoder, "", 0) {
		}
	}
	return o
}

// walk takes one value, and reports whether it was whole.
func (o *Outline) walk(decoder *json.Decoder, path string, depth int) bool {
	const longestPath = 1000
	token, err := decoder.Token()
	if err != nil || depth > sheet.MaxDepth || len(o.seen) > sheet.MaxColumns || len(path) > longestPath {
		return false
	}
	switch token {
	case json.Delim('['):
		o.note(&o.Arrays, path, "[]")
	case json.Delim('{'):
		if path == "" {
			o.Documents++
		}
	default:
		o.note(&o.Paths, path, "")
		return true
	}
	for decoder.More() {
		inner := path
		if token == json.Delim('{') {
			key, _ := decoder.Token() // an error comes again with the value
			name, _ := key.(string)
			inner = strings.TrimPrefix(path+"."+name, ".")
		}
		if !o.walk(decoder, inner, depth+1) {
			return false
		}
	}
	_, err = decoder.Token()
	return err == nil
}

func (o *Outline) note(list *[]string, path, kind string) {
	if path != "" && !o.seen[path+kind] {
		o.seen[path+kind] = true
		*list = append(*list, path)
	}
}

// Within returns the outline of what lies under a path.
func (o Outline) Within(path string) Outline {
	if path == "" {
		return o
	}
	prefix := strings.Join(steps(path), ".") + "."
	under := func(paths []string) (inner []string) {
		for _, p := range paths {
			if len(p) > len(prefix) && strings.EqualFold(p[:len(prefix)], prefix) {
				inner = append(inner, p[len(prefix):])
			}
		}
		return inner
	}
	return Outline{Paths: under(o.Paths), Arrays: under(o.Arrays)}
}

// Has reports whether a path leads to anything.
func (o Outline) Has(path string) bool {
	keys := slices.DeleteFunc(steps(path), isIndex)
	same := func(p string) bool { return sheet.SameName(p, strings.Join(keys, ".")) || sheet.SameName(p, path) }
	return slices.ContainsFunc(o.Paths, same) || slices.ContainsFunc(o.Arrays, same) || len(o.Within(path).Paths) > 0
}
