package optimiser

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func survey(i kernel.Index, x []int, total *kernel.Sum[int], least *kernel.Min[int], odd *kernel.Any, small *kernel.All) {
	total.Add(x[i])
	least.Add(x[i])
	odd.Add(x[i]%1009 == 1)
	small.Add(x[i]%1013 != 0)
}

//braid:kernel
func stir(i kernel.Index, dst, src []int, total, least *int, odd, small *bool) {
	dst[i] = src[len(src)-1-i]*3 + *total - *least
	if *odd != *small {
		dst[i]++
	}
}

//braid:kernel
func note(history []int, pass, total *int) { history[*pass] = *total }

func TestReductionsReachEveryBlock(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		const passes = 20
		for _, n := range sizes(dev) {
			x, y, history := counting(t, dev, n), Zeros[int](t, dev, n), Zeros[int](t, dev, passes)
			total, least, pass := Zeros[int](t, dev), Zeros[int](t, dev), Zeros[int](t, dev)
			odd, small, all := Zeros[bool](t, dev), Zeros[bool](t, dev), x.Range()
			e := compile(t, dev, braid.Repeat(passes,
				surveyOp(all, x, total, least, odd, small), stirOp(all, y, x, total, least, odd, small), addOp(all, x, y),
				noteOp(history, pass, total), countOp(pass)))
			says(t, dev, e, "persistent:")
			OK(t, Launch(t, dev, e, 1))

			wantX, wantY, wantHistory := Sequence(n, func(i int) int { return i }), make([]int, n), []int(nil)
			for range passes {
				var (
					total kernel.Sum[int]
					least kernel.Min[int]
					odd   kernel.Any
					small kernel.All
				)
				for i := range n {
					survey(i, wantX, &total, &least, &odd, &small)
				}
				sum, lowest, anyOdd, allSmall := total.Value(), least.Value(), odd.Value(), small.Value()
				for i := range n {
					stir(i, wantY, wantX, &sum, &lowest, &anyOdd, &allSmall)
				}
				for i := range n {
					add(i, wantX, wantY)
				}
				wantHistory = append(wantHistory, sum)
			}
			Equal(t, Get(t, dev, history), wantHistory)
			Equal(t, Get(t, dev, x), wantX)
		}
	})
}

type peak struct {
	value float32
	at    int
}

func (peak) Identity() peak { return peak{-math.MaxFloat32, math.MaxInt} }

func (p peak) Combine(q peak) peak {
	if q.value > p.value || q.value == p.value && q.at < p.at {
		return q
	}
	return p
}

//braid:kernel
func findPeak(i kernel.Index, x []float32, best *kernel.Reduce[peak]) { best.Add(peak{x[i], i}) }

//braid:kernel
func takePeak(x []float32, taken []peak, pass *int, best *peak) {
	taken[*pass], x[best.at] = *best, -1
	*pass++
}

func TestOwnReductionsWorkInLoops(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range sizes(dev) {
			all := Sequence(n+7, func(i int) peak { return peak{float32(i * 7919 % 100_003), i} })
			x, taken := Array(t, dev, Sequence(len(all), func(i int) float32 { return all[i].value })), Zeros[peak](t, dev, 10)
			best := Zeros[peak](t, dev)
			e := compile(t, dev, braid.Repeat(10, findPeakOp(x.Range(), x, best), takePeakOp(x, taken, Zeros[int](t, dev), best)))
			says(t, dev, e, "persistent:")
			OK(t, Launch(t, dev, e, 1))
			slices.SortFunc(all, func(a, b peak) int { return cmp.Or(cmp.Compare(b.value, a.value), a.at-b.at) })
			Holds(t, dev, taken, all[:10]...)
		}
	})
}

//braid:kernel
func creep(i kernel.Index, x []int, pass *int) { x[i+*pass]++ }

func TestAFaultEndsAPersistentLoop(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range sizes(dev) {
			x, pass, limit, again := Zeros[int](t, dev, n+2), Zeros[int](t, dev), Array(t, dev, []int{math.MaxInt}), Zeros[bool](t, dev)
			e := compile(t, dev, braid.Fill(pass, 0), braid.Fill(x, 0),
				braid.DoWhile(again, creepOp(braid.Span(0, n), x, pass), countOp(pass), belowOp(pass, limit, again)))
			says(t, dev, e, "persistent:")
			if fault, ok := errors.AsType[*braid.Fault](Launch(t, dev, e, 1)); !ok || fault.Kernel != "creep" || fault.Index[0] != n-1 {
				t.Fatalf("pass 3 gives the fault %v", fault)
			}
			OK(t, Run(t, dev, braid.Fill(limit, 3)))
			OK(t, Launch(t, dev, e, 1))
			Equal(t, Get(t, dev, x), Sequence(n+2, func(i int) int { return min(i+1, 3, n+2-i) }))
		}
	})
}

