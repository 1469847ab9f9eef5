package generics

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func gather[T any](i kernel.Index, dst, src []T, at []int32) { dst[i] = src[at[i]] }

// A tagged has offsets that depend on both the size and the alignment of T.
type tagged[T any] struct {
	tag   uint8
	value T
	after uint16
	_     struct{}
}

// shuffleAbout moves elements in each way that a kernel can, within one row.
//
//braid:kernel
func shuffleAbout[T any](i kernel.Index, rows kernel.Mat[T], filler T, tags []tagged[T]) {
	row := rows.Row(i)
	row[0], row[1] = row[1], row[0]
	a, b := row[2], filler
	for range i + 1 {
		a, b = b, a
	}
	var kept [3]T
	kept[i%3] = a
	kept[(i+1)%3] = b
	copy(row[2:], kept[:])
	copy(row[6:], row[5:])
	clear(row[5:6])
	if p := &row[0]; p != &rows.Row(0)[0] {
		tags[i] = tagged[T]{tag: tags[i].tag + 1, value: *p, after: uint16(unsafe.Sizeof(tags[i]))}
	}
}

// sortByKey sorts the pairs of each block by exchanging neighbours.
//
//braid:kernel
func sortByKey[K int16 | float64, V any](t kernel.Thread, keys []K, values []V, s *kernel.Shared[[4]pair[K, V]]) {
	me, at := t.Rank(), t.Global().X
	s.Data[me] = pair[K, V]{keys[at], values[at]}
	for round := range 4 {
		t.Barrier()
		if me%2 == round%2 && me < 3 && s.Data[me].key > s.Data[me+1].key {
			s.Data[me], s.Data[me+1] = s.Data[me+1], s.Data[me]
		}
	}
	t.Barrier()
	keys[at], values[at] = s.Data[me].key, s.Data[me].value
}

// A batch is too long to be taken apart.
type batch[T any] struct {
	count  int16
	values [40]T
}

// passOn gives each lane its neighbour's element, by way of batches that are copied whole.
//
//braid:kernel
func passOn[T any](t kernel.Thread, x []T, batches []batch[T]) {
	var own batch[T]
	received := kernel.ShuffleXor(t, pair[int8, T]{int8(t.Lane()), x[t.Rank()]}, 1)
	own.values[39-received.key] = received.value
	before := batches[t.Rank()]
	batches[t.Rank()] = own
	x[t.Rank()] = before.values[before.count]
}

type pair[A, B any] struct {
	key   A
	value B
}

//braid:kernel
func zip[A, B any](i kernel.Index, dst []pair[A, B], a []A, b *B) { dst[i] = pair[A, B]{a[i], *b} }

// random returns values whose numbers and bools are all drawn.
func random[T any](r *rand.Rand, n int) []T {
	var draw func(v reflect.Value)
	draw = func(v reflect.Value) {
		v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // so that it can be set
		switch {
		case v.Kind() == reflect.Bool:
			v.SetBool(r.IntN(2) == 1)
		case v.CanInt():
			v.SetInt(r.Int64())
		case v.CanUint():
			v.SetUint(r.Uint64())
		case v.CanFloat():
			v.SetFloat(r.Float64())
		case v.CanComplex():
			v.SetComplex(complex(r.Float64(), r.Float64()))
		case v.Kind() == reflect.Array:
			for i := range v.Len() {
				draw(v.Index(i))
			}
		default:
			for i := range v.NumField() {
				draw(v.Field(i))
			}
		}
	}
	values := make([]T, n)
	for i := range values {
		draw(reflect.ValueOf(&values[i]).Elem())
	}
	return values
}

