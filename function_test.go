package surmise

import (
	"slices"
	"strings"
	"testing"
)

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
