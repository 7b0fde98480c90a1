package web

import (
	"fmt"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/testkit"
)

const (
	// patience is only against a hang.
	patience = 60 * time.Second

	windowWidth, windowHeight = 1366, 768
)

// A browser is one tab of a headless one.
type browser interface {
	navigate(url string) error
	// evaluate returns the value of an expression in JavaScript, which is a string or a promise of one.
	evaluate(expression string) (string, error)
	move(x, y float64) error
	click(x, y float64) error
	drag(x, y, toX, toY float64) error
	// press types text, in which the special keys are those of package kb.
	press(keys string) error
	// errors returns, and forgets, the uncaught errors and the breaches of the page's policy.
	errors() []string
}

// A tab is a browser in one test.
type tab struct {
	*testing.T
	browser browser
}

// open loads a page, and has any uncaught error on it fail the test.
func (b tab) open(url string) {
	b.Helper()
	testkit.Must(b, b.browser.navigate("about:blank"))
	testkit.Must(b, b.browser.navigate(url))
	b.Cleanup(func() {
		testkit.Must(b, b.browser.navigate("about:blank"))
		for _, text := range b.browser.errors() {
			b.Errorf("the console says: %s", text)
		}
	})
}

func (b tab) value(expression string) string {
	b.Helper()
	text, err := b.browser.evaluate(`Promise.resolve(` + expression + `).then(String)`)
	testkit.Must(b, err)
	return text
}

// eventually waits for a condition in JavaScript.
func (b tab) eventually(condition string) {
	b.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if holds, _ := b.browser.evaluate(`String(Boolean(` + condition + `))`); holds == "true" {
			return
		}
	}
	b.Fatalf("never true: %s\nThe page reads:\n%s", condition, b.value(`location.hash + "\n" + document.body.innerText`))
}

// until is eventually, once the page has stopped drawing.
func (b tab) until(condition string) {
	b.Helper()
	b.eventually(`!document.querySelector("[aria-busy]") && (` + condition + `)`)
}

func element(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q))`, selector, text)
}

func (b tab) sees(selector, text string) {
	b.Helper()
	b.until(element(selector, text))
}

func (b tab) lacks(selector, text string) {
	b.Helper()
	b.until("!" + element(selector, text))
}

// locate brings the first element that has a text into view, and returns its middle.
func (b tab) locate(selector, text string) (x, y float64) {
	b.Helper()
	b.sees(selector, text)
	return b.point(`((e) => {
		e.scrollIntoView({block: "center", inline: "center"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(` + element(selector, text) + `)`)
}

// point evaluates a pair of coordinates.
func (b tab) point(expression string) (x, y float64) {
	b.Helper()
	_, err := fmt.Sscan(b.value(expression+`.join(" ")`), &x, &y)
	testkit.Must(b, err)
	return x, y
}

// choose picks from a menu, whose list a headless browser does not draw.
func (b tab) choose(selector, option string) {
	b.Helper()
	b.sees(selector+" option", option)
	b.value(fmt.Sprintf(`Object.assign(document.querySelector(%q), {value: %q}).dispatchEvent(new Event("change"))`, selector, option))
}

func (b tab) click(selector, text string) {
	b.Helper()
	testkit.Must(b, b.browser.click(b.locate(selector, text)))
}

func (b tab) drag(x, y, toX, toY float64) {
	b.Helper()
	testkit.Must(b, b.browser.drag(x, y, toX, toY))
}

func (b tab) press(keys string) {
	b.Helper()
	testkit.Must(b, b.browser.press(keys))
}

// fill types over what a box holds.
func (b tab) fill(selector, keys string) {
	b.Helper()
	b.click(selector, "")
	b.value(`document.activeElement.select()`)
	b.press(keys)
}
