package follow

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
)

// aWhile lets a follower see a passing state. No test fails if it does not.
func aWhile() { time.Sleep(3 * pollInterval) }

// Each way begins when in.csv has the rows before n, and adds those up to n+20.
var ways = map[string]func(r *rig, n int){
	"renamed": func(r *rig, n int) {
		r.add("in.csv", rows(n, n+10))
		r.rename("in.csv", "in.csv.1")
		r.write("in.csv", header+rows(n+10, n+20))
	},
	"renamed under a writer that is slow to notice": func(r *rig, n int) {
		r.rename("in.csv", "in.csv.1")
		r.write("in.csv", "")
		aWhile()
		r.add("in.csv.1", rows(n, n+10))
		r.add("in.csv", rows(n+10, n+20))
	},
	"renamed and compressed": func(r *rig, n int) {
		r.add("in.csv", rows(n, n+10))
		r.rename("in.csv", "in.csv-20260314")
		r.compress("in.csv-20260314")
		r.write("in.csv", header+rows(n+10, n+20))
	},
	"renamed twice": func(r *rig, n int) {
		r.add("in.csv", rows(n, n+5))
		r.rename("in.csv", "in.csv.1")
		aWhile()
		r.write("in.csv", header+rows(n+5, n+10))
		r.shift()
		r.rename("in.csv", "in.csv.1")
		r.write("in.csv", header+rows(n+10, n+20))
	},
	"renamed with no last line break": func(r *rig, n int) {
		r.add("in.csv", strings.TrimSpace(rows(n, n+10)))
		r.rename("in.csv", "in.2026-03-14.csv")
		r.write("in.csv", header+rows(n+10, n+20))
	},
	"copied and truncated": func(r *rig, n int) {
		r.add("in.csv", rows(n, n+10))
		r.write("in.csv.1", r.read("in.csv"))
		aWhile()
		r.write("in.csv", rows(n+10, n+20))
	},
	"copied and truncated under a writer that keeps its offset": func(r *rig, n int) {
		writer := r.open("in.csv", 0)
		_, err := writer.Seek(0, io.SeekEnd)
		testkit.Must(r.t, err)
		r.put(writer, rows(n, n+10))
		r.write("in.csv.1", r.read("in.csv"))
		r.write("in.csv", "")
		r.put(writer, rows(n+10, n+20))
	},
	"truncated": func(r *rig, n int) {
		r.write("in.csv", "")
		aWhile()
		r.add("in.csv", rows(n, n+20))
	},
	"deleted and made again with other columns": func(r *rig, n int) {
		r.remove("in.csv")
		aWhile()
		r.write("in.csv", "Exported at noon\ntag,n\n")
		for i := n; i < n+20; i++ {
			r.add("in.csv", fmt.Sprintf("tag%d,%d\n", i, i))
		}
	},
	"written again with more rows": func(r *rig, n int) {
		r.write("in.csv", header+rows(0, n/2))
		aWhile()
		r.add("in.csv", rows(n/2, n+20))
	},
	"written again beside a backup": func(r *rig, n int) {
		r.rename("in.csv", "in.csv.bak")
		r.write("in.csv", header+rows(0, n/2))
		aWhile()
		r.add("in.csv", rows(n/2, n+20))
	},
	"replaced by a longer copy": func(r *rig, n int) {
		r.write(".upload", header+rows(0, n+20))
		r.rename(".upload", "in.csv")
	},
	"cut down to its last rows": func(r *rig, n int) {
		r.write(".upload", header+rows(n-5, n+20))
		r.rename(".upload", "in.csv")
	},
	"cut down in place": func(r *rig, n int) {
		r.write("in.csv", rows(n-5, n+20))
	},
}

func TestNoWayOfRotatingLosesOrRepeatsARow(t *testing.T) {
	for name, rotate := range ways {
		for _, pattern := range []string{"in.csv", "in*"} {
			for _, n := range []int{10, 30_000} {
				for _, stopped := range []bool{false, true} {
					t.Run(fmt.Sprintf("%s, %s, %d rows, stopped %v", name, pattern, n, stopped), func(t *testing.T) {
						t.Parallel()
						r := newRig(t, pattern)
						r.write("in.csv", header+rows(0, n))
						r.start()
						r.await(n)
						if stopped {
							r.stop()
							rotate(r, n)
							r.start()
						} else {
							r.forgiveLateness()
							rotate(r, n)
						}
						r.await(n + 5)
						r.await(n + 10)
						r.want(n+20, 0)
					})
				}
			}
		}
	}
}

