package idioms

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/kernel"
)

// A ranked value shows where a sort has put it among those of equal rank.
type ranked struct{ rank, origin uint8 }

// A rankList is the first n of some ranks.
type rankList struct {
	ranks [110]uint8
	n     int
}

//braid:kernel
func sortTies(i kernel.Index, in []rankList, out [][110]ranked) {
	x := out[i][:in[i].n]
	for j := range x {
		x[j] = ranked{in[i].ranks[j], uint8(j)}
	}
	slices.SortFunc(x, func(a, b ranked) int {
		if i%8 == 7 { // no order at all, which makes the splits uneven until a heap takes over
			return -int(a.rank % 32)
		}
		return int(a.rank) - int(b.rank)
	})
}

func TestEqualElementsComeOutInGosOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	patterns := []func(j int) int{
		func(int) int { return r.IntN(4) },
		func(int) int { return r.IntN(40) },
		func(j int) int { return j / 3 },
		func(j int) int { return 200 - j/2 },
		func(j int) int { return j/2 + 30*(r.IntN(40)/39) },
		func(j int) int { return min(j, 110-j) },
		func(j int) int { return j % 9 },
		func(j int) int { return j },
	}
	var in []rankList
	for _, n := range []int{13, 49, 110} {
		for _, rankAt := range patterns {
			next := rankList{n: n}
			for j := range n {
				next.ranks[j] = uint8(rankAt(j))
			}
			in = append(in, next)
		}
	}
	agree(t, in, sortTies, sortTiesOp)
}

//braid:kernel
func sortZeros(i kernel.Index, in [][25]float32, out [][25]uint32) {
	window := in[i]
	slices.Sort(window[:])
	for j, v := range window {
		out[i][j] = math.Float32bits(v)
	}
}

func TestZerosOfBothSignsComeOutInGosOrder(t *testing.T) {
	in := draws(12, func(r *rand.Rand) (window [25]float32) {
		sign := float32(1 - 2*r.IntN(2))
		for j := range window {
			window[j] = float32(r.IntN(5) - 2)
			if j%2 == 0 {
				window[j] *= sign
			}
		}
		return window
	})
	agree(t, in, sortZeros, sortZerosOp)
}

//braid:kernel
func sortSome(i kernel.Index, in [][9]float32, out [][9]float32) {
	window := in[i]
	slices.Sort(window[:i])
	out[i] = window
}

func TestPartOfAShortArrayIsSortedWithoutAStack(t *testing.T) {
	in := slices.Repeat([][9]float32{{5, 3, 8, 1, 9, 2, 7, 4, 6}}, 10)
	const windowBytes = 48 // with its padding
	if bytes := agree(t, in, sortSome, sortSomeOp).BytesOf(ir.Local); bytes != windowBytes {
		t.Errorf("it has %d bytes of local memory, want %d", bytes, windowBytes)
	}
}
