package views

// This file checks what each kind of view holds, and which are refused.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

func TestReshapeAndSubShareMemory(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		a := Array(t, dev, counting(24), 4, 6)
		layers := a.Reshape(3, -1, 4)
		Equal(t, layers.Shape(), []int{3, 2, 4})
		OK(t, Run(t, dev, plus(layers.Sub(1), 100)))
		Holds(t, dev, a.Sub(1), 6, 7, 108, 109, 110, 111)
		Holds(t, dev, tile(a, 1, 4, 3, 5).Sub(1), 115, 16)

		element := a.Sub(3).Sub(5)
		Equal(t, element.Shape(), nil)
		Holds(t, dev, element.Reshape(1, 1, -1, 1).Reshape(), 23)

		row := Zeros[int32](t, dev, 6)
		OK(t, Run(t, dev, braid.Copy(row, a.Sub(0))))
		Holds(t, dev, row, 0, 1, 2, 3, 4, 5)

		a.Shape()[0] = 9
		Equal(t, a.Shape(), []int{4, 6})
	})
}

func TestEmptyViews(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		empty := Zeros[int32](t, dev, 3, 0)
		Equal(t, empty.Sub(2).Shape(), []int{0})
		Equal(t, empty.Reshape(5, -1).Shape(), []int{5, 0})
		Equal(t, braid.Reinterpret[complex128](empty).Shape(), []int{3, 0})
		OK(t, Run(t, dev, plus(empty.Reshape(0, 7), 1), braid.Fill(braid.Reinterpret[uint8](empty), 1)))
		refused(t, dev, empty.Reshape(0, -1), Here(), "any number")
	})
}

func TestBadViewsNameTheirLine(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		a := Zeros[int32](t, dev, 4, 6)
		refused(t, dev, a.Reshape(5, 5), Here(), "has 24 elements, so it cannot have the extents [5 5]")
		refused(t, dev, a.Reshape(5, -1), Here(), "[5 -1]")
		refused(t, dev, a.Reshape(), Here(), "24 elements")
		refused(t, dev, a.Reshape(-1, -1), Here(), "one -1")
		refused(t, dev, a.Reshape(-4, -6), Here(), "negative")
		refused(t, dev, a.Reshape(1, 1, 1, 4, 6), Here(), "at most 4")
		refused(t, dev, a.Reshape(math.MaxInt/2+7, 4), Here(), "overflows")
		refused(t, dev, a.Reshape(math.MaxInt, math.MaxInt, -1), Here(), "24 elements")
		refused(t, dev, tile(a, 0, 2, 0, 3).Reshape(6), Here(), "gaps")
		refused(t, dev, a.Sub(4), Here(), "index 4")
		refused(t, dev, a.Sub(-1), Here(), "index -1")
		refused(t, dev, a.Sub(0).Sub(0).Sub(0), Here(), "scalar")

		var missing *braid.Array[int32]
		refused(t, dev, missing.Reshape(1), Here(), "nil")
		refused(t, dev, braid.Reinterpret[uint8](new(braid.Array[int32])), Here(), "not made by Braid")
		Equal(t, missing.Shape(), nil)

		first, line := a.Sub(9), Here()
		refused(t, dev, braid.Reinterpret[uint8](first.Reshape(-1).Sub(0)), line, "index 9")
	})
}

func TestOnlyTheWholeArrayCloses(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		a := Zeros[int32](t, dev, 4, 6)
		bytes := braid.Reinterpret[uint8](a.Reshape(24))
		Fails(t, bytes.Close(), braid.ErrInvalid, "does not own")
		OK(t, a.Close())
		Fails(t, Run(t, dev, braid.Fill(bytes, 1)), braid.ErrClosed)
		Fails(t, Run(t, dev, braid.Fill(a.Sub(0), 1)), braid.ErrClosed)
	})
}

func TestReinterpretKeepsTheBytes(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		Holds(t, dev, braid.Reinterpret[uint32](Array(t, dev, []float32{1, -2})), 0x3f800000, 0xc0000000)
		Holds(t, dev, braid.Reinterpret[float32](Array(t, dev, []complex64{1 + 2i}).Sub(0)), 1, 2)

		image := Zeros[uint8](t, dev, 2, 12)
		pixels := braid.Reinterpret[uint32](tile(image, 0, 2, 4, 8))
		Equal(t, pixels.Shape(), []int{2, 1})
		OK(t, Run(t, dev, invertOp(pixels.Range(), pixels)))
		Holds(t, dev, braid.Reinterpret[[3]uint32](image), [3]uint32{1: math.MaxUint32}, [3]uint32{1: math.MaxUint32})

		// One row has no stride to suit the new elements.
		row := braid.Reinterpret[uint32](tile(Zeros[uint8](t, dev, 2, 9), 0, 1, 0, 8))
		OK(t, Run(t, dev, invertOp(row.Range(), row)))
		Holds(t, dev, row, math.MaxUint32, math.MaxUint32)
	})
}

//braid:kernel
func reverseQuads(i kernel.Index, x [][4]int32) { x[i] = [4]int32{x[i][3], x[i][2], x[i][1], x[i][0]} }

// An element of 16 bytes that starts 4 bytes into its array must get no vector access.
func TestElementsNeedOnlyGosAlignment(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const quads = 600
		a := Array(t, dev, counting(4*quads+2))
		x := braid.Reinterpret[[4]int32](a.View(braid.Span(1, 4*quads+1)))
		OK(t, Run(t, dev, reverseQuadsOp(x.Range(), x), braid.Copy(x.Sub(1), x.Sub(0)), braid.Fill(x.Sub(2), [4]int32{7, 8, 9, 7})))
		want := counting(4*quads + 2)
		for quad := range slices.Chunk(want[1:4*quads+1], 4) {
			slices.Reverse(quad)
		}
		copy(want[5:], []int32{4, 3, 2, 1, 7, 8, 9, 7})
		Holds(t, dev, a, want...)
	})
}

