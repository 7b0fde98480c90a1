package workbook

// A workbook holds a date as a count of days, and only its cell's style says that
// it is one. The library gives a cell either raw, with no style, or as it is shown,
// which rounds numbers and may spell a date as 03-04-26. So the styles are changed
// in memory first: a date's to show its exact count behind a mark, and a number's
// to show it raw.

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// The marks are characters that Unicode keeps for a program's own use.
const (
	dayMark     = "\ufdd0" // a date with no time of day
	momentMark  = "\ufdd1"
	elapsedMark = "\ufdd2" // hours that may pass 24
)

// unformatted is the number of no format, built in or added.
const unformatted = 163

// markDates changes a workbook's styles, and returns the function that then spells its cells.
func markDates(book *excelize.File) (spell func(string) string, _ error) {
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	spell = func(cell string) string { return spellDate(cell, from1904) }
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return spell, nil
	}
	styles := len(book.Styles.CellXfs.Xf)
	replacements, err := replacementFormats(book)
	if err != nil {
		return nil, err
	}
	for i := range styles {
		style := &book.Styles.CellXfs.Xf[i]
		if style.NumFmtID == nil {
			style.NumFmtID = new(0)
		}
		if replacement, ok := replacements[*style.NumFmtID]; ok {
			style.NumFmtID = new(replacement)
		} else {
			style.NumFmtID = new(unformatted)
		}
	}
	return spell, nil
}

// replacementFormats maps the number of each format that matters to that of the
// one to use for it.
func replacementFormats(book *excelize.File) (map[int]int, error) {
	marks := builtInMarks()
	replacements := map[int]int{}
	if book.Styles.NumFmts != nil {
		// Such a format is how an identifier keeps the zeros at its ends.
		identifier := regexp.MustCompile(`^(0{2,}|0\.0{9,})$`)
		literals := regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general|e[-+]`)
		for _, format := range book.Styles.NumFmts.NumFmt {
			marks[format.NumFmtID] = markOf(literals.ReplaceAllString(strings.ToLower(format.FormatCode), ""))
			if identifier.MatchString(format.FormatCode) {
				replacements[format.NumFmtID] = format.NumFmtID
			}
		}
	}
	for _, mark := range []string{dayMark, momentMark, elapsedMark} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(`"` + mark + `"0.0000000000`)})
		if err != nil {
			return nil, err
		}
		for id, other := range marks {
			if other == mark {
				replacements[id] = *book.Styles.CellXfs.Xf[style].NumFmtID
			}
		}
	}
	return replacements, nil
}

// builtInMarks follows ECMA-376, in which 27 to 36 and 50 to 58 are East Asian dates.
func builtInMarks() map[int]string {
	marks := map[int]string{}
	for _, formats := range []struct {
		first, last int
		mark        string
	}{
		{14, 17, dayMark}, {18, 22, momentMark}, {27, 36, dayMark},
		{45, 47, momentMark}, {46, 46, elapsedMark}, {50, 58, dayMark},
	} {
		for id := formats.first; id <= formats.last; id++ {
			marks[id] = formats.mark
		}
	}
	return marks
}

// markOf judges a format's code, without its literal text.
func markOf(code string) string {
	switch {
	case strings.Contains(code, "["):
		return elapsedMark
	case strings.ContainsAny(code, "hs"):
		return momentMark
	case strings.ContainsAny(code, "dmy"):
		return dayMark
	}
	return ""
}

// spellDate spells a marked count to the millisecond, which is as fine as
// spreadsheets go. It hides no part that the count has, whatever was shown.
func spellDate(cell string, from1904 bool) string {
	for _, mark := range []string{dayMark, momentMark, elapsedMark} {
		before, count, found := strings.Cut(cell, mark)
		if !found {
			continue
		}
		const lastDay = 2958465 // of the year 9999
		days, err := strconv.ParseFloat(count, 64)
		if err != nil || before != "" || days > lastDay {
			return before + count
		}
		return spellDays(days, mark, from1904)
	}
	return cell
}

func spellDays(days float64, mark string, from1904 bool) string {
	const (
		millisPerHour = 60 * 60 * 1000
		millisPerDay  = 24 * millisPerHour
		clock         = "15:04:05.999"
	)
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	millis := int64(math.Round(days * millisPerDay))
	moment := time.UnixMilli(epoch.UnixMilli() + millis).UTC()
	switch {
	case mark == elapsedMark || millis < millisPerDay:
		return fmt.Sprintf("%02d:%s", millis/millisPerHour, moment.Format("04:05.999"))
	case mark == dayMark && millis%millisPerDay == 0:
		return moment.Format(time.DateOnly)
	}
	return moment.Format(time.DateOnly + " " + clock)
}
