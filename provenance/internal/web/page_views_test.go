package web

// What Places, Quality and Results must not get wrong.

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp/kb"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// rows makes a CSV file of a header and n lines.
func rows(header string, n int, line func(i int) string) string {
	return header + "\n" + strings.Join(each(between(0, n), line), "\n") + "\n"
}

func followThePlace(b tab) {
	s := finished(b.T, tracked, "")
	alert := get[[]tupleAnswer](s, "results?relation=alerts&limit=1")[0].Values
	b.open(s.url + "#view=places&stream=alerts&period=" + *alert[0])
	spot := func(place string) {
		b.until(fmt.Sprintf(`document.querySelector('[title^="%s at %s:"]')`, *alert[1], place))
	}
	spot(*alert[2])
	b.lacks(".caveat", "")
	b.choose(".place select", "belongs_on")
	spot(*alert[3])
	b.sees(".caveat", "The diagram places bid by found_on")
	b.until(`location.hash.includes("place=belongs_on")`)

	b.choose("[aria-label=Stream]", "sightings")
	b.fill("main [type=search]", "bid=b2")
	b.until(`document.querySelectorAll("#places tbody tr").length === 1`)
	b.sees("#places tbody th", "b2")
}

const epc = "urn:epc:id:sgtin:0614141.107346.%04d.0000000000"

func showCrowdsAndNulls(b tab) {
	const diagram = `period 1
		stream s(t time, tag string key, place string key, note string) from "in.csv"
		clean { constraint one: FORALL s S WHERE S.t = now() CHECK COUNT(SELECT * FROM s T WHERE T.t = S.t AND T.tag = S.tag) <= 1 }
		bare = Map(s, note, place)
		output s`
	input := rows("t,tag,place,note", 45, func(i int) string { return fmt.Sprintf("1,"+epc+",Main hall,n%[1]d", i) }) + "1,odd,yard,\n"
	s := finished(b.T, scratch(b.T, diagram, input), "")
	b.open(s.url + "#view=places&swap=1")
	b.until(`[...document.querySelectorAll("#places td > .chips > a:not(.spot)")].map((a) => a.text).join() === "and 5 more,and 5 more"`)
	b.until(`[...document.querySelectorAll(".chips b")].every((e) => e.scrollWidth <= e.clientWidth)`)
	b.until(`((row, name) => {
		name.selectNodeContents(row.firstChild);
		return name.getBoundingClientRect().top < row.querySelector(".spot").getBoundingClientRect().bottom;
	})(` + element("#places tbody tr", "Main hall") + `, new Range())`)
	b.click("#places a", "and 5 more")
	b.sees("main", "45 of 46 tuples")
	b.sees("#tuples td", fmt.Sprintf(epc, 7))
	b.until(`[...document.querySelectorAll("#tuples td")].every((e) => e.scrollWidth <= e.clientWidth)`)
	b.fill("main [type=search]", "note=null")
	b.sees("main", "1 of 46 tuples")
	b.sees("#tuples tr", "oddyardnull")

	b.press(kb.Escape + "2")
	b.choose("[aria-label=Stream]", "bare")
	b.sees(".caveat", "The diagram does not say")
	b.until(`location.hash.includes("thing=note&place=place")`)
}

func keepFocusInView(b tab) {
	b.open(finished(b.T, tracked, "").url + "#view=places")
	b.sees("#places", "After cleaning")
	b.value(`document.querySelector("#places tbody tr:last-child .spot").focus()`)
	for range 24 {
		b.press(kb.ArrowUp)
		b.until(`document.activeElement.getBoundingClientRect().top >= document.querySelector("#places thead").getBoundingClientRect().bottom`)
	}
}

func dateSilentAntennas(b tab) {
	const diagram = `period 1
		stream s(t time, at string key, tag string key) from "in.csv"
		clean { track s by tag at at }
		output s`
	// The tags at "dead" stay when it dies. The one tag at "idle" moves on.
	input := rows("t,at,tag", 1200*8, func(i int) string {
		period := i / 8
		switch tag := i % 8; {
		case tag == 0 && period < 20:
			return fmt.Sprintf("%d,idle,a", period)
		case tag > 3 && period < 50:
			return fmt.Sprintf("%d,dead,tag%d", period, tag)
		}
		return fmt.Sprintf("%d,live,%c", period, 'a'+i%4)
	})
	b.open(finished(b.T, scratch(b.T, diagram, input), "").url + "#view=quality&period=1100")
	b.sees(".tile.good", "live")
	b.until(`document.querySelectorAll(".tile.good").length === 1`)
	b.sees(".tile", "Nothing read since time 50")
	b.sees(".tile", "Nothing read since time 20")
}

