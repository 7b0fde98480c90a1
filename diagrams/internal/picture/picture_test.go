package picture_test

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/diagrams"
)

const hostile = `x = '</text><b>"&lt;\"]#'`

func example(t *testing.T) *diagrams.Picture {
	d, err := diagrams.Compile("q.qd", []byte(`period 1
		stream s(t time, x string key, y string key) from "mqtt://me:hunter2@broker/reads"
		stream means(t time)
		clean { track s by x at y }
		external means from s with (window: 5)
		a = Filter(s, `+hostile+`)
		b = Union(a, a, Raw(s))
		output b`), diagrams.Extensions{})
	if err != nil {
		t.Fatal(err)
	}
	return diagrams.Draw(d)
}

func TestArrowsFollowTheData(t *testing.T) {
	p := example(t)
	var got []string
	for _, e := range p.Edges {
		from, to := p.Nodes[e.From], p.Nodes[e.To]
		got = append(got, string(from.Kind)+" "+from.Title+" > "+to.Title)
	}
	want := []string{
		"stream s > clean", "stream s > external step", "external external step > means",
		"clean clean > s", "clean s > a", "stream s > b", "operator a > b", "operator b > output",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTextStaysText(t *testing.T) {
	p := example(t)
	var svg struct {
		Lines []string `xml:"g>text"`
	}
	if err := xml.Unmarshal([]byte(p.SVG()), &svg); err != nil || !slices.Contains(svg.Lines, hostile) {
		t.Errorf("the SVG has %q, and %v", svg.Lines, err)
	}
	for text, want := range map[string]string{
		p.DOT():     `label="a\nFilter\nx = '</text><b>\"&amp;lt;\\\"]#'"`,
		p.Mermaid(): `("a<br>Filter<br>x = #39;#60;/text#62;#60;b#62;#34;#38;lt#59;#92;#34;#93;#35;#39;")`,
		p.SVG():     `data-relation="Raw(s)"`,
	} {
		if !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("want %s and no password in\n%s", want, text)
		}
	}
}