func TestRandomRotationsAndRestarts(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 17))
			r := newRig(t, []string{"in.csv", "in.csv*"}[seed%2])
			r.write("in.csv", header+rows(0, 1))
			r.forgiveLateness()
			r.start()
			n, running := 1, true
			for range 30 {
				time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
				next := n + 1 + random.IntN([]int{3, 3000}[random.IntN(2)])
				r.add("in.csv", rows(n, next))
				n = next
				switch way := random.IntN(6); {
				case way < 2:
					r.shift()
					r.rename("in.csv", "in.csv.1")
					r.write("in.csv", header)
					if way == 0 {
						r.compress("in.csv.1")
					}
				case way == 2:
					r.shift()
					r.write("in.csv.1", r.read("in.csv"))
					r.write("in.csv", "")
				case way == 3 && running:
					r.stop()
					running = false
				case !running:
					r.start()
					running = true
				}
			}
			if !running {
				r.start()
			}
			r.add("in.csv", rows(n, n+1))
			r.await(n + 1)
			testkit.Eventually(t, "every row", func() bool {
				r.mu.Lock()
				defer r.mu.Unlock()
				return len(r.numbers) > n
			})
			r.want(n+1, 0)
		})
	}
}

func TestAFileThatIsOverwrittenAndNoShorter(t *testing.T) {
	t.Parallel()
	r := newRig(t, "in.csv")
	r.write("in.csv", header+rows(0, 10))
	r.start()
	r.await(10)
	r.writeWith(0, "in.csv", header+rows(10, 30))
	r.await(30)
	r.writeWith(0, "in.csv", header+rows(30, 50))
	r.want(50, 0)
}

func TestFilesAreReadInOrderOfTheirTimes(t *testing.T) {
	t.Parallel()
	r := newRig(t, "*.csv*")
	r.write("in10.csv", rows(20, 30))
	r.write("in9.csv", header+strings.TrimSpace(rows(10, 20)))
	r.write("z.csv", header+rows(0, 10))
	r.compress("z.csv")
	r.start()
	r.await(30)
	r.write("01-01-2027.csv", header+rows(30, 40))
	r.await(20)
	r.want(40, 0)
}

func TestLoggersThatWriteSideBySide(t *testing.T) {
	t.Parallel()
	const end = 90_000
	r := newRig(t, "*.csv")
	texts := [3]strings.Builder{}
	for n := range end {
		texts[n%3].WriteString(rows(n, n+1))
	}
	for i := range texts {
		r.write(fmt.Sprint(i, ".csv"), header+texts[i].String())
	}
	r.start()
	r.add("0.csv", "90001,ta")
	r.add("1.csv", rows(end, end+1))
	r.await(end + 1)
	time.Sleep(lastWords + 2*pollInterval) // a half line must outlast that
	r.add("0.csv", "g90001\n")
	r.want(end+2, 0)
}

func TestAFileThatIsNotYetUnderstoodHoldsTheOthersBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, "*.csv")
	r.write("a.csv", header+rows(0, 5))
	r.write("b.csv", header+rows(5, 10))
	r.start()
	r.await(10)
	r.stop()
	r.write("b.csv", header+rows(10, 15))
	r.add("a.csv", rows(15, 20))
	r.start()
	r.await(15)
	r.want(20, 0)
}

func TestAFileThatIsRotatedJustAfterAScanHoldsTheOthersBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, "*.csv")
	r.write("a.csv", header+rows(0, 5))
	r.write("b.csv", header+rows(5, 10))
	r.start()
	r.await(10)
	r.stop()
	r.add("b.csv", rows(10, 15))
	r.rename("a.csv", "a.csv.1")
	r.write("a.csv", header+rows(15, 20))
	r.onSay = sync.OnceFunc(func() { r.rename("b.csv", "b.csv.1") })
	r.start()
	r.await(15)
	r.want(20, 0)
}

