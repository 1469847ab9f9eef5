package format

// These tests run kernels of format 1 whose arguments hold sums, which package migrate adapts.

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/format/testdata/v1sums"
	"github.com/braid-gpu/braid/internal/testing/format/testdata/v1sums/nosource"
	"github.com/braid-gpu/braid/kernel"
)

func TestTheFileWithSumsIsAsVersion1WroteIt(t *testing.T) {
	checkPinned(t, "v1sums", v1sums.Generated, "5d7842c4ebe1c7ac981d46ce04eb5d3c00dfdf8ca8d36ec4fc3be46a1d65a17f")
}

func sumOf[T kernel.Number](values ...T) (s kernel.Sum[T]) {
	for _, v := range values {
		s.Add(v)
	}
	return s
}

// records returns records that differ, with every field set by Go's own Update.
func records(n int) []v1sums.Record {
	all := make([]v1sums.Record, n)
	for i := range all {
		v1sums.Update(i, all, 9+i%7)
	}
	return all
}

// updatesLikeGo compares what an op leaves in an array with what calling its function for each element does.
func updatesLikeGo[T comparable](t *testing.T, dev *braid.Device, start []T, function func(int, []T), op func(braid.Range, *braid.Array[T]) braid.Op) {
	t.Helper()
	want, got := slices.Clone(start), Array(t, dev, start)
	for i := range want {
		function(i, want)
	}
	OK(t, Run(t, dev, op(got.Range(), got)))
	Holds(t, dev, got, want...)
}

func group[T kernel.Number](t *testing.T, dev *braid.Device, a, b T) {
	t.Helper()
	groups := Array(t, dev, []kernel.Sum[T]{{}, sumOf(a), sumOf(b)})
	OK(t, Run(t, dev, v1sums.GroupOp(groups.Range(), groups, Array(t, dev, []T{a, b, a, a, b, b}, 3, 2))))
	Holds(t, dev, groups, sumOf(a, b), sumOf(a, a, a), sumOf(b, b, b))
}

func TestSlicesOfSums(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		group[int8](t, dev, 100, -3)
		group[uint8](t, dev, 200, 3)
		group[int16](t, dev, -30_000, 3)
		group[uint16](t, dev, 60_000, 3)
		group[int32](t, dev, 2e9, -3)
		group[uint32](t, dev, 4e9, 3)
		group[int](t, dev, 1<<40, -3)
		group[float32](t, dev, 0.1, -1e-6)
		group[v1sums.Metres](t, dev, 1<<24, 1)
		group[float64](t, dev, 0.1, -1e-6)
	})
}

func TestPaddingHidesNoSum(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		padded := Array(t, dev, []v1sums.Padded{{N: 1, Float: sumOf[float32](10)}, {N: 2}})
		counted := Array(t, dev, []v1sums.Counted{{N: 3}, {N: 4, S: sumOf[int32](-5)}})
		OK(t, Run(t, dev, v1sums.CountOp(padded.Range(), padded, counted, false)))
		Holds(t, dev, padded, v1sums.Padded{N: 2, Float: sumOf[float32](10.5)}, v1sums.Padded{N: 3, Float: sumOf[float32](1.5)})
		Holds(t, dev, counted, v1sums.Counted{N: 2, S: sumOf[int32](-2)}, v1sums.Counted{N: 3, S: sumOf[int32](-6)})
		OK(t, Run(t, dev, v1sums.CountOp(padded.Range(), padded, counted, true)))
		Holds(t, dev, counted, v1sums.Counted{N: 1}, v1sums.Counted{N: 2})
	})
}

