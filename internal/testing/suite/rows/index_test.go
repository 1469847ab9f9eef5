package rows

// This file tests kernels that take indices.

import (
	"fmt"
	"math"
	"math/bits"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/rand"
)

//braid:kernel
func smooth(i, j kernel.Index, dst, src kernel.Mat[float64]) {
	dst.Set(i, j, 0.25*(src.At(i-1, j)+src.At(i+1, j)+src.At(i, j-1)+src.At(i, j+1)))
}

func TestAStencilRunsAsALoopAtEveryWidth(t *testing.T) {
	for cols := 5; cols < 24; cols++ {
		runsAs(t, func(s *scene) braid.Op {
			dst, src := noise[float64](s, 5, cols), noise[float64](s, 5, cols)
			return smoothOp(dst.Range().Inner(1), dst, src)
		}, "runs as a vector loop")
	}
}

func TestALaunchThatMayFaultCallsTheFunction(t *testing.T) {
	faultsWith(t, "index out of range [-1]", func(s *scene) braid.Op {
		dst, src := noise[float64](s, 5, 40), noise[float64](s, 5, 40)
		return smoothOp(dst.Range(), dst, src)
	}, "function: smooth", "is not proved for this launch")
}

func TestWithoutTheOptimiserTheFunctionRuns(t *testing.T) {
	_, explanation := run(t, false, func(s *scene) braid.Op {
		dst, src := noise[float64](s, 5, 40), noise[float64](s, 5, 40)
		return smoothOp(dst.Range().Inner(1), dst, src)
	})
	if !strings.Contains(explanation, "function: smooth") {
		t.Error(explanation)
	}
}

//braid:kernel
func shifted(i kernel.Index, dst, src []int, by int) { dst[i] = src[i+by] }

// The proof of one launch must serve no other that differs in anything that it has used.
func TestEachLaunchHasItsOwnProof(t *testing.T) {
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer dev.Close()
	dst, src := Zeros[int](t, dev, 50), Zeros[int](t, dev, 60)
	good := shiftedOp(dst.Range(), dst, src, 10)
	for _, bad := range []braid.Op{
		shiftedOp(dst.Range(), dst, src, 11),
		shiftedOp(dst.Range(), dst, src.View(braid.Span(0, 59)), 10),
		shiftedOp(braid.Span(-1, 50), dst, src, 10),
		shiftedOp(braid.Span(0, 51), dst, src, 9),
	} {
		OK(t, Run(t, dev, good))
		if err := Run(t, dev, bad); err == nil || !strings.Contains(err.Error(), "index out of range") {
			t.Errorf("got %v, want a fault", err)
		}
	}
}

//braid:kernel
func gather(i kernel.Index, dst, src []float32, from []int32) {
	dst[i]++
	dst[i] += src[from[i]]
}

func TestALoopMakesTheChecksThatDependOnData(t *testing.T) {
	program := func(length int) func(s *scene) braid.Op {
		return func(s *scene) braid.Op {
			dst := noise[float32](s, 100)
			return gatherOp(dst.Range(), dst, noise[float32](s, length), noise[int32](s, 100))
		}
	}
	runsAs(t, program(23), "runs as a row loop")
	faultsWith(t, "argument src", program(15), "runs as a row loop")
}

//braid:kernel
func validate(i kernel.Index, x []int, most int) {
	if x[i] > most {
		panic(fmt.Sprintf("%d at %d is too large", x[i], i))
	}
	x[i] *= 2
	if x[i] == most {
		panic("twice is too much")
	}
}

func TestAPanicHasGosWholeMessage(t *testing.T) {
	for most, words := range map[int]string{17: "18 at 2 is too large", 36: "twice is too much"} {
		faultsWith(t, words, func(s *scene) braid.Op {
			x := noise[int](s, 100)
			return validateOp(x.Range(), x, most)
		}, "runs as a row loop")
	}
}

//braid:kernel
func classify(i kernel.Index, out []int, offset, period, limit int) {
	x := i + offset
	out[i] = x%period + 100*(x/period%3)
	if x < limit || uint(x) == uint(limit)+5 {
		out[i] += 1000
	}
	if uint(x) > uint(limit) {
		out[i] += min(x, limit)&1 + max(x, limit)&2
	}
}