func TestALinkThatIsPointedAtEachNewFile(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"current.csv", "*.csv"} {
		r := newRig(t, pattern)
		for day := range 3 {
			r.write(fmt.Sprint(day, ".csv"), header+rows(10*day, 10*day+10))
			if err := os.Symlink(fmt.Sprint(day, ".csv"), r.path("new")); err != nil {
				t.Skip(err)
			}
			r.rename("new", "current.csv")
			if day == 0 {
				r.start()
			}
			r.await(10*day + 10)
		}
		r.want(30, 0)
	}
}

func TestBadLinesAreCountedAndKeepTheirNumbers(t *testing.T) {
	t.Parallel()
	r := newRig(t, "*.csv")
	r.write("in.csv", header+rows(0, 2)+"2,"+strings.Repeat("x", 9<<20)+"\n"+rows(2, 4))
	r.start()
	r.await(4)
	r.stop()
	r.add("in.csv", "soon,tag\n"+rows(4, 5))
	r.start()
	r.await(5)
	r.write("other.csv", "when,tag\n1,a\n")
	testkit.Eventually(t, "the other file", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.rejected) >= 4
	})
	r.add("in.csv", rows(5, 6))
	r.want(6, 4)
	for i, want := range []string{"in.csv:4: the line is over the limit of 8 MiB", `in.csv:7: column n: "soon"`, "other.csv:1:", "other.csv:2:"} {
		if got := r.rejected[i].Error(); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestALineThatATruncationCutsIsNotGuessedAt(t *testing.T) {
	t.Parallel()
	r := newRig(t, "in.csv")
	r.write("in.csv", header+rows(0, 10)+"10,tag1")
	r.start()
	r.await(10)
	r.write("in.csv.1", r.read("in.csv"))
	r.write("in.csv", "0\n"+rows(10, 20))
	testkit.Eventually(t, "both halves", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.rejected) >= 2
	})
	r.want(20, 2)
}

func TestAFileThatWasReplacedWhileStoppedDrawsAWarning(t *testing.T) {
	t.Parallel()
	r := newRig(t, "in.csv")
	r.write("in.csv", header+rows(0, 10))
	r.start()
	r.await(10)
	r.stop()
	r.write("in.csv", header+rows(10, 20))
	r.start()
	r.want(20, 0)
	if !strings.Contains(fmt.Sprint(r.said), "in.csv was replaced while the run was stopped") {
		t.Errorf("it said %q", r.said)
	}
}

func TestAPositionOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	for _, rotated := range []bool{false, true} {
		r := newRig(t, "in?.csv")
		r.write("in1.csv", header+rows(0, 10))
		delivered := header + rows(10, 20)
		r.write("in2.csv", delivered+rows(20, 30))
		r.write("in3.csv", header+rows(30, 40))
		if rotated {
			r.rename("in2.csv", "in2.csv.1")
		}
		path, err := json.Marshal(r.path("in2.csv"))
		testkit.Must(t, err)
		r.position = fmt.Appendf(nil, `{"path":%s,"offset":%d,"sum":%d}`, path, len(delivered), crc32.ChecksumIEEE([]byte(delivered)))
		for n := range 20 {
			r.numbers = append(r.numbers, n)
		}
		r.start()
		r.want(40, 0)
	}
}

func TestANewRunRefusesWhatItCannotFollow(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"": "there is no file", "when,tag\n1,a\n": `"n"`, "\xff\xfen\x00\n\x00": "only UTF-8"} {
		r := newRig(t, "in.csv")
		if text != "" {
			r.write("in.csv", text)
		}
		if err := r.listen(t.Context(), func(bool) {}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestAPipeOutlivesALongLine(t *testing.T) {
	t.Parallel()
	r := newRig(t, endpoint.Standard)
	text := header + rows(0, 5) + strings.Repeat("x", 9<<20) + "\n" + strings.TrimSpace(rows(5, 10))
	source := endpoint.Source{Fields: fields}
	receiver := endpoint.Receiver{Dictionary: tuple.NewDictionary, Deliver: r.deliver, Connected: func(bool) {}}
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	testkit.Must(t, readPipe(t.Context(), source, receiver, endpoint.Standard, open))
	r.want(10, 1)
}
