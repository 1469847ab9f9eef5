package blocked

// This file blocks loops whose kernels have loads that are out of range, in branches that no index takes.

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

var taps = [...]int{3, 5, 7}

// filterByTable has room for more taps on each side than its table has.
//
//braid:kernel
func filterByTable(i kernel.Index, next, a []int, first, end int) {
	sum := a[i-1]
	for k := -2; k < 5; k++ {
		if first <= k && k < end {
			sum += taps[k] * a[i+k&1]
		}
	}
	next[i] = sum
}

// A bank is too large for a launch's argument, so a kernel reads it from memory.
type bank struct {
	Taps [700]int
	Used int
}

//braid:kernel
func filterByBank(i kernel.Index, next, a []int, b bank) {
	sum := a[i-1] + b.Taps[a[i]&511]
	for k := range 3 {
		if k < b.Used {
			sum += b.Taps[600*k] * a[i+k&1]
		}
	}
	next[i] = sum
}

func TestSkippedLoadsAreNotMadeAhead(t *testing.T) {
	filters := map[string]func(cells braid.Range, next, grid *braid.Array[int]) braid.Op{
		"from a table": func(cells braid.Range, next, grid *braid.Array[int]) braid.Op {
			return filterByTableOp(cells, next, grid, 0, len(taps))
		},
		"from a struct": func(cells braid.Range, next, grid *braid.Array[int]) braid.Op {
			b := bank{Used: 2}
			copy(b.Taps[:], Sequence(len(b.Taps), func(i int) int { return 2*i + 1 }))
			return filterByBankOp(cells, next, grid, b)
		},
	}
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		for name, filter := range filters {
			t.Run(name, func(t *testing.T) {
				agrees(t, dev, func(a *Arrays) braid.Op {
					grid, next := mixed[int](a, 300), mixed[int](a, 300)
					return braid.Repeat(9, filter(grid.Range().Inner(1), next, grid), braid.Copy(grid, next))
				})
			})
		}
	})
}