// A loop follows such values along a run of indices, which must end where a sum wraps or changes its sign.
func TestRunsEndAtTheEdgesOfTheIntegers(t *testing.T) {
	edges := []int{-20, 0, 7, math.MaxInt - 20, math.MaxInt, math.MinInt, math.MinInt + 9}
	for _, offset := range edges {
		for _, limit := range edges {
			for _, period := range []int{1, 3, 13, -5, math.MaxInt} {
				runsAs(t, func(s *scene) braid.Op {
					out := noise[int](s, 50)
					return classifyOp(out.Range(), out, offset, period, limit)
				}, "loop")
			}
		}
	}
}

//braid:kernel
func guardedDivision(i kernel.Index, x []int, a, b int) {
	if b != 0 {
		x[i] += a/b + i%b
	}
}

func TestADivisionThatIsMovedBeforeItsGuardDoesNotPanic(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		x := noise[int](s, 50)
		return guardedDivisionOp(x.Range(), x, 7, 0)
	}, "loop")
}

//braid:kernel
func addBoth(i kernel.Index, dst, a, b []float32) {
	dst[i] += a[i]
	dst[i] += b[i]
}

func TestArgumentsMayOverlap(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		x := noise[float32](s, 100)
		return addBothOp(x.Range(), x, x, x)
	}, "runs as a vector loop")
}

type particle struct {
	kind     uint8
	position [3]float32
}

//braid:kernel
func drift(i, j, k, l kernel.Index, cells kernel.Vol4[particle], step struct{ by [3]float32 }) {
	p := cells.Ptr(i, j, k, l)
	for axis := range p.position {
		p.position[axis] += step.by[axis] * float32(p.kind)
	}
}

func TestStructsInAViewOfFourDimensions(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		all := holding(s, func(at int) particle { return particle{kind: uint8(at % 5)} }, 4, 3, 4, 21)
		cells := all.View(all.Range().Inner(1))
		return driftOp(cells.Range(), cells, struct{ by [3]float32 }{[3]float32{1, 2, 3}})
	}, "loop")
}

//braid:kernel
func sumSquares(i kernel.Index, x []float32, total *kernel.Sum[float32], parts *kernel.Sum[complex128]) {
	if x[i] > 2 {
		total.Add(1 / x[i])
	}
	parts.Add(complex(1/float64(x[i]+1), 0.1))
}

func TestAFloatSumKeepsItsOrder(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		x := noise[float32](s, 100_003)
		return sumSquaresOp(x.Range(), x, noise[float32](s, 1), holding(s, func(int) complex128 { return 0 }, 1))
	}, "loop")
}

//braid:kernel
func normals(i kernel.Index, x []float64) {
	source := rand.New(1, uint64(i))
	x[i] = source.NormFloat64()
}

// Package rand has a logarithm and a cosine of its own, whose last bits differ from those of package math.
func TestNormalVariatesKeepTheirBits(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		x := noise[float64](s, 300)
		return normalsOp(x.Range(), x)
	}, "runs as a row loop")
}

//braid:kernel fma
func markedFMA(i kernel.Index, x []float64) {
	known := 1 + 0x1p-30
	x[i] = (x[i]*known + 0.1) + (known*known - 1)
}

func TestAKernelThatIsMarkedFMARoundsAsItsFunctionDoes(t *testing.T) {
	SkipIfGoFuses(t)
	runsAs(t, func(s *scene) braid.Op {
		x := holding(s, func(at int) float64 { return float64(at) / 1e9 }, 100)
		return markedFMAOp(x.Range(), x)
	}, "runs as a vector loop")
}

//braid:kernel
func axpy[T kernel.Number](i kernel.Index, y, x []T, a T) { y[i] += a * x[i+1] }

// A loop does not fuse, even where Go's compiler does so in the user's function.
func TestALoopRoundsEachProduct(t *testing.T) {
	const justAboveOne = 1 + 0x1p-30
	got, explanation := run(t, true, func(s *scene) braid.Op {
		y := holding(s, func(int) float64 { return -1 }, 1)
		return axpyOp(y.Range(), y, Array(t, s.dev, []float64{0, justAboveOne}), justAboveOne)
	})
	if want := fmt.Sprintln([]float64{0x1p-29}); got != want && !strings.Contains(explanation, "built for") {
		t.Errorf("got %s, want %s", got, want)
	}
}

func generic[T int | int32 | uint8 | float32 | float64](t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		y := noise[T](s, 70)
		return axpyOp(y.Range(), y, noise[T](s, 71), 3)
	}, "loop")
}

func TestTheInstancesOfAGenericKernelShareALoop(t *testing.T) {
	generic[int](t)
	generic[int32](t)
	generic[uint8](t)
	generic[float32](t)
	generic[float64](t)
}

