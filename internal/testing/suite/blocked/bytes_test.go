package blocked

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// A packet is a row of bytes after a flag.
type packet struct {
	isLoud bool
	bytes  [99]uint8
}

//braid:kernel
func addBytes(i kernel.Index, sums, a []uint8) { sums[i] += a[i-1] + 3*a[i+1] }

//braid:kernel
func toggle(p *packet) { p.isLoud = !p.isLoud }

func TestBytesBesideABoolKeepTheirValues(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		agrees(t, dev, func(a *Arrays) braid.Op {
			p := scalar(a, packet{isLoud: true, bytes: [99]uint8{5, 6, 7, 8}})
			bytes := braid.Reinterpret[uint8](p)
			sums := Filled(a, func(int) uint8 { return 0 }, bytes.Len())
			return braid.Repeat(10, addBytesOp(bytes.Range().Inner(1), sums, bytes), toggleOp(p))
		})
	})
}
