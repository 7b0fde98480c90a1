package wording

import (
	"slices"
	"strings"
	"testing"
)

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Count(0, "row"), "0 rows"},
		{Count(1, "row"), "1 row"},
		{Count(1200, "row"), "1,200 rows"},
		{List(nil, "or"), ""},
		{List([]string{"a"}, "or"), "a"},
		{List([]string{"a", "b", "c"}, "or"), "a, b or c"},
		{List(slices.Repeat([]string{"a"}, 17), "or"), strings.Repeat("a, ", 16) + "..."},
		{Printable(`Zoë's "C:\books"`), `Zoë's "C:\books"`},
		{Printable("\x1b[2J\n"), `\x1b[2J\n`},
		{Printable("a\u202eb\u2028"), `a\u202eb\u2028`},
		{Printable("\x9b2J"), "\ufffd2J"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestIsFormula(t *testing.T) {
	for want, cells := range map[bool][]string{true: {"=1", " @a", "\tx", "＋1"}, false: {"", "a=1"}} {
		for _, cell := range cells {
			if got := IsFormula([]byte(cell)); got != want {
				t.Errorf("IsFormula(%q) = %v", cell, got)
			}
		}
	}
}
