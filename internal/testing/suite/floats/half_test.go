package floats

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/half"
)

// A conversions holds the bits of a 16-bit float as a float32, and what that and its neighbours round to.
type conversions struct {
	wide, brainWide uint32
	rounded         [4]half.Float16
	brainRounded    [4]half.BFloat16
}

//braid:kernel
func convertHalves(i kernel.Index, step int, out []conversions) {
	bits := uint16(i * step)
	c := &out[i]
	c.wide = math.Float32bits(half.Float16{Bits: bits}.Float32())
	c.brainWide = math.Float32bits(half.BFloat16{Bits: bits}.Float32())
	// For a normal number these are itself, and the float32s around halfway to the next.
	for at, offset := range [...]uint32{0, 0xfff, 0x1000, 0x1001} {
		c.rounded[at] = half.NewFloat16(math.Float32frombits(c.wide + offset))
		c.brainRounded[at] = half.NewBFloat16(math.Float32frombits(c.brainWide + 8*offset))
	}
}

func TestHalvesHaveTheSameBitsOnEveryDevice(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		step := 1
		if dev.Info().Name == Interpreter {
			step = 31
		}
		want := make([]conversions, 1<<16/step)
		for i := range want {
			convertHalves(i, step, want)
		}
		out := Zeros[conversions](t, dev, len(want))
		OK(t, Run(t, dev, convertHalvesOp(out.Range(), step, out)))
		Holds(t, dev, out, want...)
	})
}

type affine struct {
	scale half.BFloat16
	shift half.Float16
}

//braid:kernel
func applyAffine(i kernel.Index, y []half.BFloat16, x []half.Float16, by affine, last half.Float16) {
	y[i] = half.NewBFloat16(x[i].Float32()*by.scale.Float32() + by.shift.Float32())
	if x[i] == last {
		y[i] = half.NewBFloat16(1.0 / 3)
	}
}

func TestHalvesAsElementsFieldsAndParameters(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		// These are 1, -2, 0.5 and 65504, in little-endian order.
		x := braid.Reinterpret[half.Float16](Array(t, dev, []byte{0x00, 0x3c, 0x00, 0xc0, 0x00, 0x38, 0xff, 0x7b}))
		y := Zeros[uint16](t, dev, 4)
		by := affine{half.NewBFloat16(3), half.NewFloat16(0.25)}
		OK(t, Run(t, dev, applyAffineOp(x.Range(), braid.Reinterpret[half.BFloat16](y), x, by, half.NewFloat16(65504))))
		Holds(t, dev, y, 0x4050, 0xc0b8, 0x3fe0, 0x3eab) // 3.25, -5.75, 1.75 and about ⅓
	})
}