func listRefusedRows(b tab) {
	s, input := running(b.T, liveDiagram, "")
	b.open(s.url)
	fmt.Fprint(input, "t,tag,place\nsoon,a,hall\nlater,b,hall\n1,<b>c\n")
	b.click("main a", "See the 3 faults")
	b.sees(".stat.bad", "3rejected")
	b.sees(".notes small", "2 rejected, such as t: “later” is not a time")
	b.sees(".notes small", "1 rejected the row has fewer cells")
	b.sees("#refusals samp", "1,<b>c")
	b.fill("#refusals [type=search]", "soon")
	b.lacks("#refusals samp", "later")
	b.sees("#refusals tr", "soon,a,hall")
}

// listWarnings resumes a run whose table has changed. One of the antennas in it has never read.
func listWarnings(b tab) {
	const diagram = `period 1
		stream s(t time, at string key, tag string key) from "in.csv"
		table reach(antenna string key, place string key) from "reach.csv"
		clean { track s by tag at at covers reach }
		output s`
	path := scratch(b.T, diagram, "")
	job := Job{Path: path, Store: b.TempDir()}
	for _, periods := range []int{2, 4} {
		write := func(name, text string) {
			testkit.Must(b, os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte(text), 0o666))
		}
		write("in.csv", rows("t,at,tag", periods, func(i int) string { return fmt.Sprint(i, ",A0,a") }))
		write("reach.csv", rows("antenna,place", periods, func(i int) string { return fmt.Sprintf("A%d,room%[1]d", i) }))
		testkit.Must(b, RunJob(b.Context(), job))
	}
	b.open(serve(b.T, Config{Dir: job.Store}).url + "#view=quality")
	b.sees(".notes tr", "reachthe table has changed")
	b.sees(".tile.doubtful", "A1? never read")
}

func clickAPeak(b tab) {
	const diagram = `period 1m
		stream s(t time, probe string key, v int) from "in.csv"
		means = Aggregate(s, window: 2m, by: [probe], mean: avg(v))
		output means`
	input := rows("t,probe,v", 2000*12, func(i int) string {
		value := 1010 + i%12
		if i/12 == 1235 && i%12 == 9 {
			value = 1061
		}
		return fmt.Sprintf("2024-03-%02dT%02d:%02d:00Z,p%d,%d", 1+i/12/1440, i/12/60%24, i/12%60, i%12, value)
	})
	b.open(finished(b.T, scratch(b.T, diagram, input), "").url + "#view=results")
	b.sees(".readout", "mean of all 12 groups by probe")
	b.sees(".tick", "1,020")
	b.until(`document.querySelector(".why").getBoundingClientRect().right <= document.querySelector(".output").getBoundingClientRect().right`)
	x, y := b.point(`((box) => [box.x + box.width * 1235 / 2000, box.y])(document.querySelector(".band").getBoundingClientRect())`)
	testkit.Must(b, b.browser.click(x, y))
	b.sees("tr.chosen", "20:34:00 – 20:36:00p91,040")
	b.fill(".picker input", "p3"+kb.Enter)
	b.sees(".readout", "p3 1,013")
}

func hoverOnALiveChart(b tab) {
	s, input := running(b.T, "period 1\nlateness 0s\nstream s(t time, v int) from \"-\" with (format: \"csv\", idle: 1h)\noutput s", "")
	fmt.Fprint(input, "t,v\n1,71\n2,72\n3,73\n")
	b.open(s.url + "#view=results")
	b.sees(".readout", "72")
	testkit.Must(b, b.browser.move(b.locate(".chart circle", "")))
	b.sees(".readout", "71")
	fmt.Fprintln(input, "4,74")
	b.sees(".tuples", "73")
	b.until(`document.querySelectorAll(".chart circle").length === 3 && document.querySelector(".readout").textContent.includes("71")`)
}

func keepProbabilityInView(b tab) {
	const diagram = `period 1
		stream s(t time, tag string key, chance prob) from "in.csv"
		wide = Map(s, a: tag, b: tag, c: tag, d: tag, e: tag, f: tag, g: tag)
		output wide`
	s := finished(b.T, scratch(b.T, diagram, "t,tag,chance\n1,"+epc+",0.004\n"), "")
	b.open(s.url + "#node=wide")
	b.sees("#tuples td.p", "<1%")
	b.until(`((list) => list.scrollWidth > list.clientWidth &&
		list.querySelector("td.p").getBoundingClientRect().right <= list.getBoundingClientRect().right + 1)(document.querySelector("#tuples .scroll"))`)
}

func setAntennasApart(b tab) {
	const diagram = `period 1
		stream s(t time, at string key, tag string key) from "in.csv"
		table reach(antenna string key, place string key) from "reach.csv"
		clean { track s by tag at at covers reach }
		output s`
	path := scratch(b.T, diagram, "t,at,tag\n1,A1,a\n1,A2,a\n")
	testkit.Must(b, os.WriteFile(filepath.Join(filepath.Dir(path), "reach.csv"), []byte("antenna,place\nA1,hall\nA2,hall\n"), 0o666))
	b.open(finished(b.T, path, "").url + "#view=places")
	b.sees(".stat", "1places")
	b.until(`document.querySelector(".grid thead tr:last-child").textContent === "tagA1A2hall"`)
}