func TestReinterpretRefusesWhatDoesNotFit(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		bytes := Zeros[uint8](t, dev, 4, 10)
		refused(t, dev, braid.Reinterpret[uint32](bytes), Here(), "has 10 bytes")
		refused(t, dev, braid.Reinterpret[uint32](tile(bytes, 0, 2, 0, 8)), Here(), "10 bytes apart")
		refused(t, dev, braid.Reinterpret[uint32](tile(bytes, 1, 2, 0, 8)), Here(), "multiple of 4")
		refused(t, dev, braid.Reinterpret[int16](bytes.Sub(0).Sub(0)), Here(), "1 bytes")
		refused(t, dev, braid.Reinterpret[bool](bytes), Here(), "never makes a bool")
		refused(t, dev, braid.Reinterpret[struct{ flags [2]struct{ on bool } }](bytes), Here(), "never makes a bool")
		refused(t, dev, braid.Reinterpret[*int](bytes), Here(), "must be numbers")
		refused(t, dev, braid.Reinterpret[struct{}](bytes), Here(), "not empty")
	})
}

func TestBoolsCanOnlyBeReadAsBytes(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		mask := Array(t, dev, []bool{true, false, true, true}, 2, 2)
		bytes := braid.Reinterpret[uint8](mask)
		Holds(t, dev, bytes, 1, 0, 1, 1)

		fill, line := braid.Fill(bytes, 2), Here()
		Fails(t, Run(t, dev, fill), braid.ErrInvalid, "braid: "+line, "holds bools")
		for _, op := range []braid.Op{
			flipBytesOp(braid.Span(0, 4), bytes),
			braid.Upload(bytes.Sub(1), []uint8{2, 2}),
			braid.Copy(tile(bytes, 0, 1, 0, 2), tile(bytes, 1, 2, 0, 2)),
			braid.Update(braid.Reinterpret[uint32](bytes.Reshape(4)), func(context.Context, []uint32) error { return nil }),
		} {
			Fails(t, Run(t, dev, op), braid.ErrInvalid, "holds bools")
		}
		Holds(t, dev, mask, true, false, true, true)
	})
}

func TestStridedViewsOfFourDimensionsMove(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		n := 4
		if dev.Info().Name != Interpreter && !testing.Short() {
			n = 28 // for several chunks, which start within a volume
		}
		a, b := Array(t, dev, counting(n*n*n*n), n, n, n, n), Zeros[int32](t, dev, n, n, n, n)
		inner := a.Range().Inner(1)
		wantA, wantB := counting(a.Len()), make([]int32, a.Len())
		var interior []int32
		for i, v := range wantA {
			index := []int{i % n, i / n % n, i / n / n % n, i / n / n / n}
			if slices.Min(index) > 0 && slices.Max(index) < n-1 {
				interior = append(interior, v)
				wantA[i] = -1
				wantB[i] = v
			}
		}
		Holds(t, dev, a.View(inner), interior...)
		OK(t, Run(t, dev, braid.Copy(b.View(inner), a.View(inner)), braid.Fill(a.View(inner), -1)))
		Holds(t, dev, a, wantA...)
		Holds(t, dev, b, wantB...)
		OK(t, Run(t, dev, braid.Upload(a.View(inner), interior)))
		Holds(t, dev, a, counting(a.Len())...)
	})
}

func TestPrinting(t *testing.T) {
	weights := braid.Temp[int32](12, 8, 8).Named("weights")
	closed := braid.Temp[bool]()
	OK(t, closed.Close())
	broken, line := weights.Sub(12), Here()
	reason := fmt.Sprintf(`braid: %s: invalid argument: index 12 is outside the first dimension of a 12×8×8 view of the array "weights"`, line)
	step := plus(weights.Sub(0), 1)
	for _, c := range []struct {
		value fmt.Stringer
		want  string
	}{
		{weights, `array "weights" of 12×8×8 int32`},
		{braid.Reinterpret[uint8](weights.Sub(1)), `array "weights" of 8×32 uint8`},
		{closed, "closed array of one bool"},
		{(*braid.Array[float64])(nil), "nil array of float64"},
		{new(braid.Array[int]), "invalid array of int ("},
		{broken, "invalid array of int32 (" + reason},
		{weights.Range(), "[0:12, 0:8, 0:8]"},
		{broken.Range(), "invalid range (" + reason},
		{braid.Op{}, "empty op"},
		{step, "kernel addToGrid over [0:8, 0:8]"},
		{step.Named("inner").Named("outer"), `op "outer/inner": kernel addToGrid over [0:8, 0:8]`},
		{braid.Fill(weights, 0), "Fill of weights (12×8×8)"},
		{braid.Seq(step, step), "Seq of 2 ops"},
		{braid.Repeat(5, step), "loop that runs 5 times"},
		{braid.For(braid.Temp[int](), 5, step).Named("epoch"), `op "epoch": loop that runs 5 times`},
		{braid.Cover(10, 3).Threads(4), "3×3×1 blocks of 4×1×1 threads"},
		{braid.Blocks(-1), "invalid grid ("},
		{braid.Fill(broken, 0), "invalid op (" + reason},
	} {
		for _, verb := range []string{"%v", "%+v", "%s"} {
			got := fmt.Sprintf(verb, c.value)
			if strings.HasPrefix(c.want, "invalid") { // only the start of the error is compared
				got = got[:min(len(got), len(c.want))]
			}
			if got != c.want {
				t.Errorf("%s gives %q, want %q", verb, got, c.want)
			}
		}
	}
}
