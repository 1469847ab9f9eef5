package values

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// A largest is all that a kernel can be passed by value.
type largest [ir.MaxValueBytes / 8]int

// largestFor returns a value that differs from that of any other seed in each element.
func largestFor(seed int) largest {
	return largest(Sequence(len(largest{}), func(i int) int { return seed + 3*i }))
}

//braid:kernel
func addLargest(i kernel.Index, x []int, value largest) {
	x[i] += value[(x[i]+i)%len(value)] + value[len(value)-1]
}

// applyLargest does on the host what addLargestOp does.
func applyLargest(x []int, value largest) {
	for i := range x {
		addLargest(i, x, value)
	}
}

func TestEachLaunchHasTheValueOfTheMomentItsOpWasBuilt(t *testing.T) {
	eachWay(t, func(t *testing.T, dev *braid.Device, run func(...braid.Op)) {
		// The two arrays let launches run side by side. There are enough to wrap round a queue's buffers.
		wants := [2][]int{indices(5), indices(5)}
		arrays := [2]*braid.Array[int]{Array(t, dev, wants[0]), Array(t, dev, wants[1])}
		var value largest
		var ops []braid.Op
		for n := range 40 {
			value = largestFor(n / 3) // so that some are the same as the one before
			ops = append(ops, addLargestOp(arrays[n%2].Range(), arrays[n%2], value))
			applyLargest(wants[n%2], value)
		}
		run(ops...)
		Holds(t, dev, arrays[0], wants[0]...)
		Holds(t, dev, arrays[1], wants[1]...)
	})
}

// A medium is too large for a launch's argument, and small enough to be fused.
type medium struct {
	scale   int8
	offsets [1100]int32
	last    bool
}

func mediumFor(seed int) medium {
	return medium{2, [1100]int32(Sequence(1100, func(i int) int32 { return int32(seed + i) })), true}
}

//braid:kernel
func mixMedium(i kernel.Index, x []int, m medium, total *kernel.Sum[int]) {
	if m.last {
		x[i] = (x[i]*int(m.scale) + int(m.offsets[x[i]%len(m.offsets)])) % 100_003
	}
	total.Add(x[i])
}

//braid:kernel
func countDown(left *int, more *bool, total, history *int, m medium) {
	*history += *total * int(m.offsets[*left])
	*left--
	*more = *left > 0
}

func TestLargeValuesInLoops(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		eachWay(t, func(t *testing.T, dev *braid.Device, run func(...braid.Op)) {
			const passes = 4
			want, wantHistory := indices(6), 0
			x, left, more := Array(t, dev, want), Array(t, dev, []int{passes}), Zeros[bool](t, dev)
			unused, total, history := Zeros[int](t, dev), Zeros[int](t, dev), Zeros[int](t, dev)
			a, b, c := mediumFor(1), mediumFor(20), mediumFor(300)
			loop := braid.DoWhile(more,
				mixMediumOp(x.Range(), x, a, unused), mixMediumOp(x.Range(), x, b, total), countDownOp(left, more, total, history, c))
			run(loop)

			for wantLeft := passes; wantLeft > 0; {
				var ignored, sum kernel.Sum[int]
				for i := range want {
					mixMedium(i, want, a, &ignored)
					mixMedium(i, want, b, &sum)
				}
				countDown(&wantLeft, new(bool), new(sum.Value()), &wantHistory, c)
			}
			Holds(t, dev, x, want...)
			Holds(t, dev, history, wantHistory)
			isOptimised(t, dev, loop, "fused:", "persistent:")
			isOptimised(t, dev, braid.Seq(mixMediumOp(x.Range(), x, b, total), countDownOp(left, more, total, history, c)), "folded:")
		})
	})
}

func TestSetChangesALargeValueForLaterLaunchesOnly(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			for _, passes := range []int{1, 9} {
				want := indices(3)
				x := Array(t, dev, want)
				opFor := func(seed int) braid.Op { return braid.Repeat(passes, addLargestOp(x.Range(), x, largestFor(seed))) }
				g := braid.NewGraph(dev)
				node := g.Add(opFor(0))
				e, s := Instantiate(t, g), dev.NewStream()
				for seed := range 5 {
					OK(t, e.Set(node, opFor(seed)))
					e.Launch(s)
					for range passes {
						applyLargest(want, largestFor(seed))
					}
				}
				OK(t, s.Sync(Context(t)))
				Holds(t, dev, x, want...)
			}
		})
	})
}

