package idioms

import (
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/kernel"
)

// A histogram takes half of the limit on local arrays.
type histogram [ir.MaxLocalBytes / 2 / 4]int32

func multiplesOf(n int) (h histogram) {
	for j := range 9 {
		h[j*n] += int32(j)
	}
	return h
}

//braid:kernel
func reusesMemory(i kernel.Index, in []int, out []int32) {
	var kept histogram
	if i%2 == 0 {
		kept = multiplesOf(2)
	} else {
		kept = multiplesOf(in[i])
	}
	for j := range i {
		out[i] += multiplesOf(j)[6] + kept[2*j]
		out[i] += 100 * multiplesOf(j + 1)[j+1]
	}
}

func TestLocalArraysThatAreNotInUseTogetherShareMemory(t *testing.T) {
	if bytes := agree(t, upTo(7), reusesMemory, reusesMemoryOp).BytesOf(ir.Local); bytes != ir.MaxLocalBytes {
		t.Errorf("it has %d bytes of local memory, want those of two histograms", bytes)
	}
}
