// Package format tests that files written by earlier releases of braid gen still work.
//
// They are in testdata, where braid gen ./... does not reach. The CPU runs their Go
// loops through package abi, and the interpreter and the GPU run their IR. If a
// test here fails, users' committed files would: change Braid, not the files.
package format

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	v1 "github.com/braid-gpu/braid/internal/testing/format/testdata/v1"
	"github.com/braid-gpu/braid/internal/testing/format/testdata/v1/nosource"
)

// checkPinned compares the text of the generated file in a folder of testdata with its checksum.
func checkPinned(t *testing.T, folder, text, want string) {
	t.Helper()
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ReplaceAll(text, "\r", "")))); got != want {
		t.Errorf("a generated file in testdata/%s has the checksum %s, want %s; restore it", folder, got, want)
	}
}

func TestTheFileIsAsVersion1WroteIt(t *testing.T) {
	checkPinned(t, "v1", v1.Generated, "560298ca15efd03bb826bc06076cd2fe1807e638ff039a6558d492cb0dca936a")
}

func TestValues(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out, x := Zeros[float64](t, dev, 13), Array(t, dev, []int{21})
		small, large := v1.Small{A: -8, B: 9}, v1.Large{Tag: 2, Values: [3]float64{2: 10}}
		OK(t, Run(t, dev, v1.ValuesOp(out, true, -1, 65535, -3, 1<<40, 0.5, 0.25, 2i, 14i, small, large, [3]int16{2: -11}), nosource.DoubleOp(x)))
		Holds(t, dev, out, -1, 65535, -3, 1<<40, 0.5, 0.25, 2, 7, -8, 9, 2, 10, -11)
		Holds(t, dev, x, 42)
	})
}

func TestArrays(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		whole := Array(t, dev, []int32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 2, 2, 3)
		vol := whole.View(braid.Box(braid.Span(0, 2), braid.Span(0, 2), braid.Span(1, 3)))
		mat := Array(t, dev, []float32{0, 100, 200, 0, 300, 400}, 2, 3).View(braid.Box(braid.Span(0, 2), braid.Span(1, 3)))
		OK(t, Run(t, dev, v1.ArraysOp(vol.Range(), vol, mat, Array(t, dev, []v1.Small{{B: 1000}, {B: 2000}}), Array(t, dev, []int64{10_000}))))
		Holds(t, dev, whole, 1, 81102, 82103, 4, 81205, 82206, 7, 81308, 82309, 10, 81411, 82412)
	})
}

func multiply[T ~int32 | ~float64](t *testing.T, dev *braid.Device) {
	m := v1.SparseArrays[T]{Starts: Array(t, dev, []int32{0, 2, 3}), Columns: Array(t, dev, []int32{0, 1, 1}), Values: Array(t, dev, []T{1, 2, 3}), Scale: -2}
	y := Zeros[T](t, dev, 2)
	OK(t, Run(t, dev, v1.MultiplyOp(y.Range(), y, m, Array(t, dev, []T{10, 100}))))
	Holds(t, dev, y, -420, -600)
}

func TestGenericsAndStructsOfArrays(t *testing.T) {
	type metres float64
	Each(t, func(t *testing.T, dev *braid.Device) {
		multiply[int32](t, dev)
		multiply[metres](t, dev)
		src, bytes, floats := Array(t, dev, []int64{-1, 258}), Zeros[uint8](t, dev, 2), Zeros[float32](t, dev, 2)
		OK(t, Run(t, dev, v1.ConvertOp(src.Range(), bytes, src), v1.ConvertOp(src.Range(), floats, src)))
		Holds(t, dev, bytes, 255, 2)
		Holds(t, dev, floats, -1, 258)
	})
}

func TestReductions(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		m := Array(t, dev, Sequence(30_000, func(i int) int16 { return int16(1 + i%10_000) }), 300, 100) // enough for several chunks
		sum, least, most := Zeros[float64](t, dev), Zeros[int16](t, dev), Zeros[uint32](t, dev)
		all, some, peak := Array(t, dev, []bool{true}), Zeros[bool](t, dev), Zeros[v1.Peak](t, dev)
		OK(t, Run(t, dev, v1.ReduceOp(m.Range(), m, sum, least, most, all, some, peak)))
		Holds(t, dev, sum, 3*50_005_000)
		Holds(t, dev, least, 1)
		Holds(t, dev, most, 10_000)
		Holds(t, dev, all, false)
		Holds(t, dev, some, true)
		Holds(t, dev, peak, v1.Peak{Value: 10_000, At: 9999})
	})
}

