package faults

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// Each of these kernels reads y, which the faulting kernel writes, and changes out in its own way.

//braid:kernel
func addOne(i kernel.Index, out, y []int) { out[i] += y[i] + 1 }

//braid:kernel
func addOneOnSomePaths(i kernel.Index, out, y []int) {
	if i%2 == 0 {
		out[i] += y[i] + 1
	}
	if i%3 == 0 {
		out[i]++
	}
}

//braid:kernel
func addInLoop(i kernel.Index, out, y []int) {
	for range y[i] + 2 {
		out[i]++
	}
}

//braid:kernel
func addAtomically(i kernel.Index, out, y []int) { kernel.AtomicAdd(&out[0], y[i]+1) }

//braid:kernel
func total(i kernel.Index, out *kernel.Sum[int], y []int) { out.Add(y[i] + 100) }

//braid:kernel
func totalOnce(out *kernel.Sum[int], y []int) { out.Add(y[0] + 1) }

//braid:kernel
func setOnce(out *int, y []int) { *out = y[0] + 1 }

//braid:kernel
func addInBlocks(t kernel.Thread, out, y []int) { out[t.Global().X] += y[0] + 1 }

//braid:kernel
func totalInBlocks(t kernel.Thread, out *kernel.Sum[int], y []int, s *kernel.Shared[[70]int]) {
	s.Data[t.Rank()] = y[0] + 1
	t.Barrier()
	out.Add(kernel.ShuffleXor(t, s.Data[69-t.Rank()], 1))
}

// laterWork returns ops that depend on y and change out, which must be as long.
func laterWork(t *testing.T, dev *braid.Device, out, y *braid.Array[int]) map[string]braid.Op {
	all, first := y.Range(), out.View(braid.Span(0, 1))
	yes := Array(t, dev, []bool{true})
	return map[string]braid.Op{
		"kernel":            addOneOp(all, out, y),
		"branching kernel":  addOneOnSomePathsOp(all, out, y),
		"looping kernel":    addInLoopOp(all, out, y),
		"atomics":           addAtomicallyOp(all, out, y),
		"reduction":         totalOp(all, first, y),
		"reduction of one":  totalOnceOp(first, y),
		"kernel run once":   setOnceOp(first, y),
		"blocks":            addInBlocksOp(braid.Blocks(2).Threads(2), out, y),
		"barriers":          totalInBlocksOp(braid.Blocks(300).Threads(70), first, y),
		"copy":              braid.Copy(out, y),
		"kernel and fill":   braid.Seq(addOneOp(all, out, y), braid.Fill(out, 7)),
		"branch":            braid.If(yes, addOneOp(all, out, y), braid.Op{}),
		"short loop":        braid.Repeat(2, addOneOp(all, out, y)),
		"loop":              braid.Repeat(10, addOneOp(all, out, y)),
		"loop of reduction": braid.Repeat(10, totalOp(all, first, y), countOp(first)),
	}
}

// ways are the means of running one op after another, and waiting for them.
var ways = map[string]func(t *testing.T, dev *braid.Device, first, second braid.Op) error{
	"stream": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		s := dev.NewStream()
		s.Do(first)
		s.Do(second)
		return s.Sync(Context(t))
	},
	"graph after a kernel": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		s, e := dev.NewStream(), Instantiate(t, GraphOf(dev, second))
		s.Do(first)
		e.Launch(s)
		return s.Sync(Context(t))
	},
	"kernel after a graph": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		s := dev.NewStream()
		Instantiate(t, GraphOf(dev, first)).Launch(s)
		s.Do(second)
		return s.Sync(Context(t))
	},
	"one graph": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		return Launch(t, dev, Instantiate(t, GraphOf(dev, first, second)), 1)
	},
	"flow": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		f := flow.New(dev)
		f.Do(first)
		f.Do(second)
		return f.Finish(Context(t))
	},
}

func TestWorkAfterAFaultIsSkipped(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range sizes(dev) {
			// The faulting kernel has a range of its own, so that it is fused with nothing.
			longer, out := Zeros[int](t, dev, n+1), Zeros[int](t, dev, n)
			bad, untouched := faulting(t, dev, longer), slices.Repeat([]int{42}, n)
			for work, later := range laterWork(t, dev, out, longer.View(braid.Span(0, n))) {
				for way, run := range ways {
					OK(t, Run(t, dev, braid.Fill(out, 42)))
					if fault := faultOf(t, run(t, dev, bad, later)); fault.Kernel != "gather" || fault.Pass != 0 {
						t.Errorf("%s, %s: the fault is %v", way, work, fault)
					}
					if !slices.Equal(Get(t, dev, out), untouched) {
						t.Errorf("%s: %s of %d ran after a fault", way, work, n)
					}
				}
				OK(t, Run(t, dev, later))
				if slices.Equal(Get(t, dev, out), untouched) {
					t.Errorf("%s of %d does nothing once the fault is reported", work, n)
				}
			}
		}
	})
}

func TestALongChainAfterAFaultIsSkipped(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		const before = 700
		y, out, s := Zeros[int](t, dev, 3), Zeros[int](t, dev, 3), dev.NewStream()
		bad := faulting(t, dev, y)
		for i := range 2 * before {
			if i == before {
				s.Do(bad)
			}
			s.Do(addOneOp(y.Range(), out, y))
		}
		wantFault(t, s.Sync(Context(t)))
		Holds(t, dev, out, before, before, before)
	})
}

