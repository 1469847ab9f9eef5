package stencilfusion

import (
	"errors"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

var weights = [3]int{1, 2, 5}

//braid:kernel
func blur(y, x kernel.Index, dst, src kernel.Mat[int]) {
	sum := 0
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			sum += weights[dy+1] * src.At(y+dy, x+dx)
		}
	}
	dst.Set(y, x, sum)
}

//braid:kernel
func crossClamped(y, x kernel.Index, dst, src kernel.Mat[int]) {
	up, down, left, right := max(y-1, 0), min(y+1, src.Rows()-1), max(x-1, 0), min(x+1, src.Cols()-1)
	dst.Set(y, x, src.At(up, x)+2*src.At(down, x)+3*src.At(y, left)+5*src.At(y, right))
}

//braid:kernel
func crossWrapped(y, x kernel.Index, dst, src kernel.Mat[int]) {
	rows, cols := src.Rows(), src.Cols()
	dst.Set(y, x, src.At((y+rows-1)%rows, x)+2*src.At((y+1)%rows, x)+3*src.At(y, (x+cols-1)%cols)+5*src.At(y, (x+1)%cols))
}

//braid:kernel
func gradient(y, x kernel.Index, gy, gx, u kernel.Mat[int]) {
	gy.Set(y, x, u.At(y+1, x)-u.At(y, x))
	gx.Set(y, x, 3*u.At(y, x+1)-u.At(y, x))
}

//braid:kernel
func divergence(y, x kernel.Index, dst, gy, gx kernel.Mat[int]) {
	dst.Set(y, x, gy.At(y, x)-gy.At(y-1, x)+7*gx.At(y, x)-gx.At(y, x-1))
}

type slope struct {
	y int
	x int32
}

//braid:kernel
func gradientOfStructs(y, x kernel.Index, g kernel.Mat[slope], u kernel.Mat[int]) {
	g.Set(y, x, slope{u.At(y+1, x) - u.At(y, x), int32(3*u.At(y, x+1) - u.At(y, x))})
}

//braid:kernel
func divergenceOfStructs(y, x kernel.Index, dst kernel.Mat[int], g kernel.Mat[slope]) {
	dst.Set(y, x, g.At(y, x).y-g.At(y-1, x).y+int(7*g.At(y, x).x-g.At(y, x-1).x))
}

//braid:kernel
func gradientInPlanes(y, x kernel.Index, g kernel.Vol[int], u kernel.Mat[int]) {
	for q := range 2 {
		g.Set(q, y, x, u.At(y+1-q, x+q)-(q+2)*u.At(y, x))
	}
}

//braid:kernel
func divergenceOfPlanes(y, x kernel.Index, dst kernel.Mat[int], g kernel.Vol[int]) {
	sum := 0
	for q := range 3 { // nothing writes the last
		sum += 5*g.At(q, y, x) - g.At(q, y-1+q%2, x-q%2)
	}
	dst.Set(y, x, sum)
}

//braid:kernel
func tripleAndTotal(y, x kernel.Index, dst, src kernel.Mat[int], sum *kernel.Sum[int]) {
	dst.Set(y, x, 3*src.At(y, x))
	sum.Add(src.At(y, x))
}

//braid:kernel
func tripleAndCount(y, x kernel.Index, dst, src kernel.Mat[int], n *int) {
	dst.Set(y, x, 3*src.At(y, x))
	kernel.AtomicAdd(n, 1)
}

//braid:kernel
func lookUp(y, x kernel.Index, dst, src kernel.Mat[int], table []int) {
	dst.Set(y, x, table[src.At(y, x)])
}

//braid:kernel
func invertNeighbours(y, x kernel.Index, dst, src kernel.Mat[int]) {
	dst.Set(y, x, 1000/(src.At(y, x-1)+src.At(y, x+1)-21))
}

func temp(name string) *braid.Array[int] { return braid.Temp[int](side, side).Named(name) }

// withGrids returns a program's ops, given those over an input and an output.
func withGrids(ops func(s *scene, out, in *braid.Array[int]) []braid.Op) func(*scene) []braid.Op {
	return func(s *scene) []braid.Op { return ops(s, s.grid("out", side, side), s.grid("in", side, side)) }
}

// pair is withGrids for two kernels, and a Temp or another array between them.
func pair(isTemp bool, first stencil, produced braid.Range, second stencil, consumed braid.Range) func(*scene) []braid.Op {
	return withGrids(func(s *scene, out, in *braid.Array[int]) []braid.Op {
		between := temp("between")
		if !isTemp {
			between = s.grid("between", side, side)
		}
		return []braid.Op{first(produced, between, in), second(consumed, out, between)}
	})
}

type stencil func(r braid.Range, dst, src *braid.Array[int]) braid.Op

var (
	recomputes = []string{"gpu recomputed:", "gpu no dropped:", "gpu no unchanged:"}
	drops      = []string{"gpu recomputed:", "gpu dropped:", "gpu no unchanged:"}
	lower      = box(0, side-1, 0, side-1)
)

