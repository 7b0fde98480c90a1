package pipeline

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// longRead is how long a file is read before it gets a progress bar.
	longRead = 700 * time.Millisecond
	// repeatAfter is how long a source's warning is not printed again.
	repeatAfter = time.Minute
	// maxWarnings is how many different ones are printed in that time.
	maxWarnings = 20
)

// A listener passes on what the user should hear of while the run goes on.
type listener struct {
	tally        *summary.Tally
	stderr       io.Writer
	showProgress bool
	// keep, if set, has the store remember a note.
	keep func(runtime.Note, []endpoint.Rejection)

	mu      sync.Mutex
	rejects *rejects
	bar     *progressbar.ProgressBar
	warned  map[string]bool
	cleared time.Time
}

func newListener(c Config, resumed *runtime.Resumption) (*listener, error) {
	l := &listener{tally: c.Tally, stderr: c.Stderr, showProgress: c.ShowProgress, warned: map[string]bool{}}
	if c.Rejects == "" {
		return l, nil
	}
	// Files are read again when a run resumes, and give their rejects again. Live
	// sources do not, so their run adds to the file.
	var err error
	l.rejects, err = openRejects(c.Rejects, resumed != nil && resumed.Checkpoint.Data != nil && c.IsLive())
	return l, err
}

// note counts a note, and prints it if it is the first warning on its subject.
func (l *listener) note(note runtime.Note) {
	if note.Kind == runtime.Late || note.Kind == runtime.Rejected {
		return // Refused counted it when it happened
	}
	if l.tally.AddNote(note) && note.Kind == runtime.Warning {
		l.print(note.Subject, note.Detail)
	}
}

func (l *listener) print(subject, message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.cleared) > repeatAfter {
		clear(l.warned)
		l.cleared = time.Now()
	}
	if line := wording.Printable(
		subject + ": " + strings.TrimPrefix(message, subject+": "),
	); !l.warned[line] &&
		len(l.warned) < maxWarnings {
		l.warned[line] = true
		l.endBar()
		fmt.Fprintln(l.stderr, "warning:", line)
	}
}

func (l *listener) Warn(input, message string) {
	note := runtime.Note{Kind: runtime.Warning, Subject: input, Count: 1, Detail: message}
	l.tally.AddNote(note)
	if l.keep != nil {
		l.keep(note, []endpoint.Rejection{{Reason: message}})
	}
	l.print(input, message)
}

func (l *listener) Say(input, message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(l.stderr, wording.Printable(input+": "+message))
}

func (l *listener) Connected(input string, connected bool) { l.tally.SetConnected(input, connected) }

func (l *listener) Refused(input string, kind runtime.NoteKind, rows []endpoint.Rejection) error {
	detail := rows[0].Error()
	note := runtime.Note{Kind: kind, Subject: input, Count: len(rows), Detail: detail}
	if l.keep != nil {
		l.keep(note, rows)
	}
	first := l.tally.AddNote(note)
	if first && l.rejects == nil {
		l.print(input, detail+" (such rows are counted and left out; --rejects FILE collects them)")
	}
	if l.rejects == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rejects.write(input, rows)
}

func (l *listener) Progress(input string, done, total int64) {
	if !l.showProgress || total == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if done >= total {
		l.endBar()
		return
	}
	if l.bar == nil && time.Since(l.tally.Counts().Began) > longRead {
		l.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(l.stderr), progressbar.OptionSetDescription("reading "+input),
			progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	if l.bar != nil {
		_ = l.bar.Set64(done) // a bar that cannot be drawn harms nothing
	}
}

func (l *listener) endBar() {
	if l.bar != nil {
		_ = l.bar.Finish() // as in Progress
		l.bar = nil
	}
}

func (l *listener) close() error {
	l.endBar()
	if l.rejects == nil {
		return nil
	}
	return l.rejects.file.Close()
}
