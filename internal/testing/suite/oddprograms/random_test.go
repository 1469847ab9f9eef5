package oddprograms

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/simgpu"
)

var (
	programs  = flag.Uint64("programs", 4, "how many random programs to run")
	sideScale = flag.Int("scale", 1, "multiplies the sides of the grids; above 4, no GPU is simulated")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first")
)

type array = *braid.Array[int]

// A step is an op, and the same done by the host, one kernel at a time.
type step struct {
	op     braid.Op
	byHand func() error
}

// A maker makes the program of one seed, on one device.
type maker struct {
	*rand.Rand
	t          *testing.T
	dev        *braid.Device
	flow       *flow.Flow // nil unless the grids are to be bound to slices
	rows, cols int
	grids      []array
	scalars    []array
	readers    []func() []int // of the results
	margin     int            // that most ranges leave at each end
	last       int            // the grid that was written last
	mayFault   bool           // it may yet get its one kernel that can
	tallies    array          // counts, for each index, the runs of a kernel that follows that one
	hasTemps   bool           // or else zeroed arrays take their place
	text       strings.Builder
}

// program returns the steps of a seed.
func (m *maker) program(seed uint64) []step {
	t, dev := m.t, m.dev
	m.Rand = rand.New(rand.NewPCG(seed, 1))
	m.rows = *sideScale * (4 + m.IntN(9))
	m.cols = *sideScale*4 + m.IntN(*sideScale*13)
	m.margin = m.IntN(2)
	m.mayFault = m.IntN(3) == 0
	m.tallies = m.result(Zeros[int](t, dev, m.rows*m.cols))
	var steps []step
	for number := range 4 {
		if number >= 2 && m.IntN(2) == 0 {
			m.grids = append(m.grids, m.temp())
			continue
		}
		values := Sequence(m.rows*m.cols, func(i int) int { return (i*i+31*i*number+number)%1009 - 300 })
		m.grids = append(m.grids, m.grid(values))
	}
	shared := m.result(Array(t, dev, []int{4, 5}))
	m.scalars = []array{m.result(Array(t, dev, []int{2})), m.result(Array(t, dev, []int{3})), shared.View(braid.Span(0, 1)), shared.View(braid.Span(1, 2))}
	for range 1 + m.IntN(3) {
		if m.IntN(2) == 0 {
			steps = append(steps, m.control(1))
		} else {
			steps = append(steps, m.steps(2)...)
			steps = append(steps, m.onHost())
			steps = append(steps, m.steps(2)...)
		}
	}
	return steps
}

// extents returns those of the array behind a grid, which is sometimes a vector.
func (m *maker) extents() []int {
	if m.IntN(3) == 0 {
		return []int{m.rows * m.cols}
	}
	return []int{m.rows, m.cols}
}

func (m *maker) grid(values []int) array {
	extents := m.extents()
	if m.flow == nil {
		return m.result(Array(m.t, m.dev, values, extents...)).Reshape(m.rows, m.cols)
	}
	m.readers = append(m.readers, func() []int { return values })
	return flow.Bind(m.flow, values, extents...).Reshape(m.rows, m.cols)
}

func (m *maker) temp() array {
	extents := m.extents()
	if m.hasTemps {
		return braid.Temp[int](extents...).Reshape(m.rows, m.cols)
	}
	return Zeros[int](m.t, m.dev, extents...).Reshape(m.rows, m.cols)
}

func (m *maker) result(a array) array {
	m.readers = append(m.readers, func() []int { return Get(m.t, m.dev, a) })
	return a
}

func (m *maker) contents() (all []int) {
	for _, read := range m.readers {
		all = append(all, read()...)
	}
	return all
}

func (m *maker) plain(op braid.Op) step {
	return step{op, func() error { return Run(m.t, m.dev, op) }}
}

func opsOf(steps []step) (ops []braid.Op) {
	for _, s := range steps {
		ops = append(ops, s.op)
	}
	return ops
}

