package csvsplit

// In a table that is aligned with spaces, a cell may be blank or hold spaces, so
// only its place tells its column. A ruler under the header gives those places.
// Without one, a name may stand at the left, the middle or the right of its values:
//
//	DTY          ARR           TRF    TSS
//	S  2026-07-30 20:54:10.000 G    573 /   665
//
// So the places are learned from the rows. A block is a run of places that most
// rows fill. Each goes to the name that it is under, and a block under no name,
// like the date above, joins the column that it is nearest to.

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

// An extent is a range of a line's characters.
type extent struct{ from, to int }

// gap returns the number of characters between two extents. It is negative if they overlap.
func (e extent) gap(other extent) int { return max(e.from, other.from) - min(e.to, other.to) }

func (e extent) overlaps(other extent) bool { return e.gap(other) < 0 }

func (e extent) hull(other extent) extent {
	return extent{min(e.from, other.from), max(e.to, other.to)}
}

// A word is a run of characters other than spaces, and the bytes that they are.
type word struct {
	extent
	start, end int
}

// nextWord returns the word that follows another, or the zero word, in a line.
func nextWord(line []byte, previous word) (w word, found bool) {
	w.start = previous.end
	for w.start < len(line) && line[w.start] == ' ' {
		w.start++
	}
	w.end = w.start
	for w.end < len(line) && line[w.end] != ' ' {
		w.end++
	}
	w.from = previous.to + w.start - previous.end
	w.to = w.from + utf8.RuneCount(line[w.start:w.end])
	return w, w.end > w.start
}

func wordsOf(line []byte) []word {
	var words []word
	for w, found := nextWord(line, word{}); found; w, found = nextWord(line, w) {
		words = append(words, w)
	}
	return words
}

// columns holds the extent of each column, from left to right.
type columns []extent

// cut is [record] for an aligned line. It counts cells up to the last that is filled.
func (cs columns) cut(s *sheet.Sheet, pos int, cells []sheet.Span) (n, end int, f flaw) {
	end = s.LineEnd(pos)
	line := s.Text[pos:end]
	clear(cells)
	var previous word
	column := 0
	for w, found := nextWord(line, previous); found; w, found = nextWord(line, w) {
		continues := n > 0 && w.from == previous.to+1
		column = cs.place(w.extent, column, continues)
		if column+1 < len(cs) && cs[column+1].overlaps(w.extent) {
			f = astride
		}
		isStray := !continues && w.from > cs[len(cs)-1].to && !cells[column].Empty()
		if isStray && f == sound {
			f = tooManyCells
		}
		if cells[column].Empty() {
			cells[column].Start = uint32(pos + w.start)
		}
		cells[column].End = uint32(pos + w.end)
		n = column + 1
		previous = w
	}
	for c, cell := range cells[:n] {
		text := s.Bytes(cell)
		if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
			cells[c] = undouble(s, sheet.Span{Start: cell.Start + 1, End: cell.End - 1})
		}
	}
	return n, end, f
}

// place returns the first column from the current one that a word overlaps. A word
// between columns continues the cell before it, or else joins the nearer.
func (cs columns) place(w extent, current int, continues bool) int {
	nearest := current
	for c := current; c < len(cs); c++ {
		if cs[c].overlaps(w) {
			return c
		}
		if cs[c].gap(w) < cs[nearest].gap(w) {
			nearest = c
		}
		if cs[c].from >= w.to {
			break
		}
	}
	if continues {
		return current
	}
	return nearest
}

// isRuler reports whether a line is drawn with dashes or the like.
func isRuler(line []byte) bool {
	drawn := bytes.Contains(line, []byte("---")) || bytes.Contains(line, []byte("===")) || bytes.Contains(line, []byte("___"))
	return drawn && len(bytes.Trim(line, `-=_+:"`+usualSeparators)) == 0
}

// alignedUnder returns the layout of an aligned table whose header is the given
// one of the detector's lines, or nil.
func (d *detector) alignedUnder(at int) *Layout {
	header := d.line(d.lines[at])
	if d.options.Has("separator") && d.separators[0] != ' ' || bytes.ContainsAny(header, "\t\"") {
		return nil
	}
	layout := &Layout{Start: d.after(d.lines[at] + len(header)), separator: ' ', header: slices.Clone(header)}
	names := d.strokes(at + 1)
	layout.aligned = names
	isSpacedOut := bytes.Contains(bytes.TrimSpace(header), []byte("  "))
	if len(names) < 2 && isSpacedOut && d.headersTried < mostHeadersTried {
		d.headersTried++
		blocks := d.blocks(layout.Start)
		names = namesOver(wordsOf(header), blocks)
		layout.aligned = spread(names, blocks)
	}
	if len(layout.aligned) < 2 || len(layout.aligned) > mostAligned {
		return nil
	}
	layout.Names = names.names(header)
	return layout
}

