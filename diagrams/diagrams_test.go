package diagrams_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

func ExampleCompile() {
	_, err := diagrams.Compile("busy.qd", []byte(`period 5s
stream reads(t time, tag string) from "reads.csv"
busy = CountDistinct(reads, tga)`), diagrams.Extensions{})
	fmt.Println(err)
	// Output:
	// busy.qd:3:29: there is no column tga in reads; did you mean tag?
	//     busy = CountDistinct(reads, tga)
	//                                 ^^^
}

func compile(t *testing.T, text string) *diagrams.Diagram {
	t.Helper()
	d, err := diagrams.Compile("site/q.qd", []byte(text), diagrams.Extensions{})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestEveryWayOfSavingGivesOneText(t *testing.T) {
	const text = "period 1\nstream café(t time) # naïve\noutput café\n"
	for name, e := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "UTF-8 with a mark": unicode.UTF8BOM, "Windows-1252": charmap.Windows1252,
		"UTF-16LE":             unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE":             unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16LE with a mark": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE with a mark": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			saved, err := e.NewEncoder().String(strings.ReplaceAll(text, "\n", ending))
			if err != nil {
				t.Fatal(err)
			}
			if got := compile(t, saved).Text; got != text {
				t.Errorf("%s with %q: got %q", name, ending, got)
			}
		}
	}
}

