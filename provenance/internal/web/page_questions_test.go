package web

// The questions that people bring: one thing's story, a list to work from, measurements and a large diagram.

import (
	"fmt"
	"strings"

	"github.com/chromedp/chromedp/kb"
	"github.com/surmise-spe/surmise/internal/testkit"
)

// wanderings has "lost" go from the hall, where it belongs, to the yard in period 21.
func wanderings(b tab) *site {
	const diagram = `# Who is in the yard?
		period 1
		stream s(t time, at string key, tag string key) from "in.csv"
		clean { track s by tag at at }
		moves  = Changes(s, by: [tag], of: at, threshold: 0.9)
		alerts = Filter(moves, at = "yard")
		inside = Filter(s, at != "yard")
		output alerts`
	input := rows("t,at,tag", 40*3, func(i int) string {
		period := 1 + i/3
		if i%3 == 0 && period <= 20 {
			return fmt.Sprint(period, ",hall,lost")
		}
		return fmt.Sprint(period, ",", [...]string{"yard,lost", "yard,out", "hall,in"}[i%3])
	})
	return finished(b.T, scratch(b.T, diagram, input), "")
}

func findAThing(b tab) {
	b.open(wanderings(b).url + "#view=quality")
	b.sees(".tile", "hall")
	b.fill("#finder input", "LOS"+kb.Enter)
	b.click(".empty a", "lost")
	b.sees(".verdict", "At yard since time 2")
	b.sees(".visits tr", "halltime 1time 2")
	b.until(`document.querySelectorAll(".lane .spot").length >= 2`)
	b.sees(".readings tr", "40yardlost")
	b.choose("#why-not select", "inside")
	b.sees(".reason", "filtered")
	b.click(".lane .spot", "")
	b.sees(".verdict", "hall since time 1")
	b.sees(".reason", "inside does have")
}

func openOnTheAlerts(b tab) {
	b.open(wanderings(b).url)
	b.sees(".about", "Who is in the yard?")
	b.sees("#tuples tbody tr:first-child", "lostmovedhallyard")
	b.click("#tuples .thing", "lost")
	b.sees(".verdict", "At yard")
}

func workFromAList(b tab) {
	const diagram = "period 1\nstream s(t time, name string key, n int, chance prob) from \"in.csv\"\noutput s"
	s := finished(b.T, scratch(b.T, diagram, "t,name,n,chance\n1,faint,1,0.004\n1,=1+1,-2,0.6\n1,\"a;\"\"b\",,0.9\n"), "secret")
	b.open(s.url + "#token=secret&view=list")
	b.sees("#tuples tbody", `a;"bnull90%Why?=1+1-260%`)
	b.lacks("#tuples", "faint")
	b.click("#tuples th a", "name")
	b.sees("#tuples tbody tr:first-child", "=1+1")
	b.value(`HTMLAnchorElement.prototype.click = function () { window.fileName = this.download }`)
	b.value(`URL.createObjectURL = (blob) => void blob.text().then((text) => (window.file = text))`)
	b.click(".download", "")
	b.until(`window.file && window.fileName === "s.csv"`)
	same(b.T, "the file", b.value(`window.file`), `"t","name","n",p,_id
1,"'=1+1",-2,0.6,"s:1:0"
1,"a;""b",,0.9,"s:1:1"
`)
	b.click("#tuples a", "Show them")
	b.sees("#tuples", "faint")
}

func chartMeasurements(b tab) {
	b.open(finished(b.T, fridges, "").url + "#view=quality")
	b.click(".tile.bad a", "F4 · B")
	b.sees("#measurements h3", "c of F4")
	testkit.Must(b, b.browser.move(1, 1)) // off the chart
	b.sees(".readout", "✕ drift")
	b.until(`[".band", ".believed", ".disbelieved"].every((mark) => document.querySelector(".chart " + mark).getBBox().width > 0)`)
	b.fill("main input[list]", "F1"+kb.Enter)
	b.sees("#measurements h3", "c of F1")
	b.click("#measurements a", "Why this value?")
	b.sees("#lineage .subject", "F1")
}

func readALargeDiagram(b tab) {
	diagram := "period 1\npartition by site\nstream s(t time, site string key, v int) from \"in.csv\"\ntotal = Aggregate(s, n: count())\noutput total"
	diagram += rows("", 30, func(i int) string { return fmt.Sprintf("over%d = Filter(s, v > %[1]d)", i) })
	b.open(finished(b.T, scratch(b.T, diagram, "t,site,v\n1,north,99\n"), "").url)
	b.sees(`.widen[aria-pressed=true]`, "")
	b.sees(".legend", "Runs apart for each site")
	b.until(`document.querySelector("[data-relation=over7] .behind") && !document.querySelector("[data-relation=total] .behind")`)
	const canvas = `document.querySelector(".canvas")`
	b.click(".tools button", "Fit")
	b.until(canvas + `.scrollWidth <= ` + canvas + `.clientWidth`)
	for range 5 {
		b.click(".tools button", "+")
	}
	before := b.value(canvas + `.scrollLeft`)
	x, y := b.point(`((box) => [box.x + box.width / 2, box.y + 20])(` + canvas + `.getBoundingClientRect())`)
	b.drag(x, y, x-100, y)
	b.until(`Math.abs(` + canvas + `.scrollLeft - ` + before + ` - 100) < 2 && !location.hash.includes("node")`)
	b.value(`document.querySelector("[data-relation=over20]").focus()`)
	b.press(kb.ArrowRight)
	b.until(`document.activeElement.getBoundingClientRect().right <= ` + canvas + `.getBoundingClientRect().right + 1`)
	b.press(kb.Enter)
	b.until(`location.hash.includes("node=over")`)
	b.sees("#tuples", "north")
}

func showEpochs(b tab) {
	path := scratch(b.T, beforeEdit, "t,a,b\n1,11,12\n")
	dir := stored(b.T, path)
	edit(b.T, path, dir)
	b.open(serve(b.T, Config{Dir: dir}).url)
	b.sees(".epochs [aria-current]", "2from time 2")
	b.sees(".activity .edit", "")
	b.click(".epochs a", "from time 1")
	b.sees("#notices", "epoch 1 of 2")
	b.sees(".source pre", strings.Split(beforeEdit, "\n")[2])
	b.sees(".node", "second")
}