func TestSumsAtOffsetsKnownOnlyAtRunTime(t *testing.T) {
	type bin = [4]kernel.Sum[float32]
	Each(t, func(t *testing.T, dev *braid.Device) {
		keys := []int{3, 0, 3, 2, 1, 3}
		updatesLikeGo(t, dev, make([]bin, 70),
			func(i int, bins []bin) { v1sums.Bin(i, bins, keys) },
			func(r braid.Range, bins *braid.Array[bin]) braid.Op {
				return v1sums.BinOp(r, bins, Array(t, dev, keys))
			})
		updatesLikeGo(t, dev, records(70),
			func(i int, all []v1sums.Record) { v1sums.Update(i, all, 20) },
			func(r braid.Range, all *braid.Array[v1sums.Record]) braid.Op { return v1sums.UpdateOp(r, all, 20) })
		updatesLikeGo(t, dev, records(70), v1sums.Choose, v1sums.ChooseOp)
	})
}

func TestAddressesAmongSumsKeepTheirOrder(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for n := range 9 {
			to, from := n/3, n%3
			updatesLikeGo(t, dev, records(2),
				func(i int, all []v1sums.Record) { v1sums.Shift(i, all, to, from) },
				func(r braid.Range, all *braid.Array[v1sums.Record]) braid.Op { return v1sums.ShiftOp(r, all, to, from) })
		}
	})
}

func TestSumsInMatsVolsAndPointers(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		f, n := sumOf[float32], sumOf[int16]
		whole := Array(t, dev, []kernel.Sum[float32]{f(1), f(2), f(3), f(4)}, 2, 2)
		mat := whole.View(braid.Box(braid.Span(0, 2), braid.Span(1, 2)))
		vol := Array(t, dev, []kernel.Sum[int16]{{}, {}, n(-100), n(100)}, 2, 2, 1)
		OK(t, Run(t, dev, v1sums.GridsOp(mat.Range(), mat, vol, Array(t, dev, []v1sums.Padded{{Float: f(10)}}))))
		Holds(t, dev, whole, f(1), f(12), f(3), f(14))
		Holds(t, dev, vol, n(-88), n(114), n(-100), n(100))
	})
}

func TestDefinedTypesOfSums(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		tables := v1sums.TablesArrays{
			Lengths: Array(t, dev, []kernel.Sum[v1sums.Metres]{{}, sumOf[v1sums.Metres](2)}),
			Tallies: Array(t, dev, []v1sums.Tally{v1sums.Tally(sumOf[float32](10)), {}}),
		}
		OK(t, Run(t, dev, v1sums.DefinedOp(braid.Span(0, 2), tables)))
		Holds(t, dev, tables.Lengths, sumOf[v1sums.Metres](1.5), sumOf[v1sums.Metres](3.5))
		Holds(t, dev, tables.Tallies, v1sums.Tally(sumOf[float32](11.5)), v1sums.Tally(sumOf[float32](3.5)))
	})
}

func TestSumsInLocalAndSharedMemory(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[kernel.Sum[float32]](t, dev, 32)
		OK(t, Run(t, dev, v1sums.BlocksOp(braid.Blocks(1).Threads(32), out, 7)))
		Holds(t, dev, out, Sequence(32, func(i int) kernel.Sum[float32] { return sumOf(float32(1+31-i), float32(4+31-i)) })...)
	})
}

func TestSumsPassedByValue(t *testing.T) {
	pair := v1sums.Pair{Float: sumOf[float32](0.25), Int: sumOf[int32](-7)}
	padded, record := v1sums.Padded{N: -1, Float: sumOf[float32](100)}, records(3)[2]
	Each(t, func(t *testing.T, dev *braid.Device) {
		updatesLikeGo(t, dev, make([]v1sums.Cell, 5),
			func(i int, out []v1sums.Cell) { v1sums.Values(i, out, pair, padded, record) },
			func(r braid.Range, out *braid.Array[v1sums.Cell]) braid.Op {
				return v1sums.ValuesOp(r, out, pair, padded, record)
			})
	})
}

