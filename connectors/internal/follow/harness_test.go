package follow

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
)

const header = "n,tag\n"

var fields = []endpoint.Field{{Name: "n", Type: tuple.Int}, {Name: "tag", Type: tuple.String}}

// rows returns the lines that are numbered from first up to end.
func rows(first, end int) string {
	var text strings.Builder
	for n := first; n < end; n++ {
		fmt.Fprintf(&text, "%d,tag%d\n", n, n)
	}
	return text.String()
}

// A rig follows files in a folder of its own, and stands in for the run and its store.
type rig struct {
	t       *testing.T
	dir     string
	pattern string
	stop    func()
	// onSay is called in the middle of a scan, if that has something to say.
	onSay func()

	mu       sync.Mutex
	numbers  []int
	rejected []endpoint.Rejection
	said     []string
	position []byte
	// closed is the time before which the run would have closed its periods, and late
	// lists the rows that came after that.
	closed    int
	late      []int
	forgiving bool
}

func newRig(t *testing.T, pattern string) *rig {
	r := &rig{t: t, dir: t.TempDir(), pattern: pattern, stop: func() {}, onSay: func() {}}
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *rig) listen(ctx context.Context, connected func(bool)) error {
	source := endpoint.Source{Name: "s", Location: r.pattern, Base: r.dir, Fields: fields}
	address, err := source.Use().Address()
	testkit.Must(r.t, err)
	say := func(message string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.said = append(r.said, message)
		r.onSay()
	}
	return Listen(ctx, address, source, endpoint.Receiver{
		Session: "stored", Position: r.position, Dictionary: tuple.NewDictionary,
		Deliver: r.deliver, Connected: connected, Say: say, Warn: say,
	})
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(r.t.Context())
	ready, isReady := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() {
		defer isReady()
		done <- r.listen(ctx, func(bool) { isReady() })
	}()
	<-ready.Done()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			r.t.Errorf("following ended with %v", err)
		}
	})
}

func (r *rig) deliver(d endpoint.Delivery) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.position = d.Position
	r.rejected = append(r.rejected, d.Rejected...)
	for row := 0; d.Readings != nil && row < d.Readings.Len; row++ {
		n := int(d.Readings.Cols[0][row])
		if tag := d.Readings.Text(row, 1, nil); tag != fmt.Sprint("tag", n) {
			r.t.Errorf("row %d has the tag %q", n, tag)
		}
		if n < r.closed && !r.forgiving {
			r.late = append(r.late, n)
		}
		r.numbers = append(r.numbers, n)
	}
	if len(r.numbers) > 0 {
		reached := slices.Max(r.numbers)
		if d.Backlog != nil {
			reached = min(reached, int(*d.Backlog))
		}
		r.closed = max(r.closed, reached)
	}
	return nil
}

// forgiveLateness is for files that change while they are being looked at, in any order.
func (r *rig) forgiveLateness() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgiving = true
}

// await waits for the row that is numbered just before end.
func (r *rig) await(end int) {
	r.t.Helper()
	testkit.Eventually(r.t, fmt.Sprint("row ", end-1), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.Contains(r.numbers, end-1)
	})
}

// want stops once the rows before end have come, and checks that each came once and in time.
func (r *rig) want(end, rejected int) {
	r.t.Helper()
	r.await(end)
	r.stop()
	times := make([]int, end)
	for _, n := range r.numbers {
		times[n]++
	}
	if wrong := slices.IndexFunc(times, func(n int) bool { return n != 1 }); wrong >= 0 {
		r.t.Errorf("row %d came %d times; it said %q", wrong, times[wrong], r.said)
	}
	if len(r.late) > 0 || len(r.rejected) != rejected {
		r.t.Errorf("%d rows were late, and these rejected: %.300v", len(r.late), fmt.Sprint(r.rejected))
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) open(name string, flags int) *os.File {
	file, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|flags, 0o666)
	testkit.Must(r.t, err)
	r.t.Cleanup(func() { _ = file.Close() })
	return file
}

func (r *rig) put(file *os.File, text string) {
	_, err := file.WriteString(text)
	testkit.Must(r.t, err)
}

func (r *rig) writeWith(flags int, name, text string) {
	file := r.open(name, flags)
	r.put(file, text)
	testkit.Must(r.t, file.Close())
}

func (r *rig) write(name, text string) { r.writeWith(os.O_TRUNC, name, text) }

func (r *rig) add(name, text string) { r.writeWith(os.O_APPEND, name, text) }

func (r *rig) read(name string) string {
	text, err := os.ReadFile(r.path(name))
	testkit.Must(r.t, err)
	return string(text)
}

func (r *rig) rename(from, to string) { testkit.Must(r.t, os.Rename(r.path(from), r.path(to))) }

func (r *rig) remove(name string) { testkit.Must(r.t, os.Remove(r.path(name))) }

// compress does as gzip does, which keeps the file's time.
func (r *rig) compress(name string) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(r.read(name)))
	testkit.Must(r.t, errors.Join(err, w.Close()))
	info, err := os.Stat(r.path(name))
	testkit.Must(r.t, err)
	r.write(name+".gz", packed.String())
	testkit.Must(r.t, os.Chtimes(r.path(name+".gz"), info.ModTime(), info.ModTime()))
	r.remove(name)
}

// shift makes room for in.csv.1, as logrotate does.
func (r *rig) shift() {
	for n := 40; n > 0; n-- {
		for _, suffix := range []string{"", ".gz"} {
			name := func(n int) string { return r.path(fmt.Sprintf("in.csv.%d%s", n, suffix)) }
			if err := os.Rename(name(n), name(n+1)); !errors.Is(err, os.ErrNotExist) {
				testkit.Must(r.t, err)
			}
		}
	}
}
