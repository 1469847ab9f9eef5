package language

import (
	"errors"
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// This file tests code that treats the same bits as signed and as unsigned, which NVIDIA's assembler can confuse.

//braid:kernel
func shiftWidened(i kernel.Index, in []uint32, out [][3]int64) {
	out[i] = [3]int64{int64(in[i]) << 3, int64(in[i]+1) << 0, int64(int32(in[i]+2)) << 3}
}

func TestAWidenedUnsignedNumberStaysPositiveWhenShifted(t *testing.T) {
	agree(t, []uint32{0, 7, 1 << 31, math.MaxUint32 - 4}, shiftWidened, shiftWidenedOp)
}

// compareBothWays loads in each branch, so that none becomes a selection.
//
//braid:kernel
func compareBothWays(i kernel.Index, in [][5]int32, out []int32) {
	row := &in[i]
	x, y := row[0], row[1]
	var sum int32
	if x < y {
		if uint32(x) < uint32(y) {
			sum = row[2]
		} else {
			sum = row[3] / row[4]
		}
	}
	out[i] = sum
}

func TestSignedAndUnsignedComparisonsOfOnePairDiffer(t *testing.T) {
	agree(t, [][5]int32{{1, 2, 7, 9, 3}, {2, 1, 7, 9, 3}, {-1, 2, 7, 9, 3}, {2, -1, 7, 9, 3}, {-2, -1, 7, 9, 3}}, compareBothWays, compareBothWaysOp)
}

//braid:kernel
func readBefore(i kernel.Index, out, x []int) {
	sum := 1
	if before := i - 2; before >= -1 && before < len(x) {
		sum += x[before]
	}
	out[i] = sum
}

func TestANegativeIndexFaultsBehindATestOfTheLength(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[int](t, dev, 8)
		err := Run(t, dev, readBeforeOp(out.Range(), out, Zeros[int](t, dev, 4)))
		fault, isFault := errors.AsType[*braid.Fault](err)
		if !isFault || fault.Reason != "index out of range [-1]" {
			t.Errorf("got %v, want a fault at index -1", err)
		}
	})
}
