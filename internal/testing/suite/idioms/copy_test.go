package idioms

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

const (
	rowLength = 200
	rowBytes  = 4 * rowLength
)

type row [rowLength]int32

func (r row) at(i int) int32 { return r[i%rowLength] }

func (r row) hash() (h int32) {
	for _, v := range r {
		h = h*31 + v
	}
	return h
}

func (r row) with(i int, v int32) row {
	r[i%rowLength] = v
	return r
}

func ramp(start int) (r row) {
	for j := range r {
		r[j] = int32(start + j)
	}
	return r
}

func someRows(n int) []row {
	return draws(n, func(r *rand.Rand) row { return ramp(r.IntN(1000)).with(r.IntN(1000), r.Int32()) })
}

// A model is as large as a value that is passed can be.
type model struct {
	scale   int32
	bias    [3]int32
	weights [4][4095]int32
}

func (m model) weight(layer, i int) int32 { return m.weights[layer][i] * m.scale }

func predict(m model, i int) int32 {
	layer := m.weights[i%4]
	if i%3 == 0 {
		layer = m.weights[3]
	}
	sum := m.weight(i%4, i) + layer[4094-i] + m.bias[i%3]
	for j, w := range m.weights[1] {
		if j > i {
			break
		}
		sum += w
	}
	return sum
}

//braid:kernel
func byValue(i kernel.Index, m model, out []int32) { out[i] = predict(m, i) }

func TestAValueThatIsOnlyReadIsNeverCopied(t *testing.T) {
	m := model{scale: 3, bias: [3]int32{5, 6, 7}}
	for layer := range m.weights {
		m.weights[layer] = [4095]int32(draws(4095+layer, (*rand.Rand).Int32))
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[int32](t, dev, 12)
		OK(t, Run(t, dev, byValueOp(out.Range(), m, out)))
		Holds(t, dev, out, Sequence(12, func(i int) int32 { return predict(m, i) })...)
		costs(t, irOf(t, byValueOp(out.Range(), m, out)), 0)
	})
}

type trainer struct {
	steps int
	inner struct {
		sums totalled
		last row
	}
}

//braid:kernel
func changesFields(i kernel.Index, in []trainer, out []int32) {
	t := in[0]
	t.steps += i
	t.inner.sums.total++
	t.inner.last[i] = -1
	out[i] = t.inner.sums.values.at(t.steps) + t.inner.sums.total + t.inner.last.hash()
}

func TestOnlyTheFieldsThatAreWrittenAreCopied(t *testing.T) {
	in := make([]trainer, 3)
	in[0].steps, in[0].inner.sums, in[0].inner.last = 5, totalled{ramp(3), 9}, ramp(50)
	costs(t, agree(t, in, changesFields, changesFieldsOp), rowBytes)
}

var (
	tableOfRows = [3]row{{1, 2, 199: 3}, {4, 5, 100: 6}, {7}}
	smallRows   = [3][4]int32{{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}}
)

//braid:kernel
func fromTables(i kernel.Index, in []int, out []int32) {
	r := tableOfRows[in[i]%3]
	small := smallRows[in[i]%3]
	for k, other := range tableOfRows {
		out[i] += other.at(in[i]+k) + r[k] + small[in[i]%4]
	}
	out[i] += r.hash()
}

func either(first bool, a, b row) row {
	if first {
		return a
	}
	return b
}

//braid:kernel
func fromArrays(i kernel.Index, in []row, out []int32) {
	var r row
	if i > 0 {
		r = in[i-1]
	}
	out[i] = r[i] + either(i%2 == 0, in[i], r).hash()
}

// A layer has both a large value and an array.
type layer struct {
	weights row
	out     []int32
}

func (l layer) set(i int) { l.out[i] = l.weights[i] + l.weights.at(i+1) }

//braid:kernel
func besideSlices(i kernel.Index, l layer) { l.set(i) }

