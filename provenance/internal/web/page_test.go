package web

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestInBrowsers(t *testing.T) {
	uses := []struct {
		name string
		use  func(tab)
	}{
		{"from the result to a fix-up", fromResultToFixUp},
		{"live", watchLive},
		{"keyboard", useKeyboard},
		{"markup", showMarkupAsText},
		{"token", giveToken},
		{"a replay that differs", warnOfADifferentReplay},
		{"an edit", followAnEdit},
		{"columns that an edit changed", outliveColumns},
		{"a restart", surviveARestart},
		{"a run in trouble", tellOfTrouble},
		{"a failed request", retryARequest},
		{"times", chooseTimes},
		{"a repeated hour", tellRepeatedHoursApart},
		{"a wide tuple", keepProbabilityInView},
		{"antennas that cover places", setAntennasApart},
		{"the place of a derived stream", followThePlace},
		{"crowds and nulls", showCrowdsAndNulls},
		{"focus", keepFocusInView},
		{"silent antennas", dateSilentAntennas},
		{"refused rows", listRefusedRows},
		{"warnings", listWarnings},
		{"a peak", clickAPeak},
		{"hovering", hoverOnALiveChart},
		{"a thing", findAThing},
		{"the first screen", openOnTheAlerts},
		{"a list", workFromAList},
		{"measurements", chartMeasurements},
		{"a large diagram", readALargeDiagram},
		{"epochs", showEpochs},
	}
	for name, start := range map[string]func(*testing.T) browser{"chromium": startChromium, "firefox": startFirefox} {
		t.Run(name, func(t *testing.T) {
			b := start(t)
			for _, u := range uses {
				t.Run(u.name, func(t *testing.T) { u.use(tab{t, b}) })
			}
		})
	}
}

func fromResultToFixUp(b tab) {
	b.open(finished(b.T, figure2, "").url)
	b.click("#tuples td", "0.2644")
	b.sees("#lineage", "It rests on 30 readings of sightings")
	b.sees(`main .node.lit[data-relation="misshelved"]`, "12 in lineage")
	b.sees(`main .node:not(.lit)`, "checkouts")
	b.click("#lineage .tuple.fix-up", "b34")
	b.sees("#lineage .subject", "never read")
	b.sees("#lineage .trail", "books(bid=b34) needs at least 1")
	b.click("nav a", "Places")
	b.sees("#places tbody tr:first-child:has(.fix-up.chosen)", "b34")
}

func watchLive(b tab) {
	s, input := running(b.T, liveDiagram, "")
	b.open(s.url + "#view=places")
	b.sees("main", "Waiting for the first period")
	fmt.Fprint(input, "t,tag,place\n1,first,hall\n")
	for period := 2; period < 5; period++ {
		fmt.Fprintf(input, "%d,tag%[1]d,hall\n", period)
		b.until(fmt.Sprintf(`document.querySelector("#time").value === "%d"`, period-1))
	}
	b.sees("#state", "Live")
	b.sees("#places", "tag3")
	b.click("#latest", "Pause")
	b.sees("#latest", "Go live")
	fmt.Fprintln(input, "5,tag5,hall")
	b.sees("#clock", "Period 3 of 4")
	b.click("#latest", "Go live")
	b.sees("#places", "tag4")
}

func useKeyboard(b tab) {
	b.open(finished(b.T, tracked, "").url)
	b.sees("#clock", "Period 60 of 60")
	b.press("[")
	b.sees("#clock", "Period 59 of 60")
	b.press("2")
	b.sees("#places", "After cleaning")
	b.press("/" + kb.Backspace + "b1") // unlike a keyboard, chromedp types a key that the page has taken
	b.until(`location.hash.includes("search=b1")`)
	b.sees("#places tbody tr:first-child", "b1")
	b.press(kb.Tab)
	b.until(`document.activeElement.matches("tr:first-child .spot:focus-visible")`)
	b.press(kb.ArrowDown)
	b.until(`document.activeElement.matches("tr:nth-child(2) .spot")`)
	b.press(kb.Enter)
	b.sees("#lineage:focus", "How it was made")
	b.press(kb.Escape)
	b.until(`document.querySelector("#lineage").hidden && document.activeElement.matches("tr:nth-child(2) .spot")`)
	b.press("3")
	b.sees(".chart", "Expected tuples")
	b.press("4")
	b.sees(".tile", "S1")
	b.sees(".notes", "lent_is_absent")
}

func showMarkupAsText(b tab) {
	const markup = `<script>window.ran=1</script><img src=x onerror=window.ran=1>`
	diagram := "# " + markup + "\nperiod 1\nstream s(t time, tag string key, place string key, v int) from \"in.csv\"\noutput s"
	b.open(finished(b.T, scratch(b.T, diagram, "t,tag,place,v\n1,"+markup+",<b>,1\n1,other,<b>,2\n"), "").url)
	b.sees("#tuples td", markup)
	b.click("#tuples .why", "")
	b.sees("#lineage .subject", markup)
	for i, holder := range []string{"pre", "#places", ".readout"} {
		b.press(strconv.Itoa(i + 1))
		b.sees(holder, markup)
		b.until(`!window.ran && !document.querySelector(".stage :is(script, img)")`)
	}
}

func giveToken(b tab) {
	s := finished(b.T, figure2, "sésame")
	b.open(s.url + "#token=wrong")
	b.sees("form", "That token was refused")
	b.until(`!location.hash.includes("wrong")`)
	b.press("sésame" + kb.Enter)
	b.sees("#tuples", "0.2644")

	s.restart(Config{Dir: s.config.Dir, Token: "another"})
	b.sees("form", "That token was refused")
	b.press("another" + kb.Enter)
	b.sees("#tuples", "0.2644")
}