// moves compares each kernel with its Go function, for one type.
func moves[T comparable](t *testing.T, dev *braid.Device) {
	t.Run(reflect.TypeFor[T]().String(), func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		const rows, cols = 3, 8
		data := random[T](r, rows*cols)

		at := []int32{7, 0, 23, 7, 2}
		src, dst := Array(t, dev, data), Zeros[T](t, dev, len(at))
		OK(t, Run(t, dev, gatherOp(dst.Range(), dst, src, Array(t, dev, at))))
		Equal(t, Get(t, dev, dst), Sequence(len(at), func(i int) T { return data[at[i]] }))

		filler, wantRows, wantTags := random[T](r, 1)[0], slices.Clone(data), random[tagged[T]](r, rows)
		tags := Array(t, dev, wantTags)
		OK(t, Run(t, dev, shuffleAboutOp(tags.Range(), src.Reshape(rows, cols), filler, tags)))
		for i := range rows {
			shuffleAbout(i, kernel.NewMat(wantRows, rows, cols, cols), filler, wantTags)
		}
		Equal(t, Get(t, dev, src), wantRows)
		Equal(t, Get(t, dev, tags), wantTags)

		keys, values := Array(t, dev, []int16{3, 2, 0, 1}), Array(t, dev, data[:4])
		OK(t, Run(t, dev, sortByKeyOp(braid.Blocks(1).Threads(4), keys, values)))
		Holds(t, dev, keys, 0, 1, 2, 3)
		Holds(t, dev, values, data[2], data[3], data[1], data[0])

		before := make([]batch[T], 2)
		before[1].count, before[1].values[7] = 7, filler
		two, batches := Array(t, dev, data[:2]), Array(t, dev, before)
		OK(t, Run(t, dev, passOnOp(braid.Blocks(1).Threads(2), two, batches)))
		var zero T
		after := make([]batch[T], 2)
		after[0].values[38], after[1].values[39] = data[1], data[0]
		Holds(t, dev, two, zero, filler)
		Holds(t, dev, batches, after...)
	})
}

type mixed struct {
	flag  bool
	count int16
	mass  float64
}

func TestAKernelThatOnlyMovesTakesAnyPlainData(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		moves[bool](t, dev)
		moves[float32](t, dev)
		moves[[3]uint8](t, dev)
		moves[complex64](t, dev)
		moves[mixed](t, dev)
		moves[[66]int16](t, dev) // which is too large for registers
	})
}

func TestEachTypeParameterHasItsOwnSize(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		dst := Zeros[pair[[3]uint8, float64]](t, dev, 2)
		OK(t, Run(t, dev, zipOp(dst.Range(), dst, Array(t, dev, [][3]uint8{{1, 2, 3}, {4, 5, 6}}), Array(t, dev, []float64{0.5}))))
		Holds(t, dev, dst, pair[[3]uint8, float64]{[3]uint8{1, 2, 3}, 0.5}, pair[[3]uint8, float64]{[3]uint8{4, 5, 6}, 0.5})
	})
}

//braid:kernel
func setFields(i kernel.Index, x []mixed) { x[i].count, x[i].flag = int16(i), true }

//braid:kernel
func fill[T any](i kernel.Index, x []T, v T) { x[i] = v }

func TestWordsAndFieldsOfOneElementKeepTheirOrderWhenFused(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[mixed](t, dev, 9)
		all := x.Range()
		OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, fillOp(all, x, mixed{count: -1, mass: 2}), setFieldsOp(all, x))), 1))
		Equal(t, Get(t, dev, x), Sequence(9, func(i int) mixed { return mixed{true, int16(i), 2} }))
	})
}

//braid:kernel
func touch[T any](v T) {}

func TestOtherTypesAreErrors(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		Fails(t, Run(t, dev, touchOp("text")), braid.ErrInvalid, "touch[string]", "must be numbers")
		Fails(t, Run(t, dev, touchOp(pair[int, *int]{})), braid.ErrInvalid, "must be numbers")
		keys, values := Zeros[int16](t, dev, 4), Zeros[[4000]int32](t, dev, 4)
		Fails(t, Run(t, dev, sortByKeyOp(braid.Blocks(1).Threads(4), keys, values)), braid.ErrInvalid, "[4000]int32", "bytes of shared memory")
	})
}

//braid:kernel
func isItself[T comparable](i kernel.Index, same []bool, x []T) {
	v := x[i]
	w := v
	same[i] = v == w
}

//braid:instantiate isItself[planar]

func TestAKernelThatComparesNeedsAnInstance(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		same := Zeros[bool](t, dev, 2)
		OK(t, Run(t, dev, isItselfOp(same.Range(), same, Array(t, dev, []planar{{1, 2}, {float32(math.NaN()), 2}}))))
		Holds(t, dev, same, true, false)
		Fails(t, Run(t, dev, isItselfOp(same.Range(), same, same)), braid.ErrInvalid, "//braid:instantiate generics.isItself[bool]")
	})
}

func TestAGenericOpAllocatesNoMoreThanAnother(t *testing.T) {
	x := braid.Temp[mixed](1)
	plain := testing.AllocsPerRun(10, func() { setFieldsOp(x.Range(), x) })
	generic := testing.AllocsPerRun(10, func() { zipOp(x.Range(), zipped, x, x) })
	if generic > plain {
		t.Errorf("a generic op makes %v allocations, and another %v", generic, plain)
	}
}

var zipped = braid.Temp[pair[mixed, mixed]](1)