func TestDeclarationsReachTheirEndpoints(t *testing.T) {
	d := compile(t, `period 1h30m by arrival; lateness 1.5s; timezone "Europe/Warsaw"; start "1970-01-01 04:00"; partition by TAG
		stream s(q prob max, tag string key as 6 + "Tag" + @File[-2], t time as "Date", rssi int mean with (scale: 0.01))
			from "C:\temp\reads.csv" exclusive [tag] with (separator: "\t", Header: false)
		output s to 'it''s.csv'`)
	want := endpoint.Source{
		Name: "s", Location: `C:\temp\reads.csv`, Base: "site", ByArrival: true,
		Fields: []endpoint.Field{
			{Name: "t", Type: tuple.Timestamp, From: []endpoint.Selector{{Part: endpoint.FromArrival}}},
			{Name: "tag", Type: tuple.String, From: []endpoint.Selector{{Position: 6}, {Name: "Tag"}, {Part: endpoint.FromFile, Level: -2}}},
			{Name: "rssi", Type: tuple.Float, Options: endpoint.Options{"scale": {Kind: endpoint.Number, Number: 0.01}}},
			{Name: "q", Type: tuple.Float, Prob: true},
		},
		Options: endpoint.Options{"separator": {Text: "\t"}, "header": {Kind: endpoint.Bool}},
	}
	if diff := cmp.Diff(want, d.Inputs[0].Source); diff != "" {
		t.Error(diff)
	}
	merge := runtime.Merge{Folds: []runtime.Fold{runtime.FoldLast, runtime.FoldLast, runtime.FoldMean, runtime.FoldMax}, Exclusive: []int{1}}
	if diff := cmp.Diff(runtime.Plan(merge), d.Graph.Clean[0].Plan); diff != "" {
		t.Error(diff)
	}
	got := fmt.Sprint(time.Duration(d.Graph.Clock.Length), d.ByArrival, d.Lateness, d.Graph.Start, " ", d.Partition, " ", d.Outputs[0].Sink.Location)
	if want := "1h30m0s true 1.5s 2 TAG it's.csv"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPrecedence(t *testing.T) {
	for written, meant := range map[string]string{
		"not x = 7 or b and !b":             "(not (x = 7)) or (b and (not b))",
		"x - 1 - 2 * -x % 3 > 0":            "((x - 1) - ((2 * (-x)) % 3)) > 0",
		"x not between 1 and 2 and b":       "(not (x >= 1 and x <= 2)) and b",
		"b || x == 1 && x <> 2":             "b or (x = 1 and x != 2)",
		"b ? x < 1 : x < 2 ? b : x is null": "if(b, x < 1, if(x < 2, b, x is null))",
	} {
		nodes := compile(t, fmt.Sprintf("period 1; stream s(t time, x int, b bool); l = Filter(s, %s); r = Filter(s, %s)", written, meant)).Graph.Query
		if got, want := shape(nodes[0].Plan.(operators.Filter).Condition), shape(nodes[1].Plan.(operators.Filter).Condition); got != want {
			t.Errorf("%s is %s, want %s", written, got, want)
		}
	}
}

func shape(e *scalar.Expr) string {
	text := fmt.Sprintf("(%d %s %d", e.Op, e.Text, e.Value)
	for _, arg := range e.Args {
		text += shape(arg)
	}
	return text + ")"
}

func TestTextHidesPasswords(t *testing.T) {
	d := compile(t, `period 1; stream s(t time) from "mqtt://me:hunter2@broker/reads"; output s to "mqtt://me:${PASS}@broker/out"`)
	if strings.Contains(d.Text+d.Warnings.Error(), "hunter2") || !strings.Contains(d.Text, "${PASS}") {
		t.Errorf("got %s\n%s", d.Text, d.Warnings)
	}
	if !strings.Contains(d.Inputs[0].Source.Location, "hunter2") {
		t.Error("the source needs its password")
	}
}

func TestLimits(t *testing.T) {
	repeat := func(n int, format string) string {
		var out strings.Builder
		for i := range n {
			fmt.Fprintf(&out, format, i, i+1)
		}
		return out.String()
	}
	for want, text := range map[string]string{
		"at most 256 KiB":         strings.Repeat("#", diagrams.MaxSize),
		"nest at most 64 deep":    "a = Filter(s, " + strings.Repeat("(", 65),
		"at most 1000 operations": "a = Filter(s, true" + strings.Repeat(" or true", 1000) + ")",
		"is too complex":          "a = Filter(s, " + strings.Repeat("(", 60) + "true" + strings.Repeat(" between true and true)", 60) + ")",
		"at most 128 characters":  strings.Repeat("a", 129) + " = s",
		"at most 2000 streams":    repeat(2000, "n%d = n%d\n"),
		"at most 1000 columns":    "stream n0(t time, x int)\n" + repeat(12, "n%[2]d = Join(n%[1]d, n%[1]d)\n"),
		"at most 32 relations":    "clean { constraint c: FORALL " + repeat(33, "s a%d_%d, ") + "s CHECK COUNT(SELECT * FROM s) < 1 }",
		"only 50 faults":          strings.Repeat("output nothing\n", 60),
	} {
		_, err := diagrams.Compile("q.qd", []byte("period 1\nstream s(t time)\n"+text), diagrams.Extensions{})
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 10_000 {
			t.Errorf("want %q, got %.300v", want, err)
		}
	}
}

func TestCustomOperator(t *testing.T) {
	var got []diagrams.Argument
	extensions := diagrams.Extensions{Operators: map[string]diagrams.Operator{
		"Sample": func(in []runtime.Relation, arguments []diagrams.Argument) (runtime.Plan, tuple.Schema, error) {
			if got = arguments; len(in) != 1 {
				return nil, nil, errors.New("it takes one input")
			}
			return operators.Filter{Condition: scalar.NewBool(true)}, in[0].Schema, nil
		},
	}}
	const header = "period 1\nstream s(t time, x int)\n"
	if _, err := diagrams.Compile("q.qd", []byte(header+`a = sample(s, Rate: -2, by: [x, "y"])`), extensions); err != nil {
		t.Fatal(err)
	}
	want := []diagrams.Argument{
		{Name: "rate", Values: []diagrams.Literal{{Type: tuple.Int, Value: -2, Text: "-2"}}},
		{Name: "by", IsList: true, Values: []diagrams.Literal{{Type: tuple.String, Text: "x"}, {Type: tuple.String, Text: "y"}}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if _, err := diagrams.Compile("q.qd", []byte(header+"a = Sample(s, s)"), extensions); !strings.HasPrefix(fmt.Sprint(err), "q.qd:3:5: Sample: it takes one input") {
		t.Errorf("got %v", err)
	}
	extensions.Operators["filter"] = extensions.Operators["Sample"]
	if _, err := diagrams.Compile("q.qd", []byte(header), extensions); !strings.Contains(fmt.Sprint(err), "the name is taken") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkCompile(b *testing.B) {
	s := scripts(b, "compile-clean")[0]
	text := s.diagram(s.Files[0])
	for b.Loop() {
		if _, err := diagrams.Compile("q.qd", text, diagrams.Extensions{}); err != nil {
			b.Fatal(err)
		}
	}
}
