package pipeline

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/runtime"
)

func TestAQuietSourceClosesTheLastWindowEvenIfAFilterDropsAll(t *testing.T) {
	t.Parallel()
	url := "http://" + testkit.FreeAddress(t)
	r := start(t, t.TempDir(), `period 100ms
		stream reads(t time, tag string) from "`+url+`" with (idle: 100ms)
		none = Filter(reads, tag = "other")
		n = Aggregate(none, window: 500ms, n: count())
		output n`)
	r.awaitConnection()
	post(t, url, `{"t": "1972-01-01T00:00:00Z", "tag": "a"}`)
	r.awaitOutput("1972-01-01T00:00:00Z,1972-01-01T00:00:00.5Z,0,1\n")
	r.end(intake.Drain)
}

func TestLateWildAndMalformedReadingsAreCollected(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	url := "http://" + testkit.FreeAddress(t)
	text := strings.Replace(counting(url, ""), "period 1", "period 1m", 1)
	r := start(t, dir, text, func(c *Config) { c.Rejects = filepath.Join(dir, "rejects.jsonl") })
	r.awaitConnection()
	for _, at := range []string{"2020-01-01 10:00:00", "2199-01-01 00:00:00", "2020-01-01 10:00:30", "2020-01-01 10:01:00"} {
		post(t, url, `{"t": "`+at+`", "tag": "a"}`)
	}
	r.awaitOutput("10:00:00Z,2,1\n")
	post(t, url, `{"t": "2020-01-01 10:00:59", "tag": "a"}`)
	if status := post(t, url, `{"t": "soon", "tag": "a"}`); status != http.StatusBadRequest {
		t.Errorf("a malformed post got the status %d", status)
	}
	wantText(t, r.end(intake.Drain), "t,n,p\n2020-01-01T10:00:00Z,2,1\n2020-01-01T10:01:00Z,1,1\n")
	rejects, err := os.ReadFile(filepath.Join(dir, "rejects.jsonl"))
	testkit.Must(t, err)
	for _, reason := range []string{"in the future", "is late", `"soon"`} {
		if !strings.Contains(string(rejects), reason) {
			t.Errorf("the rejects lack %q:\n%s", reason, rejects)
		}
	}
	if counts := r.tally.Counts(); counts.Total(runtime.Late, "reads").Count != 1 || counts.Total(runtime.Rejected, "reads").Count != 2 {
		t.Errorf("the totals are %v", counts.Totals)
	}
}

func TestReadersWithWrongClocksDoNotMoveAStoredRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	url := "http://" + testkit.FreeAddress(t)
	text := strings.Replace(counting(url, ""), "period 1", "period 1s lateness 1m", 1)
	now := time.Now()
	r := start(t, dir, text, stored(dir))
	r.awaitConnection()
	post(t, url, "t,tag\n1972-01-01T00:00:00Z,a\n"+now.Add(30*time.Minute).Format(time.RFC3339)+",a\n"+now.Format(time.RFC3339)+",a\n")
	wantText(t, r.end(intake.Drain), "t,n,p\n"+now.UTC().Format(time.RFC3339)+",1,1\n")
	r = start(t, dir, text, stored(dir))
	r.awaitConnection()
	post(t, url, "t,tag\n"+now.Add(time.Second).Format(time.RFC3339)+",a\n")
	if r.end(intake.Pause); r.tally.Counts().Total(runtime.Late, "reads").Count > 0 {
		t.Errorf("a current reading was late:\n%s", &r.stderr)
	}
}

