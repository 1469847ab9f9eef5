package devicetest

// This file has the short helpers that most tests use. Those that take a testing.TB and return no error stop the test at one.

import (
	"context"
	"errors"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
)

// Context returns a context that turns a hang into a failure.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// OK stops the test if there is an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

// Fails checks that err is a [*braid.Error] of a kind, and that it mentions each text.
func Fails(t testing.TB, err, kind error, texts ...string) {
	t.Helper()
	if _, sited := errors.AsType[*braid.Error](err); !sited || !errors.Is(err, kind) {
		t.Fatalf("got error %v, want a *braid.Error that is %q", err, kind)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("error %q does not mention %q", err, text)
		}
	}
}

// Here returns the caller's file and line as errors spell them.
func Here() string {
	_, file, line, _ := runtime.Caller(1)
	return path.Base(file) + ":" + strconv.Itoa(line)
}

// Run runs ops on a new stream and returns its error.
func Run(t testing.TB, dev *braid.Device, ops ...braid.Op) error {
	s := dev.NewStream()
	s.Do(ops...)
	return s.Sync(Context(t))
}

// Zeros returns a new array.
func Zeros[T any](t testing.TB, dev *braid.Device, extents ...int) *braid.Array[T] {
	t.Helper()
	a, err := braid.Make[T](dev, extents...)
	OK(t, err)
	return a
}

// Array returns an array that holds data. Without extents it has one dimension.
func Array[T any](t testing.TB, dev *braid.Device, data []T, extents ...int) *braid.Array[T] {
	t.Helper()
	if len(extents) == 0 {
		extents = []int{len(data)}
	}
	a := Zeros[T](t, dev, extents...)
	OK(t, Run(t, dev, braid.Upload(a, data)))
	return a
}

// Get returns an array's elements.
func Get[T any](t testing.TB, dev *braid.Device, a *braid.Array[T]) []T {
	t.Helper()
	data := make([]T, a.Len())
	OK(t, Run(t, dev, braid.Download(data, a)))
	return data
}

// Holds checks an array's elements.
func Holds[T comparable](t testing.TB, dev *braid.Device, a *braid.Array[T], want ...T) {
	t.Helper()
	Equal(t, Get(t, dev, a), want)
}

// Equal stops the test at the first difference between two slices.
func Equal[T comparable](t testing.TB, got, want []T) {
	t.Helper()
	const shown = 16 // elements of each slice
	if slices.Equal(got, want) {
		return
	}
	if len(got) != len(want) || len(got) <= shown {
		t.Fatalf("got %d elements %v, want %d: %v", len(got), got[:min(len(got), shown)], len(want), want[:min(len(want), shown)])
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("element %d of %d is %v, want %v", i, len(got), got[i], want[i])
		}
	}
}

// Sequence returns f(0), f(1) and so on.
func Sequence[T any](n int, f func(i int) T) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = f(i)
	}
	return data
}

// Eventually waits for a condition that the runtime brings about in the background.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
		time.Sleep(time.Millisecond)
	}
}

// GoroutinesEnd waits until no goroutine is in the engine or a back end.
func GoroutinesEnd(t testing.TB) {
	t.Helper()
	ours := regexp.MustCompile(`braid/internal/(run|backend)`)
	stacks := make([]byte, 1<<20)
	Eventually(t, "Braid's goroutines to end", func() bool {
		return !ours.Match(stacks[:runtime.Stack(stacks, true)])
	})
}

// GraphOf returns a graph whose one node runs ops in order.
func GraphOf(dev *braid.Device, ops ...braid.Op) *braid.Graph {
	g := braid.NewGraph(dev)
	g.Add(braid.Seq(ops...))
	return g
}

// Instantiate returns a new executable.
func Instantiate(t testing.TB, g *braid.Graph) *braid.Exec {
	t.Helper()
	e, err := g.Instantiate()
	OK(t, err)
	return e
}

// Launch runs e n times on a new stream and returns its error.
func Launch(t testing.TB, dev *braid.Device, e *braid.Exec, n int) error {
	s := dev.NewStream()
	for range n {
		e.Launch(s)
	}
	return s.Sync(Context(t))
}

// Explain returns what the optimiser says of a graph of ops.
func Explain(t testing.TB, dev *braid.Device, ops ...braid.Op) string {
	t.Helper()
	e := Instantiate(t, GraphOf(dev, ops...))
	text, err := e.Explain()
	OK(t, errors.Join(err, e.Close()))
	return text
}
