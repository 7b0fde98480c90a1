package connectors_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

func TestSniff(t *testing.T) {
	for content, want := range map[string]string{
		"Report\nWhen;Tag;n;x;ok\n14.03.2026 09:00;0012;1;2;true\n15.03.2026 09:00;0013;NA;2,5;false\n": `csv ["When"]time ["Tag"]string ["n"]int ["x"]float ["ok"]bool`,
		"1\t2023.05.24\t12:59:09.172\t9A44E61A04\n":                                                     `csv [1]int [2 3]time [4]string`,
		"// 20/10/2025\n// EPC, RSSI\n00AB;-53\n":                                                       `csv ["EPC"]string ["RSSI"]int`,
		"a,a,b\n1,2,\n": `csv [1]int [2]int ["b"]string`,
		`{"t":"2026-03-14T09:00:00Z","data":{"id":"p"}}` + "\n" + `{"data":{"rssi":-5.5}}`: `jsonl ["t"]time ["data.id"]string ["data.rssi"]float`,
		`{"v":2,"body":{"events":[{"n":1,"epcs":["p","q"],"others":[1,2]}]}}`:              `jsonlbody.events ["n"]int ["epcs"]string`,
	} {
		d, err := connectors.Sniff(endpoint.Source{Location: "-"}, connectors.ReadOptions{Stdin: strings.NewReader(content)})
		got := string(d.Format) + d.Options.Text("records", "")
		for _, c := range d.Columns {
			got += fmt.Sprintf(" %v%v", c.From, c.Type)
		}
		if got != want || err != nil {
			t.Errorf("%q:\n got %s, %v\nwant %s", content, got, err, want)
		}
	}
}
