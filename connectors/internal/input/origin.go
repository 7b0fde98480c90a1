package input

// A column may come from a row's origin, such as its file's name or its message's
// topic. The splitters know nothing of that: they pick the cells that are in the
// text, and a selection then widens each row with the others, so that all cells
// are converted alike.

import (
	"bytes"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/connectors/internal/csvsplit"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A selection says where each cell of a source's rows is found.
type selection struct {
	// inText are the selectors that a splitter picks. It is never nil.
	inText []endpoint.Selector
	cells  []selected
	// plain means that the splitter's rows are complete as they are.
	plain bool
}

type selected struct {
	endpoint.Selector
	field     int
	fieldType tuple.Type
	pick      int // its index in inText, or fromOrigin
}

const fromOrigin = -1

// newSelection returns the selection of a source whose origins have the given
// parts. Any other part is read from a column of its name, such as "@topic", so
// that a file can stand in for a broker.
func newSelection(source endpoint.Source, known ...endpoint.Part) selection {
	s := selection{inText: []endpoint.Selector{}, plain: true}
	for i, field := range source.Fields {
		for _, selector := range field.Selectors() {
			s.add(selected{Selector: selector, field: i, fieldType: field.Type}, slices.Contains(known, selector.Part))
		}
	}
	return s
}

func (s *selection) add(cell selected, inOrigin bool) {
	cell.pick = len(s.inText)
	switch {
	case inOrigin:
		cell.pick = fromOrigin
	case cell.Part != "":
		s.inText = append(s.inText, endpoint.Selector{Name: string(cell.Part)})
	default:
		s.inText = append(s.inText, cell.Selector)
	}
	s.cells = append(s.cells, cell)
	s.plain = s.plain && cell.Part == ""
}

// headings returns what a file's header calls each field. The layout may be nil.
func (s selection) headings(layout *csvsplit.Layout) []string {
	if layout == nil || !layout.HasHeader() {
		return nil
	}
	names := layout.Headings()
	headings := make([]string, s.cells[len(s.cells)-1].field+1)
	for _, cell := range s.cells {
		if cell.pick != fromOrigin {
			headings[cell.field] = strings.TrimSpace(headings[cell.field] + " " + names[cell.pick])
		}
	}
	return headings
}

// widen completes the rows of a sheet that has just been split.
func (s selection) widen(split *sheet.Sheet, origin endpoint.Origin) {
	rows := len(split.Records)
	if s.plain || rows == 0 {
		return
	}
	split.Scratch = append(split.Scratch[:0], split.Cells...)
	narrow := split.Scratch
	narrowWidth := len(narrow) / rows
	width := len(s.cells)
	split.Cells = slices.Grow(split.Cells[:0], rows*width)[:rows*width]
	for c, cell := range s.cells {
		var span sheet.Span
		if cell.pick == fromOrigin {
			span = level(split, split.Append(cell.text(origin)), cell.Level)
		}
		for row := range rows {
			if cell.pick != fromOrigin {
				span = level(split, narrow[row*narrowWidth+cell.pick], cell.Level)
			}
			split.Cells[row*width+c] = span
		}
	}
}

// text spells the part of an origin that the cell asks for.
func (c selected) text(origin endpoint.Origin) string {
	switch c.Part {
	case endpoint.FromFile:
		if c.Level == 0 {
			return stem(origin.File)
		}
		return strings.TrimPrefix(origin.File, "/")
	case endpoint.FromTopic:
		return origin.Topic
	case endpoint.FromKey:
		if !utf8.Valid(origin.Key) || bytes.IndexByte(origin.Key, 0) >= 0 {
			return fmt.Sprintf("%X", origin.Key)
		}
		return string(origin.Key)
	case endpoint.FromPath:
		if c.Level == 0 {
			return origin.Path
		}
		return strings.Trim(origin.Path, "/")
	default:
		return spellArrival(origin.Arrival, c.fieldType)
	}
}

func spellArrival(at time.Time, as tuple.Type) string {
	if at.IsZero() {
		at = time.Now()
	}
	switch as {
	case tuple.Int:
		return fmt.Sprint(at.Unix())
	case tuple.Float, tuple.Tick:
		return fmt.Sprintf("%de-6", at.UnixMicro()) // with no decimal mark to be in doubt
	default:
		return at.UTC().Format(time.RFC3339Nano)
	}
}

// stem returns a file's name without its folder and its extension.
func stem(file string) string {
	if file == "" {
		return ""
	}
	name := path.Base(file)
	if strings.EqualFold(path.Ext(name), ".gz") {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return strings.TrimSuffix(name, path.Ext(name))
}

// level returns the nth of the pieces that slashes cut a cell into, counted from
// 1, or back from -1. Level 0 is the whole cell, and one that is not there is empty.
func level(s *sheet.Sheet, cell sheet.Span, n int) sheet.Span {
	if n == 0 {
		return cell
	}
	text := s.Bytes(cell)
	if n < 0 {
		levels := 1 + bytes.Count(text, []byte("/"))
		n += levels + 1
	}
	start := int(cell.Start)
	for piece := range bytes.SplitSeq(text, []byte("/")) {
		if n == 1 {
			return sheet.SpanOf(start, start+len(piece))
		}
		start += len(piece) + len("/")
		n--
	}
	return sheet.Span{}
}

// fileOrigin returns the origin of a file's rows. Its path is given from the
// diagram's folder if the file is inside that, so as not to depend on where the
// command was run.
func fileOrigin(base, name string) endpoint.Origin {
	folder, folderErr := filepath.Abs(base)
	file, fileErr := filepath.Abs(name)
	if folderErr == nil && fileErr == nil {
		name = file
		if relative, err := filepath.Rel(folder, file); err == nil && filepath.IsLocal(relative) {
			name = relative
		}
	}
	return endpoint.Origin{File: filepath.ToSlash(name)}
}
