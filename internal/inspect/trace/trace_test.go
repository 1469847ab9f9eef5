package trace_test

//go:generate go tool braid gen

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/backend"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func bump(i kernel.Index, x []int) { x[i]++ }

//braid:kernel
func double(i kernel.Index, x []int) { x[i] *= 2 }

// meet waits for another to start, so that the two overlap.
//
//braid:kernel
func meet(arrived *int32) {
	kernel.AtomicAdd(arrived, 1)
	for patience := 1 << 28; patience > 0 && kernel.AtomicAdd(arrived, 0) < 2; patience-- {
	}
}

type event struct {
	Name, Cat, Ph string
	TS, Dur       float64
	PID, TID      int
	Args          struct{ Name, Stream, Source, Op string }
}

func (e event) start() int64 { return int64(math.Round(1e3 * e.TS)) }
func (e event) end() int64   { return e.start() + int64(math.Round(1e3*e.Dur)) }

func (e event) String() string {
	return fmt.Sprintf("%s on %s from %d to %d ns", e.Name, e.Args.Stream, e.start(), e.end())
}

// traced runs a test on each device. Its function reads the trace so far.
func traced(t *testing.T, test func(t *testing.T, dev *braid.Device, read func() []event)) {
	path := filepath.Join(t.TempDir(), "trace.json")
	t.Setenv("BRAID_TRACE", path)
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		test(t, dev, func() []event { return parse(t, path) })
	})
}

// parse checks a file, and returns what its latest device did, by start.
func parse(t *testing.T, path string) (events []event) {
	t.Helper()
	text, err := os.ReadFile(path)
	OK(t, err)
	OK(t, json.Unmarshal(text, &events))
	device, rows, busyUntil := 0, map[int]string{}, map[int]int64{}
	for _, e := range events {
		switch {
		case e.Ph == "M" && e.Name == "process_name":
			device = e.PID
		case e.Ph == "M" && e.Name == "thread_name":
			rows[e.TID] = e.Args.Name
		}
	}
	events = slices.DeleteFunc(events, func(e event) bool { return e.Ph == "M" || e.PID != device })
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.TS, b.TS) })
	for _, e := range events {
		if e.Ph != "X" {
			continue
		}
		if e.start() < busyUntil[e.TID] || e.Dur < 0 || !strings.HasPrefix(rows[e.TID], e.Args.Stream) {
			t.Fatalf("%v is on the row %q, which is busy until %d", e, rows[e.TID], busyUntil[e.TID])
		}
		busyUntil[e.TID] = e.end()
	}
	return events
}

// inOrder checks that the events have these names, and that each ends before the next starts.
func inOrder(t *testing.T, events []event, names ...string) {
	t.Helper()
	Equal(t, Sequence(len(events), func(i int) string { return events[i].Name }), names)
	for i := 1; i < len(events); i++ {
		if events[i].start() < events[i-1].end() {
			t.Fatalf("%v overlaps %v", events[i], events[i-1])
		}
	}
}

func overlap(t *testing.T, events []event) {
	t.Helper()
	if len(events) != 2 || events[1].start() > events[0].end() || events[0].TID == events[1].TID {
		t.Fatalf("got %v, want two events that overlap on separate rows", events)
	}
}

func TestAStreamIsInOrder(t *testing.T) {
	traced(t, func(t *testing.T, dev *braid.Device, read func() []event) {
		data := make([]int, 1<<16)
		x, y, s := Zeros[int](t, dev, len(data)), Zeros[int](t, dev, len(data)), dev.NewStream()
		s.Do(braid.Upload(x, data))
		line := func() string { s.Do(bumpOp(x.Range(), x)); return Here() }()
		s.Do(braid.Host(func(context.Context) error { return nil }), braid.Fill(y, 1), braid.Copy(y, x), braid.Download(data, y))
		OK(t, s.Sync(Context(t)))
		events := read()
		inOrder(t, events, "Upload", "bump", "host function", "Fill", "Copy", "Download")
		Equal(t, []string{events[0].Cat, events[1].Cat, events[2].Cat, events[1].Args.Source, events[1].Args.Stream},
			[]string{"transfer", "device", "host", line, "stream 1"})
		Equal(t, data[:1], []int{1})
	})
}

func TestEachPassOfALoopIsShown(t *testing.T) {
	traced(t, func(t *testing.T, dev *braid.Device, read func() []event) {
		x, never, g := Zeros[int](t, dev, 1), Zeros[bool](t, dev), braid.NewGraph(dev)
		clearing := g.Add(braid.Fill(x, 0))
		clearing.Then(braid.Repeat(3, bumpOp(x.Range(), x), braid.If(never, braid.Fill(x, 9), braid.Op{})))
		e, err := g.Instantiate()
		OK(t, err)
		for range 2 {
			s := dev.NewStream()
			e.Launch(s)
			OK(t, s.Sync(Context(t)))
			OK(t, e.Set(clearing, doubleOp(x.Range(), x)))
		}
		events := read()
		inOrder(t, events, "Fill", "bump", "bump", "bump", "double", "bump", "bump", "bump")
		Equal(t, []string{events[3].Args.Stream, events[4].Args.Stream}, []string{"stream 1", "stream 2"})
		Holds(t, dev, x, 9)
	})
}

