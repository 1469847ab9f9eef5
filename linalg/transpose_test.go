package linalg

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// Transpose keeps the tiles in shared memory for arrays that are too large for the interpreter and its race detector.
func TestTransposeThroughSharedMemory(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const planes, rows, cols = 2, tileRows + 3, 2*tileCols + 1
		src := Array(t, dev, Sequence(planes*rows*cols, func(i int) int32 { return int32(i) }), planes, rows, cols)
		got, want := Zeros[int32](t, dev, planes, cols, rows), Zeros[int32](t, dev, planes, cols, rows)
		OK(t, Run(t, dev, transposeByBlocks(got, src), transposeElementOp(want.Range(), want, src)))
		Equal(t, Get(t, dev, got), Get(t, dev, want))
	})
}
