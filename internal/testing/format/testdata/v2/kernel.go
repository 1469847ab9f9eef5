package v2

import (
	. "math/bits"

	"github.com/braid-gpu/braid/internal/testing/format/testdata/v2/shape"
	"github.com/braid-gpu/braid/kernel"
)

// A whole is a number.
type whole = int

func sum(values ...whole) (total whole) {
	for _, v := range values {
		total += v
	}
	return
}

// Measure has most kinds of syntax that a kernel can, since each has its part in a hash.
//
//braid:kernel
func Measure(i kernel.Index, x []int, extra shape.Box) {
	var areas = [...]shape.Box{1: shape.Standard(), extra}
	n, p := 0, &areas[1]
	twice := func(v int) int { return v << 1 }
outer:
	for j := 0; j < len(areas); j++ {
		switch open := areas[j].Open; {
		case open:
			break outer
		default:
			n++
		}
	}
	// Both branches write one element.
	if list := []int{n, (*p).Area(), -OnesCount('a')}; !extra.Open {
		x[i] = twice(sum(list[1:3:3]...)) + int(0x1p1) + list[0]
	} else {
		x[i+
			x[0]] = 0
	}
}