func TestCopiesOfTablesAndElementsAreLeftOut(t *testing.T) {
	costs(t, agree(t, upTo(6), fromTables, fromTablesOp), 0)
	costs(t, agree(t, someRows(4), fromArrays, fromArraysOp), 0)
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[int32](t, dev, 3)
		op := besideSlicesOp(out.Range(), layerArrays{weights: ramp(10), out: out})
		OK(t, Run(t, dev, op))
		Holds(t, dev, out, 21, 23, 25)
		costs(t, irOf(t, op), 0)
	})
}

type particle struct {
	mass    float32
	history [12]float32
}

//braid:kernel
func fromSmallElements(i kernel.Index, in []particle, out []float32) {
	p := in[i]
	out[i] = p.history[i%12] * p.mass
}

//braid:kernel
func changesSmallElements(i kernel.Index, in []particle, out []float32) {
	history := in[i].history
	in[i].history[i%12] = -1
	out[i] = history[i%12]
}

func TestASmallCopyTakesMemoryOnlyIfItIsObserved(t *testing.T) {
	in := Sequence(3, func(i int) particle { return particle{2, [12]float32{1, 2, 3}} })
	costs(t, agree(t, in, fromSmallElements, fromSmallElementsOp), 0)
	costs(t, agree(t, in, changesSmallElements, changesSmallElementsOp), 48)
}

//braid:kernel
func takesOver(i kernel.Index, in []int, out []int32) {
	r := ramp(in[i])
	r[in[i]] = -1
	for k := range 3 {
		r = r.with(in[i]+k+1, r.at(k))
	}
	out[i] = r.hash()
	r = row{}
	r[in[i]]++
	out[i] += r.at(2)
}

type totalled struct {
	values row
	total  int32
}

//braid:kernel
func writesOtherField(i kernel.Index, in []int, out []int32) {
	var s totalled
	s.values[in[i]] = 7
	for j, v := range s.values {
		s.total += v * int32(j)
	}
	out[i] = s.total
}

//braid:kernel
func nestedLiteral(i kernel.Index, in []int, out []int32) {
	rows := [2]row{{1, 2, 3}, {int32(i), 199: 5}}
	out[i] = rows[in[i]%2][in[i]/2]
}

func TestOneVariableServesForItsCopies(t *testing.T) {
	costs(t, agree(t, upTo(4), takesOver, takesOverOp), rowBytes)
	costs(t, agree(t, upTo(4), writesOtherField, writesOtherFieldOp), rowBytes+16)
	costs(t, agree(t, upTo(6), nestedLiteral, nestedLiteralOp), 2*rowBytes)
}

//braid:kernel
func observed(i kernel.Index, in []row, out [][10]int32) {
	changed := in[i]
	changed[i] = -1
	out[i][0] = changed.hash() - in[i].hash()

	before := changed
	changed[i+1] = -2
	out[i][1] = before.hash() - changed.hash()

	for j, v := range changed {
		changed[(j+1)%rowLength] += v
	}
	changed, before = before, changed
	out[i][2] = before.hash() + 3*changed.hash()

	out[i][3] = changed.with(i, 9).hash() + changed.with(i+1, 8).hash() + changed.hash()

	kept := &before[3]
	before = in[i]
	out[i][4] = *kept

	same := changed
	if &same[i] != &changed[i] && same == changed {
		out[i][5] = 1
	}

	previous, current := ramp(1), ramp(2)
	for k := range 3 {
		previous, current = current, ramp(int(previous.at(k)*current.at(i)))
	}
	out[i][6] = previous.hash() - 5*current.hash()

	var first row
	for k := range 3 {
		r := ramp(k + i)
		if k == 0 {
			first = r
		}
	}
	out[i][7] = first[5]

	old := in[i]
	in[i] = ramp(i)
	out[i][8] = old.hash()

	captured := old
	change := func() { captured[i] = 4 }
	change()
	out[i][9] = captured.hash() - old.hash()
}

