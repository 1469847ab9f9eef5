package trace

// This file writes the Chrome trace format. Go has no hook for the end of a
// process, so the file is a whole JSON array after every write: the next write
// starts on the closing bracket.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// An event is an element of the array. Its times are in microseconds.
type event struct {
	Name     string  `json:"name"`
	Category string  `json:"cat,omitempty"`
	Kind     string  `json:"ph"`
	Time     float64 `json:"ts"`
	Duration float64 `json:"dur"`
	Process  int     `json:"pid"`
	Thread   int     `json:"tid"`
	Args     args    `json:"args"`
}

type args struct {
	Name      string `json:"name,omitempty"`
	SortIndex int    `json:"sort_index,omitempty"`
	Stream    string `json:"stream,omitempty"`
	Source    string `json:"source,omitempty"`
	Op        string `json:"op,omitempty"`
}

// The kinds of event, which the format calls phases.
const (
	complete = "X"
	instant  = "i"
	metadata = "M"
)

func microseconds(d time.Duration) float64 { return float64(d) / 1e3 }

// A file is shared by all the devices that a process traces to one path.
type file struct {
	epoch time.Time // the trace's time 0

	mu      sync.Mutex
	end     int64 // the offset just after the last event
	numbers int   // how many have been given to processes and threads
}

var files struct {
	sync.Mutex
	byPath map[string]*file
}

// A writer is one device's handle on a file.
type writer struct {
	*file
	out *os.File
	err error // the first failure to write; guarded by the file's mutex
}

// openWriter empties the file unless this process has written it before.
func openWriter(path string) (*writer, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	files.Lock()
	defer files.Unlock()
	f := files.byPath[path]
	flags := os.O_WRONLY
	if f == nil {
		f = &file{epoch: time.Now()}
		flags |= os.O_CREATE | os.O_TRUNC
	}
	out, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	if files.byPath == nil {
		files.byPath = map[string]*file{}
	}
	files.byPath[path] = f
	return &writer{file: f, out: out}, nil
}

func (f *file) now() time.Duration { return time.Since(f.epoch) }

func (f *file) newNumber() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.numbers++
	return f.numbers
}

func (w *writer) write(events ...event) {
	if len(events) == 0 {
		return
	}
	const closing = "\n]\n"
	var text bytes.Buffer
	for _, e := range events {
		line, _ := json.Marshal(e) // it holds only strings and finite numbers
		text.WriteString(",\n")
		text.Write(line)
	}
	text.WriteString(closing)

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.end == 0 {
		text.Bytes()[0] = '['
	}
	if _, err := w.out.WriteAt(text.Bytes(), w.end); err != nil {
		w.err = cmp.Or(w.err, err)
		return
	}
	w.end += int64(text.Len() - len(closing))
}

func (w *writer) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return cmp.Or(w.err, w.out.Close())
}
