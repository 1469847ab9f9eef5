package views

// This file checks what is inferred, proved and optimised when one array is seen in several ways.

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

func launch(t *testing.T, dev *braid.Device, g *braid.Graph) error {
	s := dev.NewStream()
	g.Submit(s)
	return s.Sync(Context(t))
}

func TestOnlyViewsThatShareElementsRace(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		a := Zeros[int32](t, dev, 4, 6)
		tall, wide := a.Reshape(6, 4), a.Reshape(2, 12)
		for i, c := range []struct {
			first, second *braid.Array[int32]
			overlap       bool
		}{
			{tile(tall, 0, 3, 0, 1), tile(a, 0, 1, 4, 5), true},
			{tile(tall, 0, 3, 0, 1), tile(a, 0, 1, 5, 6), false},
			{tile(tall, 4, 5, 0, 4), tile(wide, 1, 2, 0, 12), true},
			{tile(tall, 2, 3, 0, 4), tile(wide, 1, 2, 0, 12), false},
			{tile(tall, 1, 2, 0, 4), tile(tall, 2, 3, 0, 4), false},
			{tile(tall, 0, 6, 0, 2), tile(tall, 0, 6, 2, 4), false},
			{a.Reshape(3, 2, 4).Sub(0), a.Reshape(3, 2, 4).Sub(1), false},
		} {
			g := unordered(dev, plus(c.first, 1), plus(c.second, 1))
			for _, err := range []error{g.Check(), launch(t, dev, g)} {
				if _, races := errors.AsType[*braid.MissingEdge](err); races != c.overlap || !races && err != nil {
					t.Errorf("case %d: got error %v, and the views overlap: %v", i, err, c.overlap)
				}
			}
		}
	})
}

type pair struct{ A, B int32 }

type triple struct{ A, B, C int32 }

//braid:kernel
func bumpFirst(i kernel.Index, x []pair) { x[i].A++ }

//braid:kernel
func bumpFirstOfThree(i kernel.Index, x []triple) { x[i].A++ }

//braid:kernel
func sumIntoNext(i kernel.Index, x []int32, total *kernel.Sum[int32]) {
	x[i]++
	total.Add(x[i])
}

func TestWhatIsOnlySuspectedRuns(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		// The columns have too many runs for exact boxes.
		grid := Zeros[int32](t, dev, 200).Reshape(100, 2)
		OK(t, launch(t, dev, unordered(dev, plus(tile(grid, 0, 100, 0, 1), 1), plus(tile(grid, 0, 100, 1, 2), 2))))
		Holds(t, dev, grid, slices.Repeat([]int32{1, 2}, 100)...)

		// Both fields are at the start of their own structs, but not in one place.
		words := Zeros[int32](t, dev, 3)
		inPair, inTriple := braid.Reinterpret[pair](words.View(braid.Span(1, 3))), braid.Reinterpret[triple](words)
		OK(t, launch(t, dev, unordered(dev, bumpFirstOp(inPair.Range(), inPair), bumpFirstOfThreeOp(inTriple.Range(), inTriple))))
		Holds(t, dev, words, 1, 1, 0)

		// The target of the reduction is in the element of the array that the kernel writes, but in other bytes.
		fields := braid.Reinterpret[int32](Zeros[pair](t, dev))
		OK(t, Run(t, dev, sumIntoNextOp(braid.Span(0, 1), fields, fields.Sub(1))))
		Holds(t, dev, fields, 1, 1)
		Fails(t, Run(t, dev, sumIntoNextOp(braid.Span(0, 2), fields, fields.Sub(1))), braid.ErrInvalid, "both write the same element")
	})
}

func TestATempIsZeroedUnlessItsBytesAreOverwritten(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		temp, got := braid.Temp[int32](2, 3), make([]int32, 6)
		lowBytes := tile(braid.Reinterpret[uint8](temp.Reshape(6, 1)), 0, 6, 0, 1)
		exec := Instantiate(t, GraphOf(dev, braid.Fill(lowBytes, 5), braid.Download(got, temp), plus(temp, -100)))
		OK(t, Launch(t, dev, exec, 2))
		Equal(t, got, slices.Repeat([]int32{5}, 6))

		// Rows of another shape overwrite it between them, so each captured Do has it to itself.
		s, g, rows := dev.NewStream(), braid.NewGraph(dev), braid.Temp[int32](2, 3).Reshape(3, 2)
		OK(t, s.BeginCapture(g, braid.Relaxed))
		for k := range int32(2) {
			s.Do(braid.Fill(rows.Sub(0), k), braid.Fill(rows.Sub(1), 2), braid.Fill(rows.Sub(2), 3), braid.Download(got, rows))
		}
		_, err := s.EndCapture()
		OK(t, err)
		OK(t, launch(t, dev, g))
		Equal(t, got, []int32{1, 1, 2, 2, 3, 3})
	})
}