func recomputablePrograms() []program {
	return []program{
		{"offsets", 0, pair(true, blurOp, interior, diffuseOp, whole.Inner(2)), drops},
		{"offsets, into an array", 0, pair(false, blurOp, interior, diffuseOp, whole.Inner(2)), recomputes},
		{"zeros beyond the producer", 0, pair(true, diffuseOp, interior, blurOp, interior), drops},
		{"memory beyond the producer", 0, pair(false, diffuseOp, interior, crossClampedOp, whole), recomputes},
		{"clamping", 0, pair(true, crossClampedOp, whole, crossClampedOp, whole), drops},
		{"wrapping", 0, pair(true, crossWrappedOp, whole, crossWrappedOp, whole), drops},
		{"wrapping, into an array", 0, pair(false, crossClampedOp, whole, crossWrappedOp, whole), recomputes},
		{"wrapping beyond the producer", 0, pair(false, tripleOp, lower, crossWrappedOp, whole), recomputes},
		{"stores at an offset", 0, withGrids(func(_ *scene, out, in *braid.Array[int]) []braid.Op {
			between := temp("between")
			return []braid.Op{shiftRightOp(lower, between, in), crossClampedOp(whole, out, between)}
		}), drops},
		{"two results", 0, withGrids(func(_ *scene, out, in *braid.Array[int]) []braid.Op {
			gy, gx := temp("gy"), temp("gx")
			return []braid.Op{gradientOp(lower, gy, gx, in), divergenceOp(interior, out, gy, gx)}
		}), append(drops, "gpu dropped: gy", "gpu dropped: gx")},
		{"two independent producers", 0, withGrids(func(s *scene, out, in *braid.Array[int]) []braid.Op {
			gy, gx := temp("gy"), temp("gx")
			return []braid.Op{tripleOp(whole, gy, in), crossClampedOp(whole, gx, s.grid("other", side, side)), divergenceOp(interior, out, gy, gx)}
		}), append(drops, "gpu dropped: gy", "gpu dropped: gx")},
		{"structs", 0, withGrids(func(_ *scene, out, in *braid.Array[int]) []braid.Op {
			g := braid.Temp[slope](side, side)
			return []braid.Op{gradientOfStructsOp(lower, g, in), divergenceOfStructsOp(interior, out, g)}
		}), drops},
		{"planes", 0, withGrids(func(s *scene, out, in *braid.Array[int]) []braid.Op {
			g := s.grid("g", 3, side, side)
			return []braid.Op{gradientInPlanesOp(lower, g, in), divergenceOfPlanesOp(interior, out, g)}
		}), recomputes},
		{"a chain of four", 0, withGrids(func(_ *scene, out, in *braid.Array[int]) []braid.Op {
			p, q, r := temp("p"), temp("q"), temp("r")
			return []braid.Op{tripleOp(whole, p, in), tripleOp(whole, q, p), crossClampedOp(whole, r, q), diffuseOp(interior, out, r), addOp(interior, out, out)}
		}), append(drops, "gpu dropped: p", "gpu dropped: q", "gpu dropped: r")},
		{"a temporary that a later kernel needs", 0, withGrids(func(s *scene, out, in *braid.Array[int]) []braid.Op {
			p, q, copied := temp("p"), s.grid("q", side, side), s.grid("copied", side, side)
			return []braid.Op{tripleOp(whole, p, in), tripleOp(whole, q, p), diffuseOp(interior, out, q), braid.Copy(copied, p)}
		}), recomputes},
		{"a producer that reduces", 0, withGrids(func(s *scene, out, in *braid.Array[int]) []braid.Op {
			between := temp("between")
			return []braid.Op{tripleAndTotalOp(whole, between, in, s.counter("sum")), diffuseOp(interior, out, between)}
		}), drops},
		{"in a loop that rotates", 9, withGrids(func(_ *scene, next, a *braid.Array[int]) []braid.Op {
			between := temp("between")
			return []braid.Op{crossWrappedOp(whole, between, a), crossClampedOp(whole, next, between), braid.Copy(a, next)}
		}), append(drops, "rotated:", "gpu persistent:")},
	}
}

//braid:kernel
func shiftRight(y, x kernel.Index, dst, src kernel.Mat[int]) { dst.Set(y, x+1, 3*src.At(y, x)) }

func TestProducersAreRecomputed(t *testing.T) { checkAll(t, recomputablePrograms()) }