//braid:kernel
func product(i, j kernel.Index, c, a, b kernel.Mat[float32], isUpper bool) {
	if isUpper && j < i {
		return
	}
	sum := c.At(i, j)
	for k := range a.Cols() {
		sum += a.At(i, k) * b.At(k, j)
	}
	c.Set(i, j, sum)
}

func TestAProductRunsInTiles(t *testing.T) {
	for _, c := range []struct {
		rows, depth, cols int
		says              string
	}{
		{9, 5, 700, "through its inner loop together"},
		{1, 2, 70_000, "through its inner loop together"},
		{40, 0, 33, "through its inner loop together"},
		{9, 5, 8, "its rows have fewer than 24 indices"},
	} {
		for _, isUpper := range []bool{false, true} {
			runsAs(t, func(s *scene) braid.Op {
				result := noise[float32](s, c.rows, c.cols)
				return productOp(result.Range(), result, noise[float32](s, c.rows, c.depth), noise[float32](s, c.depth, c.cols), isUpper)
			}, c.says)
		}
	}
}

//braid:kernel
func firstAbove(j kernel.Index, found []int, x kernel.Mat[float32], limit float32) {
	for k := range x.Rows() {
		if x.At(k, j) > limit {
			found[j] = k
			return
		}
	}
}

// A tile would go down every column as far as down the longest.
func TestAKernelThatReturnsByItsDataHasNoTiles(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		found := noise[int](s, 100)
		return firstAboveOp(found.Range(), found, noise[float32](s, 50, 100), 20)
	}, "loop\n")
}

//braid:kernel
func sumUnderLock(j kernel.Index, lock, total []int32, x kernel.Mat[int32]) {
	for !kernel.AtomicCompareAndSwap(&lock[0], 0, 1) {
	}
	sum := kernel.AtomicLoad(&total[0])
	for k := range x.Rows() {
		sum += x.At(k, j)
	}
	kernel.AtomicSwap(&total[0], sum)
	kernel.AtomicSwap(&lock[0], 0)
}

func TestNoIndexIsStoppedWhileItHoldsALock(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		return sumUnderLockOp(braid.Span(0, 64), unlocked(s), noise[int32](s, 1), noise[int32](s, 5, 64))
	})
}

//braid:kernel
func copyRows(i kernel.Index, dst, src kernel.Mat[uint8]) { copy(dst.Row(i), src.Row(i)) }

func TestCopyIsLeftToGo(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		return copyRowsOp(braid.Span(0, 5), noise[uint8](s, 5, 100), noise[uint8](s, 5, 100))
	}, "function: copyRows")
}

//braid:kernel
func addOnSomeSteps(i kernel.Index, x, extra []int, step int) {
	if step%10 == 0 {
		x[i] += extra[i]
	}
}

// The proof does not look at the step, so it must hold for every step or for none.
func TestAProofThatServesEveryStepReliesOnNone(t *testing.T) {
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer dev.Close()
	x, extra := Zeros[int](t, dev, 2000), Zeros[int](t, dev, 5)
	OK(t, Run(t, dev, addOnSomeStepsOp(x.Range(), x, extra, 1)))
	if err := Run(t, dev, addOnSomeStepsOp(x.Range(), x, extra, 10)); err == nil || !strings.Contains(err.Error(), "index out of range") {
		t.Errorf("got %v, want a fault", err)
	}
}

//braid:kernel
func escape(i kernel.Index, counts []int32, starts []float32) {
	z, count := starts[i], int32(0)
	for ; count < 40 && z < 5000; count++ {
		z *= 2
	}
	counts[i] = count
}

func TestLanesLeaveALoopAtDifferentTimes(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		counts := noise[int32](s, 101)
		return escapeOp(counts.Range(), counts, noise[float32](s, 101))
	}, "runs as a vector loop")
}

func TestAPrefixEndsWithinARow(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		dst, src := noise[float64](s, 6, 22), noise[float64](s, 6, 22)
		return smoothOp(braid.Prefix(dst.Range().Inner(1), Array(t, s.dev, []int{53})), dst, src)
	}, "runs as a vector loop")
}

//braid:kernel
func divideWide(i kernel.Index, x []uint32, by uint32) { x[i], _ = bits.Div32(1, x[i], by) }

func TestAFaultInPackageBitsNamesItsCall(t *testing.T) {
	for by, reason := range []string{"divide by zero", "overflow"} {
		program := func(s *scene) braid.Op {
			x := filled[uint32](s, 0, 8)
			return divideWideOp(x.Range(), x, uint32(by))
		}
		faultsWith(t, "index_test.go", program)
		faultsWith(t, reason, program)
	}
}
