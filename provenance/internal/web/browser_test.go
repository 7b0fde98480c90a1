package web

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// patience is only against a hang.
const patience = 90 * time.Second

// A tab is a page in headless Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	testkit.Must(b, chromedp.Do(ctx, steps...))
}

// open loads a page, and has any uncaught error on it fail the test.
func (b tab) open(url string) {
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
	ctx, cancel := context.WithCancel(b.ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				b.Errorf("the console says: %s", message.Text)
			}
		}
	}()
	b.Cleanup(func() {
		cancel()
		<-done
		b.do(chromedp.Navigate("about:blank"))
	})
}

// until waits for a condition in JavaScript, once the page has stopped drawing.
func (b tab) until(condition string) {
	b.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`!document.querySelector("[aria-busy]") && Boolean(`+condition+`)`)); holds {
			return
		}
	}
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.hash + "\n" + document.body.innerText`))
	b.Fatalf("never true: %s\nThe page reads:\n%s", condition, text)
}

func element(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q))`, selector, text)
}

func (b tab) sees(selector, text string) {
	b.Helper()
	b.until(element(selector, text))
}

// click presses the mouse on the first element that has a text.
func (b tab) click(selector, text string) {
	b.Helper()
	b.sees(selector, text)
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](`((e) => {
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+element(selector, text)+`)`))
	testkit.Must(b, err)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b tab) press(keys string) { b.do(chromedp.KeyEvent(keys)) }

func TestInABrowser(t *testing.T) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WindowSize(1440, 900), chromedp.WSURLReadTimeout(patience))
	allocator, release := chromedp.NewExecAllocator(t.Context(), options...)
	defer release()
	ctx, closeBrowser := chromedp.NewContext(allocator)
	defer closeBrowser()
	testkit.Must(t, chromedp.Do(ctx))
	t.Run("from the result to a fix-up", func(t *testing.T) { fromResultToFixUp(tab{t, ctx}) })
	t.Run("live", func(t *testing.T) { watchLive(tab{t, ctx}) })
	t.Run("keyboard", func(t *testing.T) { useKeyboard(tab{t, ctx}) })
	t.Run("markup", func(t *testing.T) { showMarkupAsText(tab{t, ctx}) })
	t.Run("token", func(t *testing.T) { giveToken(tab{t, ctx}) })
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
	b.sees(".antenna", "S1")
	b.sees(".notes", "lent_is_absent")
}

func showMarkupAsText(b tab) {
	const markup = `<script>window.ran=1</script><img src=x onerror=window.ran=1>`
	diagram := "# " + markup + "\nperiod 1\nstream s(t time, tag string key, place string key, v int) from \"in.csv\"\noutput s"
	b.open(finished(b.T, scratch(b.T, diagram, "t,tag,place,v\n1,"+markup+",<b>,1\n1,other,<b>,2\n"), "").url)
	b.click("#tuples td", markup)
	b.sees("#lineage .subject", markup)
	for i, holder := range []string{"pre", "#places", ".readout"} {
		b.press(strconv.Itoa(i + 1))
		b.sees(holder, markup)
		b.until(`!window.ran && !document.querySelector(".stage :is(script, img)")`)
	}
}

func giveToken(b tab) {
	url := finished(b.T, figure2, "sésame").url
	b.open(url + "#token=wrong")
	b.sees("form", "That token was refused")
	b.until(`!location.hash.includes("wrong")`)
	b.press("sésame" + kb.Enter)
	b.sees("#tuples", "0.2644")
}