func TestASkippedGraphRunsAgain(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range sizes(dev) {
			y, sum, passes := Zeros[int](t, dev, n), Zeros[int](t, dev), Zeros[int](t, dev)
			body := braid.Seq(totalOp(y.Range(), sum, y), countOp(sum), countOp(passes))
			for _, op := range []braid.Op{body, braid.Repeat(10, body)} {
				s, e := dev.NewStream(), Instantiate(t, GraphOf(dev, op))
				s.Do(faulting(t, dev, y))
				e.Launch(s)
				wantFault(t, s.Sync(Context(t)))
				e.Launch(s)
				OK(t, s.Sync(Context(t)))
				Holds(t, dev, sum, 100*n+1)
			}
			Holds(t, dev, passes, 11)
		}
	})
}

func TestAFaultStopsNoOtherStream(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		const rounds, launches = 20, 50
		y, out := Zeros[int](t, dev, 3), Zeros[int](t, dev, 3)
		bad, failing, sound := faulting(t, dev, Zeros[int](t, dev, 3)), dev.NewStream(), dev.NewStream()
		for range rounds {
			for range launches {
				failing.Do(bad)
				sound.Do(addOneOp(y.Range(), out, y))
			}
			wantFault(t, failing.Sync(Context(t)))
		}
		OK(t, sound.Sync(Context(t)))
		Holds(t, dev, out, slices.Repeat([]int{rounds * launches}, 3)...)
	})
}

func TestWorkAfterEitherOfTwoFaultsIsSkipped(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		g, out := braid.NewGraph(dev), Zeros[int](t, dev, 4)
		for i := range out.Len() {
			y := Zeros[int](t, dev, 10+i)
			g.Add(faulting(t, dev, y)).Then(setOnceOp(out.View(braid.Span(i, i+1)), y))
		}
		e := Instantiate(t, g)
		for range 50 {
			wantFault(t, Launch(t, dev, e, 1))
		}
		Holds(t, dev, out, 0, 0, 0, 0)
	})
}

// walk faults at its last index when step is 311.
//
//braid:kernel
func walk(i kernel.Index, y, x []int, step *int) {
	at := 0
	if i == len(y)-1 && *step == 311 {
		at = -1
	}
	y[i] = x[at] + *step
}

func TestStagesAfterAFaultInALoopAreSkipped(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Ordering(t, func(t *testing.T, dev *braid.Device) {
			for _, n := range sizes(dev) {
				y, x, step := Zeros[int](t, dev, n), Zeros[int](t, dev, 1), Zeros[int](t, dev)
				bad := walkOp(y.Range(), y, x, step)
				wantFault(t, Run(t, dev, braid.Repeat(1000, bad, countOp(step))))
				Holds(t, dev, step, 311)

				copied, sum := Zeros[int](t, dev, 2), Zeros[int](t, dev)
				head := y.View(braid.Span(0, 2))
				wantFault(t, Run(t, dev, braid.Fill(step, 0), braid.Repeat(1000, bad, braid.Copy(copied, head), totalOp(head.Range(), sum, head), countOp(step))))
				Holds(t, dev, copied, 310, 310)
				Holds(t, dev, sum, 2*(310+100))
			}
		})
	})
}

//braid:kernel
func announce(i kernel.Index, y []int) { println("ran", y[i]) }

func TestNothingIsPrintedAfterAFault(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) { // the CPU's println does not go through os.Stderr
		log, err := os.Create(filepath.Join(t.TempDir(), "log"))
		OK(t, err)
		defer func(saved *os.File) { os.Stderr = saved }(os.Stderr)
		os.Stderr = log
		y := Zeros[int](t, dev, 1)
		say := announceOp(y.Range(), y)
		wantFault(t, Run(t, dev, say, faulting(t, dev, y), say))
		OK(t, log.Close())
		printed, err := os.ReadFile(log.Name())
		if string(printed) != "ran 0\n" || err != nil {
			t.Errorf("printed %q (%v), want only the line from before the fault", printed, err)
		}
	})
}

//braid:kernel
func awaitOne(i kernel.Index, y []int) {
	for kernel.AtomicLoad(&y[i]) != 1 {
		continue
	}
}

func TestAKernelAfterAFaultEntersNoLoop(t *testing.T) {
	All(t, func(t *testing.T, dev *braid.Device) {
		y := Zeros[int](t, dev, 3)
		wantFault(t, Run(t, dev, faulting(t, dev, y), awaitOneOp(y.Range(), y)))
	})
}

// visit counts every 1024th index, and faults from the first index up to a limit.
//
//braid:kernel
func visit(i kernel.Index, visited *int, limit int) {
	if i%1024 == 0 {
		kernel.AtomicAdd(visited, 1024)
	}
	if i < limit {
		panic("too low")
	}
}

func TestAHugeLaunchEndsSoonAfterAFault(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const n = 1 << 34
		for _, limit := range []int{n - 5, 1} {
			visited := Zeros[int](t, dev)
			wantFault(t, Run(t, dev, visitOp(braid.Span(0, n), visited, limit)))
			if got := Get(t, dev, visited)[0]; got > n/16 {
				t.Errorf("with %d indices that fault, about %d of %d ran", limit, got, n)
			}
		}
	})
}

func BenchmarkHugeLaunchThatFaults(b *testing.B) {
	dev, err := braid.Open(braid.Auto)
	OK(b, err)
	y, x := Zeros[int](b, dev, 1000), Zeros[int](b, dev, 1000)
	for b.Loop() {
		if Run(b, dev, addOneOp(braid.Span(0, 1<<34), y, x)) == nil {
			b.Fatal("there was no fault")
		}
	}
	OK(b, dev.Close())
}