func TestPostsAreGuarded(t *testing.T) {
	t.Parallel()
	const reading = `{"t": 1, "tag": "a"}`
	url := "http://" + testkit.FreeAddress(t) + "/reads"
	r := start(t, t.TempDir(), counting(url, `, token: "`+testkit.Password+`"`))
	r.awaitConnection()
	bearer := []string{"Authorization", "Bearer " + testkit.Password}
	open := "http://" + testkit.FreeAddress(t)
	start(t, t.TempDir(), counting(open, "")).awaitConnection()
	for i, c := range []struct{ got, want int }{
		{post(t, url, reading), http.StatusUnauthorized},
		{post(t, url, reading, "Authorization", "Bearer wrong"), http.StatusUnauthorized},
		{post(t, url+"/other", reading, bearer...), http.StatusNotFound},
		{post(t, url, reading+strings.Repeat(" ", 32<<20), bearer...), http.StatusRequestEntityTooLarge},
		{post(t, url, reading, bearer...), http.StatusOK},
		{post(t, open, reading, "Origin", "https://page.example"), http.StatusForbidden},
	} {
		if c.got != c.want {
			t.Errorf("post %d got the status %d, want %d", i, c.got, c.want)
		}
	}
	wantText(t, r.end(intake.Drain), "t,n,p\n1,1,1\n")
	start(t, t.TempDir(), counting("http://0.0.0.0:0", "")).wantFailure("needs a token")
}

func TestAcknowledgedReadingsOutliveAnAbruptEnd(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	url := "http://" + testkit.FreeAddress(t)
	r := start(t, dir, counting(url, ""), stored(dir))
	r.awaitConnection()
	post(t, url, "t,tag\n1,a\n2,a\n2,b\n")
	r.awaitOutput("1,1,1\n")
	r.cancel()
	if <-r.done; !errors.Is(r.err, context.Canceled) {
		t.Fatalf("cancelling gave the error %v", r.err)
	}
	r = start(t, dir, counting(url, ""), stored(dir))
	r.awaitConnection()
	post(t, url, "t,tag\n2,c\n")
	if output := r.end(intake.Drain); !strings.HasSuffix(output, "\n2,3,1\n") {
		t.Errorf("the resumed run printed\n%s", output)
	}
}

func TestAFileIsFollowedThroughHalfRowsRestartsAndRotation(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	appendTo(t, dir, "log-1.csv", "tag,t\na,1\n\"two\nlines\",1\nb,2\nc,")
	r := start(t, dir, counting("log-*.csv", ""), following, stored(dir))
	r.awaitOutput("1,2,1\n")
	wantText(t, r.end(intake.Pause), "t,n,p\n1,2,1\n")

	appendTo(t, dir, "log-1.csv", "2\na,3\n")
	r = start(t, dir, counting("log-*.csv", ""), following, stored(dir))
	r.awaitOutput("2,2,1\n")
	testkit.Must(t, os.Rename(filepath.Join(dir, "log-1.csv"), filepath.Join(dir, "old.csv")))
	appendTo(t, dir, "log-1.csv", "t,tag\n3,b\n4,a\n")
	r.awaitOutput("3,2,1\n")
	appendTo(t, dir, "log-2.csv", "t,tag\n5,a\n")
	r.awaitOutput("4,1,1\n")
	wantText(t, r.end(intake.Drain), "t,n,p\n2,2,1\n3,2,1\n4,1,1\n5,1,1\n")
}

func TestAnOldLogOnStandardInputClosesItsWindows(t *testing.T) {
	t.Parallel()
	in, out, err := os.Pipe()
	testkit.Must(t, err)
	r := start(t, t.TempDir(), counting("-", ""), following, func(c *Config) { c.Stdin = in })
	fmt.Fprint(out, "t,tag\r\n1,a\r\n1,b\r\n2,a\r\n")
	r.awaitOutput("1,2,1\n")
	fmt.Fprint(out, "4,a")
	testkit.Must(t, out.Close())
	wantText(t, r.output(), "t,n,p\n1,2,1\n2,1,1\n3,0,1\n4,1,1\n")
}

func TestByArrivalIgnoresTheReadingsOwnTimes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	began := time.Now()
	appendTo(t, dir, "r.csv", "t,tag\n1972-01-01 00:00:00,a\n2020-01-01 00:00:00,b\n")
	output := start(t, dir, strings.Replace(counting("r.csv", ""), "period 1", "period 1s by arrival", 1)).output()
	text, rest, _ := strings.Cut(strings.TrimPrefix(output, "t,n,p\n"), ",")
	if at, err := time.Parse(time.RFC3339, text); err != nil || at.Unix() < began.Unix() || rest != "2,1\n" {
		t.Errorf("the run printed\n%s", output)
	}
}