func inTurn(steps ...step) step {
	return step{braid.Seq(opsOf(steps)...), func() error {
		for _, s := range steps {
			if err := s.byHand(); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (m *maker) steps(depth int) (steps []step) {
	for range 1 + m.IntN(5) {
		if depth < 3 && m.IntN(7) == 0 {
			steps = append(steps, m.control(depth+1))
		} else {
			steps = append(steps, m.task())
		}
	}
	return steps
}

// control returns a loop or a branch.
func (m *maker) control(depth int) step {
	kind, passes := m.IntN(6), []int{0, 1, 3, 8, 9, 9}[m.IntN(6)]
	if depth == 1 {
		kind, passes = m.IntN(3), 8+m.IntN(3)
	}
	fmt.Fprintf(&m.text, "control %d, %d passes {\n", kind, passes)
	defer m.text.WriteString("}\n")
	body := inTurn(m.steps(depth)...)
	repeated := inTurn(slices.Repeat([]step{body}, passes)...)
	flag := Zeros[bool](m.t, m.dev)
	switch kind {
	case 0, 1:
		return step{braid.Repeat(passes, body.op), repeated.byHand}
	case 2, 3:
		count := Zeros[int](m.t, m.dev)
		test := tickOp(count, passes, flag)
		return step{braid.Seq(braid.Fill(count, -1), test, braid.While(flag, body.op, test)), repeated.byHand}
	case 4:
		test, otherwise := m.plain(decideOp(flag, m.scalars[0])), m.task()
		return inTurn(test, step{braid.If(flag, body.op, otherwise.op), func() error {
			if Get(m.t, m.dev, flag)[0] {
				return body.byHand()
			}
			return otherwise.byHand()
		}})
	}
	index, cases := Zeros[int8](m.t, m.dev), []step{body, inTurn(), m.task()}
	return inTurn(m.plain(chooseOp(index, m.scalars[1])), step{braid.Switch(index, opsOf(cases)...), func() error {
		if chosen := int(Get(m.t, m.dev, index)[0]); 0 <= chosen && chosen < len(cases) {
			return cases[chosen].byHand()
		}
		return nil
	}})
}

// span returns some of n indices, with at least a margin at each end.
func (m *maker) span(n, margin int) (lo, hi int) {
	lo, hi = margin, n-margin
	switch m.IntN(14) {
	case 0:
		lo += m.IntN(hi - lo + 1)
		hi = lo + m.IntN(hi-lo+1)
	case 1:
		lo += m.IntN(hi - lo)
		hi = lo + 1
	case 2:
		hi = n / 2
	case 3:
		lo = n / 2
	case 4:
	default:
		lo = max(margin, m.margin)
		hi = n - lo
	}
	fmt.Fprintf(&m.text, " [%d:%d]", lo, hi)
	return lo, hi
}

func (m *maker) line(n, margin int) braid.Range { return braid.Span(m.span(n, margin)) }

func (m *maker) box(margin int) braid.Range {
	return braid.Box(m.line(m.rows, margin), m.line(m.cols, margin))
}

// scalar returns one that is in neither of two grids, but may be a cell of another.
func (m *maker) scalar(dst, src int) array {
	if other, at := m.IntN(len(m.grids)), m.IntN(m.rows*m.cols); m.IntN(4) == 0 && other != dst && other != src {
		fmt.Fprintf(&m.text, " cell %d of %d", at, other)
		return m.grids[other].Reshape(m.rows * m.cols).View(braid.Span(at, at+1))
	}
	number := m.IntN(len(m.scalars))
	fmt.Fprintf(&m.text, " scalar %d", number)
	return m.scalars[number]
}

// task returns a step that mostly reads the grid which the previous one wrote.
func (m *maker) task() step {
	from := m.last
	if m.IntN(3) == 0 {
		from = m.IntN(len(m.grids))
	}
	to := (from + 1 + m.IntN(len(m.grids)-1)) % len(m.grids)
	m.last = to
	fmt.Fprintf(&m.text, "%d from %d:", to, from)
	defer m.text.WriteString("\n")
	if m.mayFault && m.IntN(3) == 0 {
		m.mayFault = false
		return m.faulting(m.grids[to])
	}
	if m.IntN(5) == 0 {
		return m.relaxation(m.grids[to], m.grids[from])
	}
	if m.IntN(4) == 0 {
		return m.pipeline(m.grids[to], m.grids[from])
	}
	if m.IntN(3) == 0 {
		return m.plain(m.gridOp(m.IntN(10), m.grids[to], m.grids[from]))
	}
	n := m.rows * m.cols
	dst, src := m.grids[to].Reshape(n), m.grids[from].Reshape(n)
	if m.IntN(6) == 0 {
		n -= 2
		dstStart, srcStart := m.IntN(3), m.IntN(3)
		fmt.Fprint(&m.text, " views from ", dstStart, srcStart)
		dst, src = dst.View(braid.Span(dstStart, dstStart+n)), src.View(braid.Span(srcStart, srcStart+n))
	}
	return inTurn(m.lineSteps(dst, src, func() array { return m.scalar(to, from) })...)
}

// onHost returns a step in which the host changes a part of a grid.
func (m *maker) onHost() step {
	fmt.Fprint(&m.text, "host on ", m.last)
	defer m.text.WriteString("\n")
	return m.plain(braid.Update(m.grids[m.last].View(m.box(0)), func(_ context.Context, values []int) error {
		for i := range values {
			values[i] = 3*values[i] + i
		}
		return nil
	}))
}

// relaxation returns a sweep that is copied back, after some tasks at the sides of any grids.
func (m *maker) relaxation(next, a array) step {
	var steps []step
	for range m.IntN(5) {
		of, at := a, m.IntN(2)*(m.cols-1)
		if m.IntN(3) == 0 {
			of = m.grids[m.IntN(len(m.grids))]
		}
		column := func(at int) array { return of.View(braid.Box(braid.Span(0, m.rows), braid.Span(at, at+1))) }
		tasks := []braid.Op{braid.Fill(column(at), m.IntN(99)), braid.Copy(column(at), column(1)), edgeOp(braid.Span(0, m.rows), of, at, 2)}
		steps = append(steps, m.plain(tasks[m.IntN(len(tasks))]))
	}
	inner := a.Range().Inner(1)
	return inTurn(append(steps, m.plain(crossOp(inner, next, a)), m.plain(braid.Copy(a.View(inner), next.View(inner))))...)
}

// faulting returns a kernel that faults if it runs often enough, and one over another range that follows it.
func (m *maker) faulting(x array) step {
	left, n := Array(m.t, m.dev, []int{1 + m.IntN(9)}), x.Len()
	burn := burnOp(m.line(n, 1), x, left)
	return inTurn(m.plain(countDownOp(left)), m.plain(burn), m.plain(tallyOp(braid.Span(0, n), m.tallies, x)))
}

// pipeline returns stencils that go from one grid to another through temporaries of their own.
func (m *maker) pipeline(dst, src array) step {
	n, isFlat := dst.Len(), m.IntN(2) == 0
	var steps []step
	for left := 1 + m.IntN(2); left >= 0; left-- {
		next := dst
		if left > 0 {
			next = m.temp()
		}
		if isFlat {
			kind := []int{4, 5, 7, 8, 9, 13}[m.IntN(6)]
			steps = append(steps, m.plain(m.lineOps(kind, next.Reshape(n), src.Reshape(n), func() array { return m.scalars[0] })[0]))
		} else {
			steps = append(steps, m.plain(m.gridOp(1+m.IntN(4), next, src)))
		}
		src = next
	}
	return inTurn(steps...)
}

func (m *maker) gridOp(kind int, dst, src array) braid.Op {
	fmt.Fprint(&m.text, " grid op ", kind)
	switch kind {
	case 0, 1:
		return set2Op(m.box(0), dst, src)
	case 2, 3:
		return crossOp(m.box(1), dst, src)
	case 4:
		return slideOp(m.box(0), dst, src, walls{m.IntN(2) == 0, int32(m.IntN(3) - 1)})
	case 5:
		return flatOp(m.box(0), dst, src, m.cols)
	case 6:
		return edgeOp(m.line(m.rows, 0), src, m.IntN(2)*(m.cols-1), 1+m.IntN(m.cols-2))
	case 7:
		return braid.Fill(dst.View(m.box(0)), m.IntN(99))
	}
	part := m.box(0)
	return braid.Copy(dst.View(part), src.View(part))
}

func (m *maker) lineSteps(dst, src array, scalar func() array) (steps []step) {
	for _, op := range m.lineOps(m.IntN(29), dst, src, scalar) {
		steps = append(steps, m.plain(op))
	}
	return steps
}

func (m *maker) lineOps(kind int, dst, src array, scalar func() array) []braid.Op {
	n := dst.Len()
	fmt.Fprint(&m.text, " line op ", kind)
	one := func(ops ...braid.Op) []braid.Op { return ops }
	switch kind {
	case 0:
		return one(mixOp(m.line(n, 0), dst, 1))
	case 1:
		return one(mixHalvesOp(m.line(n*(1+m.IntN(2)), 0), braid.Reinterpret[int32](dst), 3))
	case 2:
		return one(moveOp(m.line(n, 0), dst, src))
	case 3:
		return one(scaleOp(m.line(n, 0), dst, src, scalar()))
	case 4:
		return one(keepOddOp(m.line(n, 0), dst, src))
	case 5:
		lo, hi := m.span(n, 1)
		by := m.IntN(2) * (n / 2)
		return one(shiftOp(braid.Span(lo-by, hi-by), dst, src, by+m.IntN(3)-1, by+m.IntN(3)-1))
	case 6:
		lo, hi := m.span(n, 1)
		return one(aheadOp(braid.Span(lo-2, hi-2), dst, src))
	case 7:
		return one(smoothOp(m.line(n, 1), dst, src))
	case 8:
		return one(clampOp(m.line(n, 0), dst, src))
	case 9:
		return one(wrapOp(m.line(n, 0), dst, src, int8(m.IntN(5)-2)))
	case 10:
		return one(reverseOp(m.line(n, 0), dst, src))
	case 11:
		return one(colourOp(m.line(n, 1), src, m.IntN(2)))
	case 12:
		return one(gatherOp(m.line(n, 0), dst, src))
	case 13:
		return one(scaleAndSumOp(m.line(n, 0), dst, src, scalar()))
	case 14:
		return one(sumOp(m.line(n, 0), src, scalar()))
	case 15:
		return one(sumOnceOp(src, m.IntN(n), scalar()))
	case 16:
		return one(countOddOp(m.line(n, 0), src, scalar()))
	case 17:
		return one(peekOp(m.line(n, 1), dst, src))
	case 18:
		return one(binsOp(m.line(n, 0), src, dst.View(braid.Span(1, 3))))
	case 19:
		return one(pokeOp(src, m.IntN(n), scalar()))
	case 20:
		return one(probeOp(scalar(), src, m.IntN(n)))
	case 21:
		return one(combineOp(scalar(), scalar()))
	case 22:
		lo, hi := m.span(n, 1)
		count := Zeros[int](m.t, m.dev)
		return one(shortenOp(count, scalar(), hi-lo), smoothOp(braid.Prefix(braid.Span(lo, hi), count), dst, src))
	case 23, 24:
		inner := m.line(n, 1)
		return one(smoothOp(inner, dst, src), braid.Copy(src.View(inner), dst.View(inner)))
	case 25:
		return one(clampOp(m.line(n, 0), dst, src), moveOp(m.line(n, 0), src, dst))
	case 26:
		return one(mixOp(m.line(n, 0), src, 2), smoothOp(m.line(n, 1), dst, src))
	}
	return one(mixOp(m.line(n, 0), src, 5))
}

// A way runs some ops on a device.
type way func(t *testing.T, dev *braid.Device, ops []braid.Op) error

func asExecutable(t *testing.T, dev *braid.Device, ops []braid.Op) error {
	e, err := GraphOf(dev, braid.Seq(ops...)).Instantiate()
	if err != nil {
		return err
	}
	defer e.Close()
	text, _ := e.Explain()
	t.Log(text)
	return Launch(t, dev, e, 1)
}

// byEditing records kernels that need no edges, and then puts the ops in their place.
func byEditing(t *testing.T, dev *braid.Device, ops []braid.Op) error {
	x := Zeros[int](t, dev, len(ops))
	g, err := flow.Record(dev, func(f *flow.Flow) {
		for i := range ops {
			f.Do(mixOp(braid.Span(i, i+1), x, 1))
		}
	})
	OK(t, err)
	e := Instantiate(t, g)
	OK(t, Launch(t, dev, e, 1))
	for i, node := range g.Nodes() {
		OK(t, e.Set(node, ops[i]))
	}
	return Launch(t, dev, e, 1)
}

func simulated(t *testing.T, gpu target.Target) *braid.Device {
	gpu.Blocking = target.Blocking{}
	return Simulated(t, simgpu.Options{Target: gpu, Seed: Seed(t), RaceChecks: math.MaxInt64})
}

// splitting returns a target on which recomputing always pays, and so does a launch for the inner indices.
// Some seeds take a feature away, or have persistent kernels return as often as they can.
func splitting(seed uint64) target.Target {
	gpu := TinyTarget(3)
	switch seed % 5 {
	case 0:
		gpu.PersistentLoops = false
	case 1:
		gpu.GridBarriers = false
	case 2:
		gpu.Thread.SliceCycles = 1
	}
	gpu.StencilFusion.RimInstructions = 0
	gpu.StencilFusion.LeastIndices = 1
	gpu.Rotation.BranchBytes = 0
	gpu.Rotation.StandInCopies = 0
	return gpu
}

// An outcome is what the steps of a seed leave when the host runs them in turn.
type outcome struct {
	seed     uint64
	err      error
	contents []int
	tally    int
}

// check requires that a way of running the program that a maker makes has the same outcome.
func (want outcome) check(m *maker, run way) {
	t := m.t
	err := run(t, m.dev, opsOf(m.program(want.seed)))
	var fault *braid.Fault
	switch {
	case err != nil && strings.Contains(err.Error(), "is a Temp that is read but never written"):
	case want.err == nil:
		OK(t, err)
		Equal(t, m.contents(), want.contents)
	case !errors.As(err, &fault) || fault.Kernel != "burn":
		t.Errorf("got %v, want %v", err, want.err)
	case m.tally() > want.tally:
		t.Errorf("what follows the fault has run %d times, want at most %d", m.tally(), want.tally)
	}
}

func (m *maker) tally() int { return slices.Max(Get(m.t, m.dev, m.tallies)) }

func (want outcome) checkExecutable(t *testing.T, dev *braid.Device) {
	want.check(&maker{t: t, dev: dev, hasTemps: true}, asExecutable)
}

func (want outcome) checkEdited(t *testing.T, dev *braid.Device) {
	want.check(&maker{t: t, dev: dev, hasTemps: true}, byEditing)
}

func (want outcome) checkFlow(t *testing.T, dev *braid.Device) {
	f := flow.New(dev)
	want.check(&maker{t: t, dev: dev, flow: f}, func(t *testing.T, _ *braid.Device, ops []braid.Op) error {
		for _, op := range ops {
			f.Do(op)
		}
		return f.Finish(Context(t))
	})
}

// plainCPU returns the device whose results are right by definition.
func plainCPU(t *testing.T) *braid.Device {
	cpu, err := braid.Open("cpu", braid.Optimise(false))
	OK(t, err)
	t.Cleanup(func() { OK(t, cpu.Close()) })
	return cpu
}

func TestOddProgramsGiveWhatTheirKernelsDoInTurn(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			oracle := &maker{t: t, dev: plainCPU(t)}
			steps := oracle.program(seed)
			t.Logf("%d×%d\n%v", oracle.rows, oracle.cols, &oracle.text)
			want := outcome{seed: seed, err: inTurn(steps...).byHand()}
			want.contents = oracle.contents()
			want.tally = oracle.tally()

			t.Run("executable", func(t *testing.T) { Real(t, want.checkExecutable) })
			t.Run("edited", func(t *testing.T) { Ordering(t, want.checkEdited) })
			t.Run("flow", func(t *testing.T) { Ordering(t, want.checkFlow) })
			if *sideScale <= 4 {
				t.Run("tiny", func(t *testing.T) { want.checkExecutable(t, simulated(t, splitting(seed))) })
				t.Run("full", func(t *testing.T) { want.checkExecutable(t, simulated(t, GPUTarget(2, 2048))) })
			}
		})
	}
}
