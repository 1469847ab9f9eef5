package flow_test

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

const (
	elements = 1 << 12
	bytes    = 8 * elements
)

func TestMakeAllocatesOnFirstUse(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f := flow.New(dev)
		a, _ := flow.Make[int](f, elements), flow.Make[int](f, 1<<50)
		OK(t, f.Fence().Sync(Context(t)))
		before := memory(t, dev).Live
		f.Do(bumpOp(cell(a, 0)))
		OK(t, dev.Sync(Context(t)))
		during := memory(t, dev).Live
		OK(t, f.Finish(Context(t)))
		Equal(t, []int64{before, during, memory(t, dev).Live}, []int64{0, bytes, 0})
	})
}

func TestTemporariesShareMemory(t *testing.T) {
	const links = 20
	// Each link of a pipeline adds to a new array, so it goes wrong unless that starts zeroed.
	pipeline := func(x *braid.Array[int], scratch func() *braid.Array[int]) (ops []braid.Op) {
		from := x
		for range links {
			to := scratch()
			ops, from = append(ops, addOp(x.Range(), to, from), bumpOp(cell(to, 0))), to
		}
		return append(ops, braid.Copy(x, from))
	}
	temp := func() *braid.Array[int] { return braid.Temp[int](elements) }
	inFlow := func(build func(*flow.Flow, *braid.Array[int])) func(*testing.T, *braid.Device, *braid.Array[int]) {
		return func(t *testing.T, dev *braid.Device, x *braid.Array[int]) {
			f := flow.New(dev)
			build(f, x)
			OK(t, f.Finish(Context(t)))
		}
	}
	for name, run := range map[string]func(*testing.T, *braid.Device, *braid.Array[int]){
		"stream": func(t *testing.T, dev *braid.Device, x *braid.Array[int]) { OK(t, Run(t, dev, pipeline(x, temp)...)) },
		"one Do": inFlow(func(f *flow.Flow, x *braid.Array[int]) { f.Do(pipeline(x, temp)...) }),
		"many": inFlow(func(f *flow.Flow, x *braid.Array[int]) {
			for scratch, n := temp(), 0; n < links; n++ {
				f.Do(addOp(x.Range(), scratch, x), bumpOp(cell(scratch, 0)), braid.Copy(x, scratch))
			}
		}),
		"closed": inFlow(func(f *flow.Flow, x *braid.Array[int]) {
			start := newLatch()
			defer start.open()
			f.Do(braid.Host(start.wait))
			for range links {
				scratch := flow.Make[int](f, elements)
				f.Do(addOp(x.Range(), scratch, x), bumpOp(cell(scratch, 0)), braid.Copy(x, scratch))
				_ = scratch.Close() // the peak shows whether it worked
			}
		}),
		"recorded": func(t *testing.T, dev *braid.Device, x *braid.Array[int]) {
			g, err := flow.Record(dev, func(f *flow.Flow) {
				f.Do(pipeline(x, func() *braid.Array[int] { return flow.Make[int](f, elements) })...)
			})
			OK(t, err)
			s := dev.NewStream()
			g.Submit(s)
			s.Do(braid.Fill(x, 1))
			g.Submit(s)
			OK(t, s.Sync(Context(t)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			Ordering(t, func(t *testing.T, dev *braid.Device) {
				x := Array(t, dev, Sequence(elements, func(int) int { return 1 }))
				run(t, dev, x)
				Equal(t, Get(t, dev, x)[:2], []int{1 + links, 1})
				if peak := memory(t, dev).Peak; peak > 3*bytes {
					t.Errorf("%d arrays were live at once, want 3 at most", peak/bytes)
				}
			})
		})
	}
}

// A held task keeps the flow from ever being idle, when it would forget all anyway.
// The benchmark's heap workload does the like for ten million tasks.
func TestHeapStaysFlat(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		const rounds, cells = 5000, 2000
		f, counts, total := flow.New(dev), make([]int, cells), 0
		a, one := flow.Bind(f, counts), flow.Bind(f, []int{1})
		held := newLatch()
		f.Do(braid.Update(flow.Make[int](f), held.hold))
		heapAfter := func(rounds int) int64 {
			for range rounds {
				at, scratch := cell(a, total*7%cells), flow.Make[int](f, 1)
				f.Do(addOp(at.Range(), scratch, one).Named(strconv.Itoa(total)))
				f.Do(addOp(at.Range(), at, scratch))
				OK(t, scratch.Close())
				total++
			}
			_, err := flow.Get(Context(t), f, a)
			OK(t, err)
			var stats runtime.MemStats
			for range 3 { // cleanups release more
				runtime.GC()
			}
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		before := heapAfter(rounds)
		Eventually(t, "the heap to shrink again", func() bool {
			const leak = 32 // bytes a round
			return heapAfter(max(0, 7*rounds-total))-before < 6*rounds*leak
		})
		held.open()
		OK(t, f.Finish(Context(t)))
		for _, count := range counts {
			total -= count
		}
		Equal(t, []int{total}, []int{0})
	})
}
