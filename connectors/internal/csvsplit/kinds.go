package csvsplit

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Kind is one kind of line in a log that labels them.
type Kind struct {
	Label string
	Lines int

	separator byte
	widths    map[int]int // of the lines that hold no sentence
	headed    bool        // by a line of its own, such as DET_DESC for DET
}

// detections are the labels that readers give to the lines that say a tag was seen.
var detections = []string{"TAG", "DET", "D", "S"}

// Kinds returns the kinds of line in a log that has several, and the option rows
// that keeps the first: the detections, or else the most regular. For any other
// file it returns none.
func Kinds(sample []byte) (kinds []*Kind, rows string) {
	kinds = countKinds(sample)
	if len(kinds) < 2 {
		return nil, ""
	}
	slices.SortStableFunc(kinds, func(a, b *Kind) int { return cmp.Compare(b.rank(), a.rank()) })
	chosen := kinds[0]
	width, _ := chosen.usualWidth()
	differs := func(k *Kind) bool {
		hasSentences := 2*k.regular() < k.Lines
		return k.headed || hasSentences || chosen.isDetection() && 2*k.widths[width] < k.Lines
	}
	if chosen.regular() == 0 || !slices.ContainsFunc(kinds[1:], differs) {
		return nil, ""
	}
	return kinds, "^" + regexp.QuoteMeta(chosen.Label+string(chosen.separator))
}

// countKinds returns nothing unless nearly all the lines with a time have a label.
func countKinds(sample []byte) []*Kind {
	d := newDetector(sample, nil, nil)
	byLabel := map[string]*Kind{}
	var timed, labelled int
	for pos := 0; pos < len(sample); pos = d.after(d.sheet.LineEnd(pos)) {
		line := string(d.line(pos))
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(usualSeparators, r) })
		if !slices.ContainsFunc(words, isTime) {
			continue
		}
		timed++
		label := words[0]
		if len(words) == 1 || !strings.HasPrefix(line, label) || !kindWord().MatchString(label) {
			continue
		}
		labelled++
		if byLabel[label] == nil {
			headed := bytes.Contains(sample, []byte("\n"+label+headerSuffix))
			byLabel[label] = &Kind{Label: label, separator: line[len(label)], widths: map[int]int{}, headed: headed}
		}
		kind := byLabel[label]
		kind.Lines++
		if !isSentence(line) || kind.headed {
			cells, _ := d.split(pos, kind.separator)
			kind.widths[len(cells)]++
		}
	}
	if 5*labelled < 4*timed {
		return nil
	}
	return slices.SortedFunc(maps.Values(byLabel), func(a, b *Kind) int { return cmp.Compare(a.Label, b.Label) })
}

func (k *Kind) isDetection() bool { return slices.Contains(detections, strings.Trim(k.Label, "$*<>:")) }

func (k *Kind) regular() int {
	lines := 0
	for _, n := range k.widths {
		lines += n
	}
	return lines
}

func (k *Kind) usualWidth() (width, lines int) {
	for _, w := range slices.Sorted(maps.Keys(k.widths)) {
		if k.widths[w] >= lines {
			width = w
			lines = k.widths[w]
		}
	}
	return width, lines
}

func (k *Kind) rank() int {
	const aboveAnyCount = 1 << 30
	_, lines := k.usualWidth()
	if k.isDetection() && lines > 0 {
		return aboveAnyCount + lines
	}
	return lines
}
