package cli

import (
	"testing"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/pipeline"
	"github.com/surmise-spe/surmise/internal/testkit"
)

func TestOnlyALiveRunsTemporaryStoreGetsRetention(t *testing.T) {
	for _, c := range []struct{ period, location, asked, want string }{
		{"1", "-", "", ""},
		{"24s by arrival", "-", "", "1d"},
		{"24s by arrival", "-", "2h", "2h"},
		{"2", "mqtt://localhost/reads", "", "7200"},
	} {
		text := "period " + c.period + ` stream s(t time, tag string) from "` + c.location + `" output s`
		diagram, err := diagrams.Compile("d.qd", []byte(text), diagrams.Extensions{})
		testkit.Must(t, err)
		if got := temporaryRetention(pipeline.Config{Diagram: diagram, Inputs: diagram.Inputs, Retain: c.asked}); got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}
