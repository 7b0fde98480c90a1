package surmise

import (
	"slices"
	"strings"
	"testing"
)

func TestAFunctionHidesABuiltInOneThatCameLater(t *testing.T) {
	own := NewFunction("hex", func(int) (string, error) { return "mine", nil })
	diagram, err := Compile("own.qd", "period 1; stream s(t time, n int); m = Map(s, text: hex(n)); output m", own)
	must(t, err)
	var got string
	run := diagram.Start(t.Context())
	must(t, Receive(run, "m", func(m Tuple[struct{ Text string }]) { got = m.Row.Text }))
	must(t, Push(run, "s", struct{ T, N int }{0, 255}), run.Close())
	if got != "mine" {
		t.Errorf("got %q", got)
	}
}

func TestAFunctionGetsItsArgumentsInOrder(t *testing.T) {
	repeat := NewFunction2("again", func(s string, n int) (string, error) { return strings.Repeat(s, n), nil })
	choose := NewFunction3("either", func(first bool, a, b string) (string, error) {
		if first {
			return a, nil
		}
		return b, nil
	})
	diagram, err := Compile("words.qd", `
		period 1
		stream words(t time, word string, n int)
		said = Map(words, line: either(n > 1, again(word, n), "once"))
		output said`, repeat, choose)
	must(t, err)

	type word struct {
		T, N int
		Word string
	}
	var lines []string
	run := diagram.Start(t.Context())
	must(t, Receive(run, "said", func(said Tuple[struct{ Line string }]) { lines = append(lines, said.Row.Line) }))
	must(t, Push(run, "words", word{0, 3, "ho"}, word{1, 1, "hum"}), run.Close())
	if want := []string{"hohoho", "once"}; !slices.Equal(lines, want) {
		t.Errorf("got %q, want %q", lines, want)
	}
}