//braid:kernel
func below(n, limit *int, result *bool) { *result = *n < *limit }

func TestAPersistentLoopYields(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		n := slices.Max(sizes(dev))
		x, y, passes, yes := counting(t, dev, n), Zeros[int](t, dev, n), Zeros[int](t, dev), Array(t, dev, []bool{true})
		e := compile(t, dev, braid.While(yes, mirrorOp(x.Range(), y, x), addOp(x.Range(), x, y), countOp(passes)))
		says(t, dev, e, "persistent:")
		s := dev.NewStream()
		e.Launch(s)
		if IsGPU(dev) { // elsewhere, looking at the counter would be a data race
			Eventually(t, "the loop to start", func() bool { return Get(t, dev, passes)[0] > 0 })
		}
		short := counting(t, dev, 3)
		OK(t, Run(t, dev, addOp(short.Range(), short, short)))
		Holds(t, dev, short, 0, 2, 4)

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := s.Sync(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelling gives %v", err)
		}
		s.Do(addOp(short.Range(), short, short))
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, short, 0, 4, 8)
	})
}

//braid:kernel
func bumpAll(t kernel.Thread, x []int) { x[t.Global().X]++ }

func TestALoopThatDoesNotFitRunsAsWritten(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		x, y := Zeros[int](t, dev, 4), Zeros[int](t, dev, 4)
		many := slices.Repeat([]braid.Op{mirrorOp(x.Range(), y, x), addOp(braid.Span(0, 3), x, y)}, 260)
		for _, c := range []struct {
			body   braid.Op
			reason string
			want   int
		}{{bumpAllOp(braid.Blocks(1).Threads(4), x), "it holds bumpAll", 10}, {braid.Seq(many...), "too many for one kernel", 10 + 10*260*10}} {
			e := compile(t, dev, braid.Repeat(10, c.body))
			says(t, dev, e, "no persistent:")
			if RunsIR(dev) {
				says(t, dev, e, c.reason)
			}
			OK(t, Launch(t, dev, e, 1))
			Holds(t, dev, x.View(braid.Span(0, 1)), c.want)
		}
	})
}

func TestTheOptimisedPlanIsDrawn(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		NeedsGridBarriers(t, dev)
		j := newJacobi(t, dev, 100, 37, 0.01)
		var picture strings.Builder
		OK(t, compile(t, dev, braid.DoWhile(j.moving, j.sweep)).WriteDOT(&picture))
		text := picture.String()
		if !strings.Contains(text, "relax") || strings.Contains(text, "commit") || strings.Contains(text, "persistent") != RunsIR(dev) {
			t.Error(text)
		}
	})
}

//braid:kernel
func countSame(i kernel.Index, counts, x []int, p *int) {
	if p == &x[i] {
		counts[i]++
	}
}

func TestAScalarKeepsAnAddressThatIsCompared(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		counts, x := Zeros[int](t, dev, 3), Zeros[int](t, dev, 3)
		middle := x.View(braid.Span(1, 2))
		e := compile(t, dev, braid.Repeat(9, countOp(middle), countSameOp(x.Range(), counts, x, middle)))
		says(t, dev, e, "persistent:")
		OK(t, Launch(t, dev, e, 1))
		Holds(t, dev, counts, 0, 9, 0)
		Holds(t, dev, x, 0, 9, 0)
	})
}

// An element of more than 32 words takes several kernels to fill.
func TestABarrierFollowsAllOfALongFill(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		type long [33]uint8
		grid, out, value := Zeros[long](t, dev, 2, 3, 3), Zeros[long](t, dev, 2, 2, 2), long{0: 1, 32: 2}
		filled := grid.View(braid.Box(braid.Span(0, 2), braid.Span(0, 3), braid.Span(1, 3)))
		part := filled.View(braid.Box(braid.Span(0, 2), braid.Span(1, 3), braid.Span(0, 2)))
		e := compile(t, dev, braid.Repeat(8, braid.Fill(filled, long{}), braid.Fill(filled, value), braid.Copy(out, part)))
		says(t, dev, e, "persistent:")
		OK(t, Launch(t, dev, e, 1))
		Equal(t, Get(t, dev, out), slices.Repeat([]long{value}, out.Len()))
	})
}
