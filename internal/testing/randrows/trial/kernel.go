package trial

// This file has what the random kernels use, and the entries of their table.

import (
	"math"
	"reflect"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

const (
	// Border is how far the indices of a launch stay from the edges of its matrices.
	Border = 4
	// MaxThreads is the length of the kernels' shared array. A block has fewer threads.
	MaxThreads = 96
)

// Options is a struct that each kernel is passed.
type Options struct {
	Width int // of the launch's range
	Shift int // from −2 to 2
	On    bool
}

// A Peak is the greatest of some values, and the first place that has it.
type Peak struct {
	Value int32
	At    int
}

// Identity implements [kernel.Combiner].
func (Peak) Identity() Peak { return Peak{math.MinInt32, math.MaxInt} }

// Combine implements [kernel.Combiner].
func (p Peak) Combine(q Peak) Peak {
	if q.Value > p.Value || q.Value == p.Value && q.At < p.At {
		return q
	}
	return p
}

// Wrap brings an index that is less than a length out of range back into it.
func Wrap(index, length int) int {
	if index < 0 {
		index += length
	}
	if index >= length {
		index -= length
	}
	return index
}

// SinTimesCos calls a function that has two results.
func SinTimesCos(x float64) float64 {
	sin, cos := math.Sincos(x)
	return sin * cos
}

// A Constructor is what braid gen writes for a random kernel.
type Constructor[Over braid.Range | braid.Grid, A, B kernel.Number] = func(over Over,
	a, x *braid.Array[A], b, y *braid.Array[B], flat *braid.Array[A], flags, marks *braid.Array[bool], n int, s A, p Options,
	sum *braid.Array[A], most *braid.Array[B], seen *braid.Array[bool], best *braid.Array[Peak]) braid.Op

// A Kernel is one entry of a generated package's table.
type Kernel struct {
	number int
	a, b   reflect.Kind
	isLine bool

	// One of these is set.
	overRange func(braid.Range, arguments) braid.Op
	overGrid  func(braid.Grid, arguments) braid.Op
}

// OverMatrix returns the entry for a kernel of two indices.
func OverMatrix[A, B kernel.Number](number int, op Constructor[braid.Range, A, B]) Kernel {
	return Kernel{number: number, a: reflect.TypeFor[A]().Kind(), b: reflect.TypeFor[B]().Kind(), overRange: untyped(op)}
}

// OverLine returns the entry for a kernel of one index.
func OverLine[A, B kernel.Number](number int, op Constructor[braid.Range, A, B]) Kernel {
	k := OverMatrix(number, op)
	k.isLine = true
	return k
}

// OverGrid returns the entry for a kernel that takes a thread.
func OverGrid[A, B kernel.Number](number int, op Constructor[braid.Grid, A, B]) Kernel {
	return Kernel{number: number, a: reflect.TypeFor[A]().Kind(), b: reflect.TypeFor[B]().Kind(), overGrid: untyped(op)}
}

// arguments is what a launch is passed.
type arguments struct {
	*testCase
	memory []*braid.Array[byte]
	bools  [3]*braid.Array[bool] // flags, marks and seen, which cannot be made from bytes
}

func untyped[Over braid.Range | braid.Grid, A, B kernel.Number](op Constructor[Over, A, B]) func(Over, arguments) braid.Op {
	return func(over Over, args arguments) braid.Op {
		m := args.memory
		return op(over,
			inner(args, braid.Reinterpret[A](m[0])), inner(args, braid.Reinterpret[A](m[1])),
			inner(args, braid.Reinterpret[B](m[2])), inner(args, braid.Reinterpret[B](m[3])),
			braid.Reinterpret[A](m[4]), inner(args, args.bools[0]), inner(args, args.bools[1]),
			args.n, A(args.s), args.options,
			braid.Reinterpret[A](m[5]), braid.Reinterpret[B](m[6]), args.bools[2], braid.Reinterpret[Peak](m[7]))
	}
}

// inner returns the matrix within an array. It has gaps between its rows, where a stray store would show.
func inner[T any](args arguments, a *braid.Array[T]) *braid.Array[T] {
	whole := a.Reshape(args.rows+2, args.cols+2)
	return whole.View(whole.Range().Inner(1))
}