func TestWhatIsNotRecomputed(t *testing.T) {
	refuses := func(reason string) []string {
		return []string{"no recomputed:", "gpu Nor does Braid recompute what it reads, as " + reason}
	}
	before := func(producer func(s *scene, between, in *braid.Array[int]) braid.Op) func(*scene) []braid.Op {
		return withGrids(func(s *scene, out, in *braid.Array[int]) []braid.Op {
			between := s.grid("between", side, side)
			return []braid.Op{producer(s, between, in), diffuseOp(interior, out, between)}
		})
	}
	checkAll(t, []program{
		{"an atomic", 0, before(func(s *scene, between, in *braid.Array[int]) braid.Op {
			return tripleAndCountOp(whole, between, in, s.counter("n"))
		}), refuses("tripleAndCount has atomics")},
		{"a check", 0, before(func(s *scene, between, in *braid.Array[int]) braid.Op {
			return lookUpOp(whole, between, in, s.grid("table", 1009))
		}), refuses("it cannot prove that lookUp never faults")},
		{"a store on some condition", 0, before(func(_ *scene, between, in *braid.Array[int]) braid.Op {
			return halveEvenOp(whole, between, in)
		}), refuses("halveEven does not always store")},
		{"a producer in place", 0, before(func(_ *scene, between, in *braid.Array[int]) braid.Op {
			return addOp(whole, between, in)
		}), refuses("add writes between, which the recomputation would read")},
		{"a consumer that writes the input", 0, withGrids(func(_ *scene, _, in *braid.Array[int]) []braid.Op {
			between := temp("between")
			return []braid.Op{tripleOp(whole, between, in), diffuseOp(interior, in, between)}
		}), refuses("diffuse writes in, which the recomputation would read")},
		{"a part that changes the input in between", 0, withGrids(func(s *scene, out, in *braid.Array[int]) []braid.Op {
			between := temp("between")
			return []braid.Op{shiftRightOp(lower, between, in), addOp(lower, in, in), addShiftedOp(lower, out, between, 0, 0)}
		}), refuses("add writes in")},
		{"a later kernel that writes the input", 0, withGrids(func(_ *scene, out, in *braid.Array[int]) []braid.Op {
			between := temp("between")
			return []braid.Op{tripleOp(whole, between, in), diffuseOp(interior, out, between), addOp(interior, in, out)}
		}), []string{"gpu recomputed:", "gpu add at…cannot be fused with diffuse(triple)"}},
	})
}

// If its rim costs next to nothing to launch, a small grid is split like a large one.
func TestALargeLaunchIsSplitIntoItsInnerIndicesAndARim(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	dev := Limited(t, func(gpu *target.Target) {
		gpu.Blocking = target.Blocking{}
		gpu.StencilFusion.RimInstructions = 1
		gpu.StencilFusion.LeastIndices = 1
	})
	for _, p := range recomputablePrograms() {
		p.says = nil
		if slices.Contains([]string{"zeros beyond the producer", "clamping", "wrapping", "in a loop that rotates"}, p.name) {
			p.says = []string{"recomputed:…has a launch for"}
		}
		t.Run(p.name, func(t *testing.T) { p.check(t, dev) })
	}
}

//braid:kernel
func powers(y, x kernel.Index, dst, src kernel.Mat[int]) {
	v := src.At(y, x)
	for range 30 {
		v = v*v + 1
	}
	dst.Set(y, x, v)
}

func TestRecomputingMustPay(t *testing.T) {
	for _, test := range []struct {
		producer stencil
		n        int
		want     bool
	}{{powersOp, 100, true}, {powersOp, 4000, false}, {tripleOp, 4000, true}} {
		in, between, out := braid.Temp[int](test.n, test.n), braid.Temp[int](test.n, test.n), braid.Temp[int](test.n, test.n)
		launches := launchesOf(t, nil, braid.Fill(in, 1), test.producer(in.Range(), between, in), blurOp(in.Range().Inner(1), out, between))
		if isRecomputed := len(launches) == 1; isRecomputed != test.want {
			t.Errorf("at size %d there are %d launches, from %s on", test.n, len(launches), plan.Title(launches[0]))
		}
	}
}

func TestANewSizeRecomputesWithTheSameKernels(t *testing.T) {
	cache := new(optimise.Cache)
	codes := map[plan.CodeID]bool{}
	for _, n := range []int{6000, 7001} {
		in, between, out := braid.Temp[int](n, n), braid.Temp[int](n, n), braid.Temp[int](n, n)
		for _, l := range launchesOf(t, cache, braid.Fill(in, 1), blurOp(in.Range().Inner(1), between, in), crossWrappedOp(in.Range(), out, between)) {
			codes[l.Code.ID] = true
		}
	}
	if len(codes) != 2 { // for the inner indices, and for the rim
		t.Errorf("two sizes have %d kernels", len(codes))
	}
}

func TestAFaultOfAConsumerNamesItsKernelAndIndex(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	Each(t, func(t *testing.T, dev *braid.Device) {
		start := make([]int, side*side)
		start[5*side+3], start[5*side+5] = 3, 4
		for _, between := range []*braid.Array[int]{temp("between"), Zeros[int](t, dev, side, side)} {
			in, out := Array(t, dev, start, side, side), Zeros[int](t, dev, side, side)
			second, line := invertNeighboursOp(interior, out, between), Here()
			e := Instantiate(t, GraphOf(dev, tripleOp(whole, between, in), second))
			text, _ := e.Explain()
			err := Launch(t, dev, e, 1)
			fault, _ := errors.AsType[*braid.Fault](err)
			if fault == nil || fault.Kernel != "invertNeighbours" || !slices.Equal(fault.Index, []int{5, 4}) || !hasLine(err.Error(), line) {
				t.Errorf("the error is %v", err)
			}
			if hasLine(text, "recomputed: triple") != RunsIR(dev) {
				t.Error(text)
			}
		}
	})
}
