package idioms

import (
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func divides(i kernel.Index, in [][3]uint64, out [][9]uint64) {
	hi, lo, y := in[i][0], in[i][1], in[i][2]
	q, r := bits.Div(uint(hi%y), uint(lo), uint(y))
	q64, r64 := bits.Div64(y-1, lo, y)
	y32 := uint32(y) | 1
	q32, r32 := bits.Div32(uint32(hi)%y32, uint32(lo), y32)
	out[i] = [9]uint64{
		uint64(q), uint64(r), q64, r64, uint64(q32), uint64(r32),
		uint64(bits.Rem(uint(lo), uint(hi), uint(y))), bits.Rem64(hi, lo, y), uint64(bits.Rem32(uint32(hi), uint32(lo), y32)),
	}
}

//braid:kernel
func divideOnce(hi, y uint64, quotient *uint64) { *quotient, _ = bits.Div64(hi, 0, y) }

func TestDivisionOfDoubleWords(t *testing.T) {
	in := draws(100, func(r *rand.Rand) [3]uint64 { return [3]uint64{r.Uint64(), r.Uint64(), max(1, r.Uint64()>>r.IntN(64))} })
	agree(t, in, divides, dividesOp)
	Each(t, func(t *testing.T, dev *braid.Device) {
		quotient := Zeros[uint64](t, dev, 1)
		faults(t, Run(t, dev, divideOnceOp(1, 0, quotient)), "integer divide by zero")
		faults(t, Run(t, dev, divideOnceOp(7, 7, quotient)), "integer overflow")
	})
}
