//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// whileServing runs a command until a route's answer holds a text, and then stops
// it with Ctrl-C. It must succeed and leave no files. It returns what it printed.
func whileServing(t *testing.T, route, want string, args ...string) string {
	const token = "a-token-of-my-own"
	address, temporary := testkit.FreeAddress(t), t.TempDir()
	var stdout, stderr bytes.Buffer
	process := surmise(t, "../../examples/library", append(args, "--ui", address)...)
	process.Env = append(os.Environ(), "TMPDIR="+temporary, "SURMISE_UI_TOKEN="+token)
	process.Stdout, process.Stderr = &stdout, &stderr
	testkit.Must(t, process.Start())
	testkit.Eventually(t, want, func() bool {
		response, err := http.Get("http://anyone:" + token + "@" + address + route)
		if err != nil {
			return false
		}
		body, err := io.ReadAll(response.Body)
		testkit.Must(t, response.Body.Close())
		return err == nil && bytes.Contains(body, []byte(want))
	})
	testkit.Must(t, process.Process.Signal(os.Interrupt))
	if err := process.Wait(); err != nil || strings.Contains(stderr.String(), token) {
		t.Errorf("%v: %v\n%s", args, err, &stderr)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%v left %v", args, left)
	}
	return stdout.String()
}

func TestThePageOutlastsAFileAndChangesNoOutput(t *testing.T) {
	t.Parallel()
	want, err := surmise(t, "../../examples/library", "run", "misshelved.qd").Output()
	testkit.Must(t, err)
	if got := whileServing(t, "/api/run", `"state":"finished"`, "run", "misshelved.qd"); got != string(want) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTheTemporaryStoreOfAPipeReadByArrivalDropsOldPeriods(t *testing.T) {
	t.Parallel()
	s := newSite(t, `period 1ms by arrival stream reads(t time, tag string) from "-" output reads to "out.csv"`)
	address := testkit.FreeAddress(t)
	process := surmise(t, s.dir, "run", "d.qd", "--follow", "--ui", address)
	pipe, err := process.StdinPipe()
	testkit.Must(t, errors.Join(err, process.Start()))
	testkit.Eventually(t, "periods to expire", func() bool {
		_, err := io.WriteString(pipe, `{"tag": "a"}`+"\n")
		testkit.Must(t, err)
		response, err := http.Get("http://" + address + "/api/run")
		if err != nil {
			return false
		}
		var run struct{ Expired bool }
		testkit.Must(t, errors.Join(json.NewDecoder(response.Body).Decode(&run), response.Body.Close()))
		return run.Expired
	})
	testkit.Must(t, errors.Join(pipe.Close(), process.Process.Signal(os.Interrupt), process.Wait()))
}

func TestAStoredRunOpens(t *testing.T) {
	t.Parallel()
	store := t.TempDir()
	succeed(t, surmise(t, "../../examples/library", "run", "misshelved.qd", "--store", store))
	whileServing(t, "/api/why?id=result:5:0", "b34", "ui", "--store", store)
}

func TestTheDemoRaisesAlerts(t *testing.T) {
	t.Parallel()
	if got := whileServing(t, "/api/results?relation=alerts", `"id":"alerts:`, "demo"); !strings.HasPrefix(got, "t,bid,found_on,belongs_on,p\n2") {
		t.Errorf("it printed %s", got)
	}
}
