package reductions

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

const modulus = 13

var timesTable = func() (products [modulus][modulus]residue) {
	for a := range products {
		for b := range products {
			products[a][b] = residue(a * b % modulus)
		}
	}
	return products
}()

// A residue is multiplied by way of a table.
type residue uint8

func (residue) Identity() residue { return 1 }

func (a residue) Combine(b residue) residue { return timesTable[a][b] }

//braid:kernel
func multiplyResidues(i kernel.Index, x []residue, product *kernel.Reduce[residue]) {
	var cube kernel.Reduce[residue]
	for range 3 {
		cube.Add(x[i])
	}
	product.Add(cube.Value())
	product.Add(x[i])
	product.Add(x[i])
}

// A podium has the least few values, which it finds by sorting more than Go does by insertion.
type podium [7]int16

func (podium) Identity() podium { return podium{999, 999, 999, 999, 999, 999, 999} }

func (a podium) Combine(b podium) podium {
	var both [14]int16
	copy(both[:], a[:])
	copy(both[7:], b[:])
	slices.SortFunc(both[:], func(x, y int16) int { return int(x - y) })
	return podium(both[:7])
}

//braid:kernel
func findPodium(i kernel.Index, least *kernel.Reduce[podium]) {
	one := podium{}.Identity()
	one[0] = int16(i * 7 % 20)
	least.Add(one)
}

func TestCombineCanReadTablesAndSort(t *testing.T) {
	x := Sequence(301, func(i int) residue { return residue(1 + i*i%(modulus-1)) })
	want := 1
	for _, v := range x {
		for range 5 {
			want = want * int(v) % modulus
		}
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		product, least := Zeros[residue](t, dev, 1), Zeros[podium](t, dev, 1)
		OK(t, Run(t, dev, multiplyResiduesOp(braid.Span(0, len(x)), Array(t, dev, x), product), findPodiumOp(braid.Span(0, 20), least)))
		Holds(t, dev, product, residue(want))
		Holds(t, dev, least, podium{0, 1, 2, 3, 4, 5, 6})
	})
}
