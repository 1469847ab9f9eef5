// Package progress shows on a terminal that an example is at work, and how far it has come:
//
//	/ 1400 of 3500 steps, 3.2 s
//
// The line goes to standard error, and only if that is a terminal. It
// is erased at the end, and a run that ends at once never shows it.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// interval is the time before the line is first drawn, and between two drawings.
const interval = 200 * time.Millisecond

// A Line is redrawn by a goroutine of its own until it is erased. A nil Line shows nothing.
type Line struct {
	label string
	total int // 0 if the amount of work is not known
	done  atomic.Int64

	stop    chan struct{}
	drawing sync.WaitGroup
}

// Show starts a line with a label and the time so far, for work that cannot be counted.
func Show(label string) *Line { return Count(0, label) }

// Count starts a line that also says how many of a total are done. The label names them, as "steps" does.
func Count(total int, label string) *Line {
	if !isTerminal(os.Stderr) {
		return nil
	}
	return start(os.Stderr, total, label)
}

// isTerminal takes any character device but the null device for a terminal.
func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	null, err := os.Stat(os.DevNull)
	return err != nil || !os.SameFile(info, null)
}

func start(terminal io.Writer, total int, label string) *Line {
	l := &Line{label: label, total: total, stop: make(chan struct{})}
	l.drawing.Go(func() { l.draw(terminal) })
	return l
}

// Set says how many are done. Any goroutine may call it.
func (l *Line) Set(done int) {
	if l != nil {
		l.done.Store(int64(done))
	}
}

// Erase removes the line, and leaves the cursor where it began. It must be called once, before anything else is printed.
func (l *Line) Erase() {
	if l != nil {
		close(l.stop)
		l.drawing.Wait()
	}
}

// draw needs no escape codes, only carriage returns. A terminal that fails is no reason to stop the work.
func (l *Line) draw(terminal io.Writer) {
	began := time.Now()
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	width := 0
	for frame := 0; ; frame++ {
		select {
		case <-ticker.C:
			text := l.text(frame, time.Since(began))
			width = max(width, len(text))
			_, _ = fmt.Fprintf(terminal, "\r%-*s", width, text)
		case <-l.stop:
			if width > 0 {
				const echo = len("^C") // what a terminal adds to the line when the user interrupts
				_, _ = fmt.Fprintf(terminal, "\r%s\r", strings.Repeat(" ", width+echo))
			}
			return
		}
	}
}

func (l *Line) text(frame int, elapsed time.Duration) string {
	const spinner = `|/-\`
	what := l.label
	if l.total > 0 {
		what = fmt.Sprintf("%d of %d %s", l.done.Load(), l.total, l.label)
	}
	return fmt.Sprintf("%c %s, %.1f s", spinner[frame%len(spinner)], what, elapsed.Seconds())
}