// strokes returns the columns that one of the detector's lines draws, if it is a ruler.
func (d *detector) strokes(at int) columns {
	if at == len(d.lines) || !isRuler(d.line(d.lines[at])) {
		return nil
	}
	var cs columns
	for _, stroke := range wordsOf(d.line(d.lines[at])) {
		cs = append(cs, stroke.extent)
	}
	cs[len(cs)-1].to = math.MaxInt32 // the ruler says that there is no other
	return cs
}

// names cuts a header into the name of each column.
func (cs columns) names(header []byte) []string {
	names := make([]string, len(cs))
	for _, w := range wordsOf(header) {
		c := cs.nearest(w.extent)
		names[c] = strings.TrimSpace(names[c] + " " + sheet.Unicode(header[w.start:w.end]))
	}
	return names
}

func (cs columns) nearest(e extent) int {
	best := 0
	for c := range cs {
		if cs[c].gap(e) < cs[best].gap(e) {
			best = c
		}
	}
	return best
}

// blocks returns the runs of places that most of the table's rows from pos fill.
func (d *detector) blocks(pos int) []extent {
	rows := bodyOf(d.rowsFrom(pos, &Layout{separator: ' '}))
	var filled []int
	for _, r := range rows {
		for _, w := range wordsOf(d.line(r.pos)) {
			filled = append(filled, make([]int, max(0, w.to-len(filled)))...)
			for place := w.from; place < w.to; place++ {
				filled[place]++
			}
		}
	}
	var blocks []extent
	for place, count := range filled {
		last := len(blocks) - 1
		switch {
		case 2*count < len(rows):
		case last >= 0 && blocks[last].to == place:
			blocks[last].to++
		default:
			blocks = append(blocks, extent{place, place + 1})
		}
	}
	return blocks[:min(len(blocks), mostAligned)]
}

// mostAligned bounds the blocks and the names of an aligned table, which are
// all compared with each other.
const mostAligned = 200

// mostHeadersTried bounds the lines for which the rows' blocks are worked out.
const mostHeadersTried = 20

// namesOver groups a header's words into names. Words a single space apart are
// one name, unless each has values of its own.
func namesOver(words []word, blocks []extent) columns {
	var names columns
	for _, w := range words[:min(len(words), mostAligned)] {
		last := len(names) - 1
		if last < 0 || names[last].gap(w.extent) > 1 || haveOwnBlocks(names[last], w.extent, blocks) {
			names = append(names, w.extent)
		} else {
			names[last].to = w.to
		}
	}
	return names
}

func haveOwnBlocks(left, right extent, blocks []extent) bool {
	shared := slices.ContainsFunc(blocks, func(b extent) bool { return b.overlaps(left) && b.overlaps(right) })
	return !shared && slices.ContainsFunc(blocks, left.overlaps) && slices.ContainsFunc(blocks, right.overlaps)
}

// spread returns the column of each name: its blocks, or else just its own place.
// It returns nil if two would overlap, as in a table that is not aligned at all.
func spread(names columns, blocks []extent) columns {
	if len(names) == 0 || len(blocks) == 0 {
		return nil
	}
	cs := slices.Clone(names)
	for c, name := range names {
		under := slices.IndexFunc(blocks, name.overlaps)
		if under >= 0 {
			cs[c] = blocks[under]
		}
	}
	owner := func(b extent) int {
		c := slices.IndexFunc(names, b.overlaps)
		if c >= 0 {
			return c
		}
		return cs.nearest(b)
	}
	distance := func(b extent) int { return cs[owner(b)].gap(b) }
	for len(blocks) > 0 {
		closest := 0
		least := distance(blocks[0])
		for i, b := range blocks {
			d := distance(b)
			if d < least {
				closest = i
				least = d
			}
		}
		c := owner(blocks[closest])
		cs[c] = cs[c].hull(blocks[closest])
		blocks = slices.Delete(blocks, closest, closest+1)
	}
	for c := 1; c < len(cs); c++ {
		if cs[c-1].overlaps(cs[c]) {
			return nil
		}
	}
	return cs
}
