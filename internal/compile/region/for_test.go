package region_test

import (
	"fmt"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// numberOf returns the value of an 8-bit type that has the given low bits.
func numberOf(t ir.Type, bits int) int { return int(t.Canon(uint64(bits))) }

// countByStepping runs a loop of 8-bit integers. It reports false if the counter or the tested value wraps.
func countByStepping(loop *region.For, start, limit int) (trips uint64, ok bool) {
	for counter := start; ; counter += int(loop.Step) {
		tested := counter + int(loop.Offset)
		if numberOf(loop.Type, counter) != counter || numberOf(loop.Type, tested) != tested {
			return 0, false
		}
		goesOn := [...]bool{
			region.Below: tested < limit, region.AtMost: tested <= limit,
			region.Above: tested > limit, region.AtLeast: tested >= limit,
			region.Unequal: tested != limit,
		}[loop.While]
		if goesOn || loop.TestsLast {
			trips++
		}
		if !goesOn {
			return trips, true
		}
	}
}

func TestTripCountsAreThoseOfStepping(t *testing.T) {
	shapes := []region.For{
		{While: region.Below, Step: 1},
		{While: region.Below, Step: 1, Offset: 1},
		{While: region.Below, Step: 3, Offset: 3, TestsLast: true},
		{While: region.AtMost, Step: 1},
		{While: region.AtMost, Step: 2, Offset: -1},
		{While: region.Above, Step: -3},
		{While: region.AtLeast, Step: -1, Offset: -1, TestsLast: true},
		{While: region.Unequal, Step: 2},
		{While: region.Unequal, Step: -1},
	}
	lowBits := []int{0, 1, 2, 3, 4, 7, 60, 124, 125, 126, 127, 128, 129, 130, 131, 200, 252, 253, 254, 255}
	for _, typ := range []ir.Type{ir.I8, ir.U8} {
		for _, loop := range shapes {
			loop.Type = typ
			loop.Counter = &ir.Value{Type: typ}
			loop.Limit = &ir.Value{Type: typ}
			for _, startBits := range lowBits {
				for _, limitBits := range lowBits {
					start, limit := numberOf(typ, startBits), numberOf(typ, limitBits)
					got := fmt.Sprint(loop.TripCount(uint64(start), uint64(limit)))
					if want := fmt.Sprint(countByStepping(&loop, start, limit)); got != want {
						t.Fatalf("%v from %d by %d while %+d %v %d: got %s, want %s", typ, start, loop.Step, loop.Offset, loop.While, limit, got, want)
					}
				}
			}
		}
	}
}