// Neither column has exact boxes. Zeroing the one that is scratch space must spare the other.
func TestACapturedTempPassesOnOneColumn(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const rows = 30
		grid := braid.Temp[int32](2*rows).Reshape(rows, 2)
		kept, scratch := tile(grid, 0, rows, 0, 1), tile(grid, 0, rows, 1, 2)
		s, g, got := dev.NewStream(), braid.NewGraph(dev), make([]int32, rows)
		OK(t, s.BeginCapture(g, braid.Relaxed))
		s.Do(braid.Fill(kept, 7), braid.Fill(scratch, 1), braid.Download(got, scratch))
		s.Do(braid.Fill(scratch, 2), braid.Download(got, scratch))
		s.Do(braid.Download(got, kept))
		_, err := s.EndCapture()
		OK(t, err)
		OK(t, launch(t, dev, g))
		Equal(t, got, slices.Repeat([]int32{7}, rows))
	})
}

//braid:kernel
func smooth(i, j kernel.Index, next, a kernel.Mat[int32]) {
	next.Set(i, j, a.At(i-1, j)+3*a.At(i+1, j)+5*a.At(i, j-1)+7*a.At(i, j+1))
}

func TestReshapedGridsRotate(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	EachUnblocked(t, func(t *testing.T, dev *braid.Device) {
		const passes = 21
		rows, cols := 300, 400
		if dev.Info().Name == Interpreter {
			rows, cols = 20, 9
		}
		loop := func(a, next *braid.Array[int32]) (whole, pass braid.Op) {
			inner := a.Range().Inner(1)
			pass = braid.Seq(smoothOp(inner, next, a), braid.Copy(a.View(inner), next.View(inner)))
			return braid.Repeat(passes, pass), pass
		}
		start := counting(rows * cols)
		a, next := Array(t, dev, start).Reshape(rows, cols), Array(t, dev, start, cols, rows).Reshape(rows, cols)
		whole, _ := loop(a, next)
		if text := Explain(t, dev, whole); !strings.Contains(text, "rotated:") {
			t.Errorf("nothing rotates:\n%s", text)
		}
		OK(t, Run(t, dev, whole))

		wantA, wantNext := Array(t, dev, start, rows, cols), Array(t, dev, start, rows, cols)
		_, pass := loop(wantA, wantNext)
		OK(t, Run(t, dev, slices.Repeat([]braid.Op{pass}, passes)...))
		Holds(t, dev, a, Get(t, dev, wantA)...)
		Holds(t, dev, next, Get(t, dev, wantNext)...)
	})
}

type halves struct{ low, high uint32 }

type quarters struct{ A, B, C, D uint16 }

//braid:kernel
func setLow(i kernel.Index, x []halves) { x[i].low = 0x11112222 }

//braid:kernel
func setSecond(i kernel.Index, x []quarters) { x[i].B = 0x3333 }

//braid:kernel
func setHigh(i kernel.Index, x []halves) { x[i].high = 0x44445555 }

// The stores of the two halves could be one vector, but for the store between them.
func TestFusedKernelsKeepTheOrderOfTheirTypes(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[uint64](t, dev, 100)
		asHalves, asQuarters := braid.Reinterpret[halves](x), braid.Reinterpret[quarters](x)
		ops := []braid.Op{setLowOp(x.Range(), asHalves), setSecondOp(x.Range(), asQuarters), setHighOp(x.Range(), asHalves)}
		if text := Explain(t, dev, ops...); !strings.Contains(text, "fused:") {
			t.Errorf("nothing is fused:\n%s", text)
		}
		OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, ops...)), 1))
		Holds(t, dev, x, slices.Repeat([]uint64{0x4444555533332222}, 100)...)
	})
}
