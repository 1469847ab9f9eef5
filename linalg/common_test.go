package linalg_test

// This file makes the arguments of random cases, and runs their ops in every way that Braid has.

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/linalg"
)

// An arena is the memory of one case. All the arguments are views of it, so
// that they can overlap, and so that a write outside the result is seen.
type arena[T linalg.Float] struct {
	random      *rand.Rand
	data        []T
	mayOverlap  bool
	latestStart int
}

func newArena[T linalg.Float](random *rand.Rand) *arena[T] {
	return &arena[T]{random: random, mayOverlap: random.IntN(3) == 0}
}

// A window is a view of an arena: the first elements of each dimension of an array that begins at start.
type window struct {
	start        int
	shape, outer []int
}

// window returns a new window, which may have gaps. The elements are small integers, so that every order of adding gives the same sum.
func (m *arena[T]) window(shape ...int) window {
	w := window{start: len(m.data) + m.random.IntN(2), shape: shape, outer: slices.Clone(shape)}
	for dim := range shape {
		if m.random.IntN(3) == 0 {
			w.outer[dim] += m.random.IntN(3)
		}
	}
	if m.mayOverlap {
		w.start = m.latestStart + m.random.IntN(2)*m.random.IntN(5)
	}
	m.latestStart = w.start
	for len(m.data) <= w.start+sizeOf(w.outer) {
		m.data = append(m.data, T(m.random.IntN(9)-4))
	}
	return w
}

// vector returns a new window that is a vector, a row or a column.
func (m *arena[T]) vector(length int) window {
	return m.window(pick(m.random, []int{length}, []int{length, 1}, []int{1, length})...)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func sizeOf(shape []int) int {
	size := 1
	for _, extent := range shape {
		size *= extent
	}
	return size
}

func viewOf[T any](whole *braid.Array[T], w window) *braid.Array[T] {
	var spans []braid.Range
	for _, extent := range w.shape {
		spans = append(spans, braid.Span(0, extent))
	}
	return whole.View(braid.Span(w.start, w.start+sizeOf(w.outer))).Reshape(w.outer...).View(braid.Box(spans...))
}

// place returns where an element of the window, counted in row-major order, is in its arena.
func (w window) place(element int) int {
	place, stride := w.start, 1
	for dim, extent := range slices.Backward(w.shape) {
		place += element % extent * stride
		element /= extent
		stride *= w.outer[dim]
	}
	return place
}

func read[T linalg.Float](data []T, w window) []float64 {
	return Sequence(sizeOf(w.shape), func(i int) float64 { return float64(data[w.place(i)]) })
}

func write[T linalg.Float](data []T, w window, values []float64) {
	for i, v := range values {
		data[w.place(i)] = T(v)
	}
}

// planeOf returns a matrix of the elements of a window that is not empty. A single matrix stands for every plane.
func planeOf(elements []float64, w window, plane int, isTransposed bool) mat.Matrix {
	rows, cols := w.shape[len(w.shape)-2], w.shape[len(w.shape)-1]
	m := mat.NewDense(rows, cols, elements[plane*rows*cols%len(elements):][:rows*cols])
	if isTransposed {
		return m.T()
	}
	return m
}

// A trial is an op on an arena, and the same on the host.
type trial[T linalg.Float] struct {
	about  any
	op     func(whole *braid.Array[T]) braid.Op
	onHost func(data []T)
	// tolerance is the relative error that an element may have.
	tolerance float64
}

// A way runs an op on some data, and leaves the result there.
type way[T any] struct {
	name string
	run  func(t *testing.T, dev *braid.Device, data []T, op func(*braid.Array[T]) braid.Op)
}

func waysFor[T any]() []way[T] {
	type maker = func(*braid.Array[T]) braid.Op
	return []way[T]{
		{"stream", func(t *testing.T, dev *braid.Device, data []T, op maker) {
			whole := Array(t, dev, data)
			OK(t, Run(t, dev, op(whole), braid.Download(data, whole)))
		}},
		{"flow", func(t *testing.T, dev *braid.Device, data []T, op maker) {
			f := flow.New(dev)
			f.Do(op(flow.Bind(f, data)))
			OK(t, f.Finish(Context(t)))
		}},
		{"recorded flow", func(t *testing.T, dev *braid.Device, data []T, op maker) {
			g, err := flow.Record(dev, func(f *flow.Flow) { f.Do(op(flow.Bind(f, data))) })
			OK(t, err)
			OK(t, g.Check())
			OK(t, Launch(t, dev, Instantiate(t, g), 1))
		}},
		{"capture", func(t *testing.T, dev *braid.Device, data []T, op maker) {
			whole, s, g := Array(t, dev, data), dev.NewStream(), braid.NewGraph(dev)
			OK(t, s.BeginCapture(g, braid.Global))
			s.Do(op(whole))
			_, err := s.EndCapture()
			OK(t, err)
			OK(t, Launch(t, dev, Instantiate(t, g), 1))
			copy(data, Get(t, dev, whole))
		}},
		{"loop in a graph", func(t *testing.T, dev *braid.Device, data []T, op maker) {
			// Each pass starts from the same data, and from the temporaries that the pass before has left.
			first, whole, passesLeft, again := Array(t, dev, data), Zeros[T](t, dev, len(data)), Array(t, dev, []int{2}), Zeros[bool](t, dev)
			loop := braid.DoWhile(again, braid.Copy(whole, first), op(whole), countDownOp(passesLeft, again))
			OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, loop)), 1))
			copy(data, Get(t, dev, whole))
		}},
	}
}

//braid:kernel
func countDown(passesLeft *int, again *bool) {
	*passesLeft--
	*again = *passesLeft > 0
}

// A generator makes a random trial. The scale is 1 on the interpreter, and larger on a real device.
type generator[T linalg.Float] func(m *arena[T], scale int) trial[T]

// forAll holds some trials of each type against the host, on every device and in every way.
func forAll(t *testing.T, cases int, of32 generator[float32], of64 generator[float64]) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		cases, scale := cases, 4
		if dev.Info().Name == Interpreter {
			scale = 1
		}
		if IsGPU(dev) || testing.Short() { // a GPU compiles a kernel for nearly every case
			cases = (cases + 3) / 4
		}
		for seed := range cases {
			try(t, dev, 2*seed, scale, of32)
			try(t, dev, 2*seed+1, scale, of64)
		}
	})
}

func try[T linalg.Float](t *testing.T, dev *braid.Device, seed, scale int, generate generator[T]) {
	t.Helper()
	m := newArena[T](rand.New(rand.NewPCG(uint64(seed), uint64(scale))))
	c := generate(m, scale)
	ways := waysFor[T]()
	way := ways[seed%len(ways)]
	got, want := slices.Clone(m.data), slices.Clone(m.data)
	c.onHost(want)
	way.run(t, dev, got, c.op)
	for i := range got {
		if !isNear(float64(got[i]), float64(want[i]), c.tolerance) {
			t.Fatalf("seed %d, in a %s, %+v: element %d of the arena is %v, want %v", seed, way.name, c.about, i, got[i], want[i])
		}
	}
}

func isNear(got, want, tolerance float64) bool {
	if math.IsInf(want, 0) || math.IsNaN(want) {
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	}
	return math.Abs(got-want) <= tolerance*math.Abs(want)
}

// extent returns a number up to a limit, which is often 0 or 1.
func extent(random *rand.Rand, limit int) int {
	if random.IntN(6) == 0 {
		return pick(random, 0, 1, 1)
	}
	return 1 + random.IntN(limit)
}