func TestValuesThatOutgrowTheArgumentOfALaunch(t *testing.T) {
	bytes := [600]kernel.Sum[int8](Sequence(600, func(i int) kernel.Sum[int8] { return sumOf(int8(i)) }))
	padded, record := v1sums.Padded{Float: sumOf[float32](100)}, records(3)[2]
	Each(t, func(t *testing.T, dev *braid.Device) {
		updatesLikeGo(t, dev, make([]v1sums.Pair, len(bytes)),
			func(i int, out []v1sums.Pair) { v1sums.Large(i, out, bytes, padded, record, 3) },
			func(r braid.Range, out *braid.Array[v1sums.Pair]) braid.Op {
				return v1sums.LargeOp(r, out, bytes, padded, record, 3)
			})
	})
}

func TestAReductionThatHoldsSums(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		groups := Array(t, dev, Sequence(30_000, func(i int) kernel.Sum[float32] { return sumOf(float32(i % 4)) })) // enough for several chunks
		totals, plain := Zeros[v1sums.Totals](t, dev), Zeros[float32](t, dev)
		OK(t, Run(t, dev, v1sums.TotalOp(groups.Range(), groups, totals, plain)))
		f := sumOf[float32]
		Holds(t, dev, totals, v1sums.Totals{Count: sumOf[int16](-30_000), Most: 3, Sums: [2]kernel.Sum[float32]{f(15_000), f(30_000)}, Scale: f(1)})
		Holds(t, dev, plain, 45_000)
		OK(t, Run(t, dev, v1sums.TotalOp(braid.Span(0, 0), groups, totals, plain)))
		Holds(t, dev, totals, v1sums.Totals{}.Identity())
	})
}

// The optimiser may fuse these kernels, and turn the first into a copy.
func TestMigratedKernelsInAGraph(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			const n = 600
			finerThanFloat32 := func(i int) kernel.Sum[float32] { return sumOf(float32(i), 0x1p-30) }
			src, dst := Array(t, dev, Sequence(n, finerThanFloat32)), Zeros[kernel.Sum[float32]](t, dev, n)
			ones := Array(t, dev, slices.Repeat([]float32{1}, n), n, 1)
			pairs, want := Zeros[v1sums.Pair](t, dev, n), make([]v1sums.Pair, n)
			bytes, record := [n]kernel.Sum[int8]{5: sumOf[int8](-9)}, records(1)[0]

			ops := []braid.Op{v1sums.MoveOp(src.Range(), dst, src), v1sums.GroupOp(dst.Range(), dst, ones)}
			for scale := range int32(2) {
				ops = append(ops, v1sums.LargeOp(pairs.Range(), pairs, bytes, v1sums.Padded{}, record, scale))
				for i := range want {
					v1sums.Large(i, want, bytes, v1sums.Padded{}, record, scale)
				}
			}
			OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, ops...)), 1))
			Holds(t, dev, dst, Sequence(n, func(i int) kernel.Sum[float32] { return finerThanFloat32(i + 1) })...)
			Holds(t, dev, pairs, want...)
		})
	})
}

func TestAMigratedKernelKeepsItsChecksAndLines(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		bins := Zeros[[4]kernel.Sum[float32]](t, dev, 1)
		err := Run(t, dev, v1sums.BinOp(bins.Range(), bins, Array(t, dev, []int{4})))
		f, ok := errors.AsType[*braid.Fault](err)
		if !ok || f.File != "arrays.go" || f.Line != 40 || !strings.Contains(f.Reason, "index out of range [4] with length 4") {
			t.Errorf("got error %v, want a fault for index 4 of 4 at arrays.go:40", err)
		}
	})
}

func TestSumsWithoutSource(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		s := Array(t, dev, [][1]kernel.Sum[float32]{{sumOf[float32](21)}})
		OK(t, Run(t, dev, nosource.DoubleOp(s)))
		Holds(t, dev, s, [1]kernel.Sum[float32]{sumOf[float32](42)})
		Fails(t, Run(t, dev, nosource.IncrementOp(Zeros[nosource.Edited](t, dev))), braid.ErrStale, "argument e of kernel Increment", "nosource.Edited has changed")
	})
}
