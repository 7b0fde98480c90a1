package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// externalRun stores a run of some files, one of them query.qd.
type externalRun struct {
	t     *testing.T
	store string
}

func invokeForInference(args ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	status = Main(args, strings.NewReader(""), &out, &errs)
	return out.String(), errs.String(), status
}

func runExternal(t *testing.T, files map[string]string, flags ...string) externalRun {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r := externalRun{t, filepath.Join(dir, "store")}
	r.ask("run", append(flags, filepath.Join(dir, "query.qd"))...)
	return r
}

func (r externalRun) ask(command string, args ...string) string {
	r.t.Helper()
	stdout, stderr, status := invokeForInference(append([]string{command, "--store", r.store}, args...)...)
	if status != 0 {
		r.t.Fatalf("%s %v: %s", command, args, stderr)
	}
	return stdout + stderr
}

// reached returns column n of the tuples of some nodes in the lineage of a tuple.
func (r externalRun) reached(command, node string, n int, nodes ...string) []int {
	r.t.Helper()
	var numbers []int
	for line := range strings.Lines(r.ask(command, "--format", "jsonl", node, "--where", fmt.Sprint("n=", n))) {
		var found struct {
			Node string
			N    int
		}
		if err := json.Unmarshal([]byte(line), &found); err != nil {
			r.t.Fatal(line, err)
		}
		if slices.Contains(nodes, found.Node) {
			numbers = append(numbers, found.N)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Two simulated programs note the readings behind each output. Inference from
// their logs must find the same, backwards and forwards.
func TestLineageCrossesAChainOfExternalSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	files := map[string]string{"a.csv": "t,n\n", "b.csv": "t,n\n", "means.csv": "t,n\n", "pairs.csv": "t,n\n", "query.qd": `period 10s
		stream a(t time, n int) from "a.csv"
		stream b(t time, n int) from "b.csv"
		stream means(t time, n int) from "means.csv"
		stream pairs(t time, n int) from "pairs.csv"
		external means from a, b with (window: 80s, trigger: 50s, delay: "poisson:2:3")
		external pairs from means with (window: 2 rows)
		result = Filter(pairs, n >= 0)
		output result`}
	write := func(file string, period, n int) {
		at := time.Unix(1_800_000_000+10*int64(period), random.Int64N(int64(10*time.Second)))
		files[file] += fmt.Sprintf("%s,%d\n", at.UTC().Format(time.RFC3339Nano), n)
	}
	var periods []int
	for period := 0; period < 200; period += random.IntN(3) {
		write([]string{"a.csv", "b.csv"}[random.IntN(2)], period, len(periods))
		periods = append(periods, period)
	}
	readings := make([][]int, 20)
	results := make([][]int, len(periods))
	for k := range 40 {
		trigger := 5*k + 3
		written := trigger + 1 + random.IntN(3)
		if write("means.csv", written, k); k%2 == 1 {
			write("pairs.csv", written+1, k/2)
		}
		for n, period := range periods {
			if trigger-8 <= period && period < trigger && !slices.Contains(readings[k/2], n) {
				readings[k/2] = append(readings[k/2], n)
				results[n] = append(results[n], k/2)
			}
		}
	}

	r := runExternal(t, files)
	for k, want := range readings {
		if got := r.reached("why", "result", k, "a", "b"); !slices.Equal(got, want) {
			t.Errorf("result %d came from %v, want %v", k, got, want)
		}
	}
	for n := 0; n < len(periods); n += 9 {
		source := "b"
		if strings.Contains(files["a.csv"], fmt.Sprintf(",%d\n", n)) {
			source = "a"
		}
		if got := r.reached("impact", source, n, "result"); !slices.Equal(got, results[n]) {
			t.Errorf("reading %d touched %v, want %v", n, got, results[n])
		}
	}
	if text := r.ask("why", "result", "--where", "n=7"); !strings.Contains(text, "with every step behind it: 100% sure") {
		t.Error(text)
	}
}

func TestExternalAnswersSayHowSureTheyAre(t *testing.T) {
	for _, test := range []struct {
		options, in, out string
		want             []int
		says             string
	}{
		{`window: 5, method: "basic", delay: "1"`, "5,1\n7,2\n10,3", "11,1,", []int{2, 3}, "inferred (basic): 0% sure"},
		{`window: 5, method: "probabilistic", sampling: "2", delay: "1:3,2:1"`, "4,1\n7,2\n10,3", "11,1,", []int{2}, "75% sure"},
		{`window: 5, method: "adaptive"`, "4,1\n7,2\n10,3", "6,0,\n11,1,", []int{2}, "if the step fires at multiples"},
		{`window: 2, delay: "1"`, "1,1", "9,1,", nil, "to have no inputs"},
		{`ratio: "1:1"`, "1,1\n2,2", "5,0,\n6,1,", []int{2}, "100% sure"},
		{`ratio: "1:1"`, "1,1\n1,2", "5,0,\n6,1,", []int{2}, "unsure, because it rests on the order"},
		{`method: "explicit", edges: "used", id: "n"`, "1,1\n2,2\n3,3", "5,1,3 1", []int{1, 3}, "as the program recorded: 100%"},
		{`method: "explicit", edges: "used", id: "n"`, "1,1\n7,3", "5,1,1;3", []int{1}, `it lists "3", which no earlier input has`},
	} {
		r := runExternal(t, map[string]string{"a.csv": "t,n\n" + test.in, "b.csv": "t,n,used\n" + test.out, "query.qd": `period 1
			stream a(t time, n int) from "a.csv"
			stream b(t time, n int, used string) from "b.csv"
			external b from a with (` + test.options + ")"})
		got := r.reached("why", "b", 1, "a")
		text := r.ask("why", "b", "--where", "n=1")
		if !slices.Equal(got, test.want) || !strings.Contains(text, test.says) {
			t.Errorf("%s: got %v, want %v and %q in:\n%s", test.options, got, test.want, test.says, text)
		}
		for _, n := range test.want {
			if !slices.Contains(r.reached("impact", "a", n, "b"), 1) {
				t.Errorf("%s: input %d does not lead to the output", test.options, n)
			}
		}
	}
}

func TestEstimateGivesThePapersWorkedExample(t *testing.T) {
	stdout, stderr, _ := invokeForInference(strings.Fields(
		"estimate --window 5 --trigger 5 --sampling 1:0.37,2:0.39,3:0.24 --delay 1:0.68,2:0.32 --format json")...)
	var got struct {
		Alpha, Beta map[int]float64
		Offset      int
		Complete    float64
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		t.Fatal(err, stderr)
	}
	if got.Offset != 1 || math.Abs(got.Alpha[0]-0.535)+math.Abs(got.Beta[3]-0.128)+math.Abs(got.Complete-0.83) > 0.003 {
		t.Error(stdout)
	}
}

func TestEstimateNamesTheFlagAtFault(t *testing.T) {
	for args, want := range map[string]string{
		"--window 0 --sampling 1 --delay 1":               "--window must be from 1",
		"--window 5 --sampling 0 --delay 1":               "--sampling: some gap",
		"--window 5 --sampling 1 --delay poisson:2":       "--delay: \"poisson:2\" is not a distribution",
		"--window 5 --trigger 5,5 --sampling 1 --delay 1": "once for each --window",
	} {
		if _, stderr, status := invokeForInference(strings.Fields("estimate " + args)...); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d: %s", args, status, stderr)
		}
	}
}

func TestRetentionIsNotMistakenForAnAnswer(t *testing.T) {
	var log strings.Builder
	for n := range 5000 {
		fmt.Fprintf(&log, "%d,%d\n", n, n)
	}
	r := runExternal(t, map[string]string{"log.csv": "t,n\n" + log.String(), "query.qd": `period 1
		stream a(t time, n int) from "log.csv"
		stream paired(t time, n int) from "log.csv"
		stream summed(t time, n int) from "log.csv"
		external paired from a with (ratio: "1:1")
		external summed from a with (window: 4900, trigger: 1)`}, "--retain", "10")
	for _, node := range []string{"paired", "summed"} {
		if text := r.ask("why", node+":4999:0"); !strings.Contains(text, "unsure, because retention") {
			t.Error(text)
		}
	}
}