func TestACopyThatIsObservedIsMade(t *testing.T) { agree(t, someRows(3), observed, observedOp) }

//braid:kernel
func reverseRow(i kernel.Index, dst, src []row) {
	for j, v := range src[i] {
		dst[i][rowLength-1-j] = v
	}
}

//braid:kernel
func swapEnds(i kernel.Index, dst, src []row) {
	r := src[i]
	dst[i][0] = r[rowLength-1]
	dst[i][rowLength-1] = r[0]
}

//braid:kernel
func shift(x, y []int32, to, from int) { *(*row)(x[to:]) = row(y[from:]) }

func TestCopiesOfArgumentsThatOverlap(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		want := someRows(2)
		x := Array(t, dev, want)
		OK(t, Run(t, dev, reverseRowOp(x.Range(), x, x), swapEndsOp(x.Range(), x, x)))
		for i := range want {
			reverseRow(i, want, want)
			swapEnds(i, want, want)
		}
		Holds(t, dev, x, want...)
		costs(t, irOf(t, reverseRowOp(x.Range(), x, x)), rowBytes)
		costs(t, irOf(t, swapEndsOp(x.Range(), x, x)), 0)

		for _, offsets := range [][2]int{{0, 3}, {3, 0}, {2, 2}} {
			numbers := draws(rowLength+3, (*rand.Rand).Int32)
			y := Array(t, dev, numbers)
			op := shiftOp(y, y, offsets[0], offsets[1])
			OK(t, Run(t, dev, op))
			copy(numbers[offsets[0]:][:rowLength], numbers[offsets[1]:])
			Holds(t, dev, y, numbers...)
			costs(t, irOf(t, op), 0)
		}
	})
}

// acrossBarrier reads, in each thread, a copy that only another thread's write makes observable.
//
//braid:kernel
func acrossBarrier(t kernel.Thread, out []int32, s *kernel.Shared[row]) {
	s.Data[t.Rank()] = 1
	t.Barrier()
	if t.Rank() == 0 {
		t.Barrier()
		s.Data[1] = 2
		t.Barrier()
		return
	}
	before := s.Data
	t.Barrier()
	t.Barrier()
	out[t.Rank()] = 10*before[t.Rank()] + s.Data[t.Rank()]
}

func TestACopyOfSharedMemoryOutlastsBarriers(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[int32](t, dev, 3)
		OK(t, Run(t, dev, acrossBarrierOp(braid.Blocks(1).Threads(3), out)))
		Holds(t, dev, out, 0, 12, 11)
	})
}

type sample struct {
	levels [300]float32
	_      int16
	on     bool
}

//braid:kernel
func compareLarge(i kernel.Index, in []sample, out [][2]bool) {
	out[i] = [2]bool{in[i] == in[0], in[i] != sample{}}
}

func TestLargeValuesAreComparedByALoop(t *testing.T) {
	in := make([]sample, 5)
	in[1].levels[299] = 1
	in[2].levels[7] = float32(math.Copysign(0, -1))
	in[3].levels[0] = float32(math.NaN())
	in[4].on = true
	costs(t, agree(t, in, compareLarge, compareLargeOp), 0)
}

// A matrix is large, and yet fits in registers.
type matrix [6][6]float64

func (a matrix) transposed() (b matrix) {
	for i := range a {
		for j := range a {
			b[i][j] = a[j][i]
		}
	}
	return b
}

//braid:kernel
func transposes(i kernel.Index, in []matrix, out []matrix) {
	m := in[i]
	m[1][2] = 3
	for range i {
		m = m.transposed()
	}
	if m != in[i] {
		out[i] = m
	}
}

func TestValuesOfMiddleSize(t *testing.T) {
	in := draws(4, func(r *rand.Rand) (m matrix) {
		for k := range 36 {
			m[k/6][k%6] = r.Float64()
		}
		return m
	})
	agree(t, in, transposes, transposesOp)
}