func TestThreads(t *testing.T) {
	const threads = 2 * 3 * 4 * 64
	var want []int
	for n := range threads {
		block, rank := n/64, n%64
		want = append(want, rank%8, rank/8%4, rank/32, 8, 4, 2, 4, 100*block+63-rank, rank^1, 7)
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out, total := Zeros[int](t, dev, threads, 10), Zeros[int](t, dev)
		OK(t, Run(t, dev, v1.ExchangeOp(braid.Blocks(2, 3, 4).Threads(8, 4, 2), out, total)))
		Holds(t, dev, out, want...)
		Holds(t, dev, total, threads)
	})
}

func TestAtomics(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, wide, sum := Array(t, dev, []int32{0, 0, 0, -1, 0, 0, 0, 5, 6}), Zeros[uint64](t, dev), Zeros[float64](t, dev)
		OK(t, Run(t, dev, v1.AtomicsOp(braid.Span(0, 101), x, wide, sum)))
		Holds(t, dev, x, 5050, -100, 100, -128, 127, 100, 1, 6, 6)
		Holds(t, dev, wide, 1<<40+5)
		Holds(t, dev, sum, 50.5)
	})
}

// matchesGo compares a kernel with a direct call of its function, for some pairs of arguments.
func matchesGo[T comparable](t *testing.T, function func([]T, T, T), op func(*braid.Array[T], T, T) braid.Op, near func(got, want T) bool, pairs ...[2]T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, p := range pairs {
			want, out := make([]T, 64), Zeros[T](t, dev, 64)
			function(want, p[0], p[1])
			OK(t, Run(t, dev, op(out, p[0], p[1])))
			for i, got := range Get(t, dev, out) {
				if got != want[i] && (near == nil || !near(got, want[i])) {
					t.Errorf("result %d for %v is %v, want %v", i, p, got, want[i])
				}
			}
		}
	})
}

func within[T float32 | float64](tolerance float64) func(got, want T) bool {
	return func(got, want T) bool { return math.Abs(float64(got/want)-1) <= tolerance }
}

var words = [][2]uint64{{0, 0}, {7, 9}, {0x0123456789abcde0, 0xfedcba9876543213}, {math.MaxUint64, 1 << 63}, {0x80008080, math.MaxUint64}}

func TestIntegers(t *testing.T) { matchesGo(t, v1.Integers, v1.IntegersOp, nil, words...) }
func TestBits(t *testing.T)     { matchesGo(t, v1.Bits, v1.BitsOp, nil, words...) }
func TestMemory(t *testing.T)   { matchesGo(t, v1.Memory, v1.MemoryOp, nil, words...) }

func TestMath(t *testing.T) {
	matchesGo(t, v1.Math, v1.MathOp, within[float64](1e-14), [2]float64{0.3, 2.5}, [2]float64{-0.7, 9.75})
}

func TestFast(t *testing.T) {
	matchesGo(t, v1.Fast, v1.FastOp, within[float32](1e-4), [2]float32{0.3, 2.5}, [2]float32{-0.7, 9.75})
}

// The source has moved down since it was compiled, so these lines also show that its declarations are found by hash.
func TestFaults(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev, 4)
		for kind, c := range []struct {
			n, line int
			reason  string
		}{
			{4, 123, "index out of range [4] with length 4"},
			{5, 125, "slice bounds out of range [:5] with capacity 4"},
			{5, 127, "slice bounds out of range [5:4]"},
			{5, 129, "slice bounds out of range [::5] with capacity 4"},
			{0, 131, "integer divide by zero"},
			{-1, 133, "negative shift amount"},
			{0, 138, "nil pointer dereference"},
			{0, 140, "a `quoted` 100% message"},
			{5, 142, "slice bounds out of range [:5] with length 4"},
			{5, 144, "slice bounds out of range [::5] with length 4"},
			{5, 146, "slice bounds out of range [5:1:]"},
			{3, 113, "cannot convert slice with length 3"},
		} {
			err := Run(t, dev, v1.FailOp(braid.Span(0, 3), x, kind, c.n))
			f, ok := errors.AsType[*braid.Fault](err)
			if !ok || f.Kernel != "Fail" || f.File != "arithmetic.go" || f.Line != c.line || fmt.Sprint(f.Index) != "[2]" || !strings.Contains(f.Reason, c.reason) {
				t.Errorf("got error %v, want a fault of Fail at arithmetic.go:%d for index [2]: %s", err, c.line, c.reason)
			}
		}
	})
}