// A long chain is launched as a compiled graph, which is updated while it runs.
func TestALongChainOfLargeValues(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, way := range []string{"stream", "flow"} {
			want := indices(3)
			x := Array(t, dev, want)
			ops := Sequence(1000, func(n int) braid.Op {
				m := mediumFor(n)
				for i := range want {
					shiftMedium(i, want, m)
				}
				return shiftMediumOp(x.Range(), x, m)
			})
			OK(t, ways[way](t, dev, ops...))
			Holds(t, dev, x, want...)
		}
	})
}

//braid:kernel
func shiftMedium(i kernel.Index, x []int, m medium) { x[i] += int(m.offsets[x[i]%len(m.offsets)]) }

// A brim is read only at constant offsets, so it stays in the argument if there is room.
type brim [440]int

//braid:kernel
func addBrims(t kernel.Thread, x []int, a, b brim, small [3]int8, _ struct{}, flag bool) {
	if flag {
		x[t.Rank()] = a[0] + a[len(a)-1] + b[1] + b[len(b)-1] + int(small[t.Rank()])
	}
}

func TestValuesOnBothSidesOfTheArgumentsLimit(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev, 3)
		a, b := brim{0: 10, 439: 200}, brim{1: 3000, 439: 40_000}
		OK(t, Run(t, dev, addBrimsOp(braid.Blocks(1).Threads(3), x, a, b, [3]int8{1, -2, 3}, struct{}{}, true)))
		Holds(t, dev, x, 43_211, 43_208, 43_213)
	})
}

type (
	five       struct{ a, b, c, d, e kernel.Vol[int] }
	twentyFive struct{ a, b, c, d, e five }
)

func (f five) sum(i, j, k int) int {
	return f.a.At(i, j, k) + f.b.At(i, j, k) + f.c.At(i, j, k) + f.d.At(i, j, k) + f.e.At(i, j, k)
}

func (f twentyFive) sum(i, j, k int) int {
	return f.a.sum(i, j, k) + f.b.sum(i, j, k) + f.c.sum(i, j, k) + f.d.sum(i, j, k) + f.e.sum(i, j, k)
}

// sumVolumes has more addresses, extents and strides than a launch's argument holds. It reads its last parameters last.
//
//braid:kernel
func sumVolumes(i, j, k kernel.Index, a, b, c, d twentyFive, scale int8, out kernel.Vol[int], total *kernel.Sum[int]) {
	sum := (a.sum(i, j, k) + b.sum(i, j, k) + c.sum(i, j, k) + d.sum(i, j, k)) * int(scale)
	out.Set(i, j, k, sum)
	total.Add(sum)
}

func TestMoreArraysThanTheArgumentHolds(t *testing.T) {
	eachWay(t, func(t *testing.T, dev *braid.Device, run func(...braid.Op)) {
		const volumes = 100
		all := Array(t, dev, indices(4*volumes), volumes, 2, 2)
		taken := 0
		next := func() *braid.Array[int] {
			taken++
			return all.View(braid.Box(braid.Span(taken-1, taken), braid.Span(0, 2), braid.Span(0, 2)))
		}
		nextFive := func() fiveArrays { return fiveArrays{next(), next(), next(), next(), next()} }
		nextGroup := func() twentyFiveArrays {
			return twentyFiveArrays{nextFive(), nextFive(), nextFive(), nextFive(), nextFive()}
		}
		a, b, c, d := nextGroup(), nextGroup(), nextGroup(), nextGroup()
		out, total := Zeros[int](t, dev, 1, 2, 2), Zeros[int](t, dev)
		run(sumVolumesOp(out.Range(), a, b, c, d, -2, out, total))
		const first = -2 * 4 * volumes * (volumes - 1) / 2
		Holds(t, dev, out, first, first-2*volumes, first-4*volumes, first-6*volumes)
		Holds(t, dev, total, 4*first-12*volumes)

		tooSmall := Zeros[int](t, dev, 1, 2, 1)
		err := Run(t, dev, sumVolumesOp(out.Range(), a, b, c, d, 1, tooSmall, total))
		if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Argument != "out" || fault.Index[2] != 1 {
			t.Errorf("got %v, want a fault in the last column of out", err)
		}
	})
}

// hoard has the most local memory. Each pass of its loop must find that zeroed again.
//
//braid:kernel
func hoard(i kernel.Index, x []int) {
	for range 1 + i {
		var counts [ir.MaxLocalBytes / 4]int32
		last := len(counts) - 1
		counts[last-x[i]%2]++
		counts[x[i]%2]++
		x[i] += int(10*counts[last] + 100*counts[i])
	}
}

func TestTheLargestLocalArray(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		want := []int{0, 1, 2}
		x := Array(t, dev, want)
		OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, hoardOp(x.Range(), x), hoardOp(x.Range(), x))), 1))
		for range 2 {
			for i := range want {
				hoard(i, want)
			}
		}
		Holds(t, dev, x, want...)
	})
}