func TestAnEventOrdersTwoStreams(t *testing.T) {
	traced(t, func(t *testing.T, dev *braid.Device, read func() []event) {
		x, first, second, ready := Zeros[int](t, dev, 1<<16), dev.NewStream(), dev.NewStream(), dev.NewEvent()
		first.Do(bumpOp(x.Range(), x), braid.Record(ready))
		second.Do(braid.Wait(ready), doubleOp(x.Range(), x))
		OK(t, dev.Sync(Context(t)))
		events := read()
		inOrder(t, events, "bump", "double")
		Equal(t, []string{events[0].Args.Stream, events[1].Args.Stream}, []string{"stream 1", "stream 2"})
	})
}

func TestALongFlowLosesNothing(t *testing.T) {
	traced(t, func(t *testing.T, dev *braid.Device, read func() []event) {
		pairs := backend.StampCapacity / 3 // whose stamps would overfill the log
		if testing.Short() {
			pairs = 1000
		}
		f := flow.New(dev)
		x := flow.Make[int](f, 1)
		for range pairs {
			f.Do(bumpOp(x.Range(), x))
			f.Do(doubleOp(x.Range(), x))
		}
		OK(t, f.Finish(Context(t)))
		events := read()
		inOrder(t, events, slices.Repeat([]string{"bump", "double"}, pairs)...)
		Equal(t, []string{events[0].Args.Stream}, []string{"flow 1"})
	})
}

func TestAFullLogIsMarked(t *testing.T) {
	traced(t, func(t *testing.T, dev *braid.Device, read func() []event) {
		if strings.HasSuffix(t.Name(), "/cpu") || testing.Short() {
			t.Skip("slow, and the CPU has no log")
		}
		NeedsConditionals(t, dev) // or the host waits in every pass, and empties the log
		// The loop must stay a loop of launches, each of which is an event.
		TargetOf(t, dev).PersistentLoops = false
		x, room := Zeros[int](t, dev, 1), backend.StampCapacity/2
		OK(t, Run(t, dev, braid.Repeat(room+10, bumpOp(x.Range(), x), braid.If(Zeros[bool](t, dev), braid.Fill(x, 0), braid.Op{}))))
		OK(t, Run(t, dev, doubleOp(x.Range(), x)))
		events := read()
		if len(events) != room+2 || !strings.Contains(events[room].Name, "not shown") || events[room+1].Name != "double" {
			t.Fatalf("got %d events ending with %v, want %d, a warning and double", len(events), events[max(len(events)-3, 0):], room)
		}
	})
}

func TestHostFunctionsOverlap(t *testing.T) {
	traced(t, func(t *testing.T, dev *braid.Device, read func() []event) {
		var arrived sync.WaitGroup
		arrived.Add(2)
		both, g, s := braid.Host(func(context.Context) error { arrived.Done(); arrived.Wait(); return nil }), braid.NewGraph(dev), dev.NewStream()
		g.Add(both)
		g.Add(both)
		g.Submit(s)
		OK(t, s.Sync(Context(t)))
		overlap(t, read())
	})
}

func TestKernelsOnTwoStreamsOverlap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace.json")
	t.Setenv("BRAID_TRACE", path)
	Real(t, func(t *testing.T, dev *braid.Device) {
		// Loading code and making queues wait for the GPU, so both happen before anything spins.
		arrived, streams := Zeros[int32](t, dev), []*braid.Stream{dev.NewStream(), dev.NewStream()}
		OK(t, Run(t, dev, braid.Fill(arrived, 1), meetOp(arrived), braid.Fill(arrived, 0)))
		var queued sync.WaitGroup
		queued.Add(len(streams))
		for _, s := range streams {
			s.Do(braid.Seq(braid.Read(arrived, func(context.Context, []int32) error { queued.Done(); queued.Wait(); return nil }), meetOp(arrived).Named("together")))
		}
		OK(t, dev.Sync(Context(t)))
		overlap(t, slices.DeleteFunc(parse(t, path), func(e event) bool { return e.Args.Op != "together" }))
	})
}

func TestNamesStayText(t *testing.T) {
	traced(t, func(t *testing.T, dev *braid.Device, read func() []event) {
		const name = "\"}],\\ \n\x00<é>"
		OK(t, Run(t, dev, braid.Fill(Zeros[int](t, dev), 1).Named(name)))
		events := read()
		inOrder(t, events, "Fill")
		Equal(t, []string{events[0].Args.Op}, []string{name})
	})
}

func TestAnOldFileIsReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace.json")
	OK(t, os.WriteFile(path, make([]byte, 1<<16), 0o666))
	t.Setenv("BRAID_TRACE", path)
	dev, err := braid.Open("cpu")
	OK(t, err)
	OK(t, dev.Close())
	inOrder(t, parse(t, path))
}

func TestAFileThatCannotBeWrittenFailsOpen(t *testing.T) {
	t.Setenv("BRAID_TRACE", filepath.Join(t.TempDir(), "absent", "trace.json"))
	_, err := braid.Open("cpu")
	Fails(t, err, braid.ErrInvalid, "BRAID_TRACE")
	Fails(t, err, fs.ErrNotExist)
}
