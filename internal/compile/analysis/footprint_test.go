package analysis_test

// This file checks what is made of the zones of a whole launch: its boxes, and its races.

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A use is what some access does to an element.
type use struct {
	param   int
	op      ir.Op
	element [ir.MaxRank]int
}

func useOf(k *ir.Kernel, real realAccess) use {
	u := use{param: real.instr.Param, op: real.instr.Op}
	copy(u.element[:], real.operands[:k.Params[u.param].Rank])
	return u
}

// checkWholeLaunch runs a launch from randomStencil, and returns an error if its footprint or its race is untrue.
func (tally *zoneTally) checkWholeLaunch(k *ir.Kernel, facts ir.Facts, r *rand.Rand) error {
	t := newTracer(k, facts, r)
	made := map[use]bool{}
	byIndex := map[[ir.MaxRank]int][]realAccess{}
	faults := false
	for index := range indicesOf(facts.Lo, facts.Hi) {
		accesses, fault := t.run(index)
		faults = faults || fault != nil
		byIndex[index] = slices.Clone(accesses)
		for _, real := range accesses {
			made[useOf(k, real)] = true
		}
	}

	zones := analysis.Zones(k, facts)
	inFootprint := map[use]bool{}
	for _, touch := range analysis.FootprintOf(k, facts, zones) {
		for element := range indicesOf(touch.Lo, touch.Hi) {
			u := use{touch.Param, touch.Op, element}
			inFootprint[u] = true
			if touch.Certain && !faults && !made[u] {
				return fmt.Errorf("%+v is certain, and %v is not made", touch, u)
			}
		}
		if touch.Certain && !faults {
			tally.certainBoxes++
		}
	}
	for u := range made {
		if !inFootprint[u] {
			return fmt.Errorf("%v is made, and is not in the footprint", u)
		}
	}
	if faults {
		return nil
	}
	return tally.checkRace(k, facts, zones, byIndex, r)
}

// checkRace lays the arrays over each other, and returns an error if a race is found that the indices do not have.
func (tally *zoneTally) checkRace(k *ir.Kernel, facts ir.Facts, zones []analysis.Zone, byIndex map[[ir.MaxRank]int][]realAccess, r *rand.Rand) error {
	placements := []analysis.Placement{
		lineParam:  {Memory: r.IntN(2), Offset: r.IntN(9), Strides: [ir.MaxRank]int{1}},
		gridParam:  {Strides: [ir.MaxRank]int{facts.Args[gridParam].Extents[1], 1}},
		pairsParam: {Memory: r.IntN(3), Offset: -r.IntN(9), Strides: [ir.MaxRank]int{2}},
	}
	race, _ := analysis.FindRace(k, facts, zones, placements)
	if race == nil {
		return nil
	}
	tally.races++
	type byteAt struct{ memory, address int }
	bytesUsed := func(side analysis.RacingAccess) (used []byteAt) {
		for _, real := range byIndex[side.Index] {
			u, at := useOf(k, real), placements[real.instr.Param]
			rank := k.Params[u.param].Rank
			if u.param == side.Instr.Param && u.op == side.Instr.Op && slices.Equal(u.element[:rank], side.Element[:rank]) {
				used = append(used, byteAt{at.Memory, at.Offset + u.element[0]*at.Strides[0] + u.element[1]*at.Strides[1] + real.operands[rank]})
			}
		}
		return used
	}
	isShared := slices.ContainsFunc(bytesUsed(race[0]), func(b byteAt) bool { return slices.Contains(bytesUsed(race[1]), b) })
	if !isShared || race[0].Index == race[1].Index || race[0].Instr.Op != ir.Store {
		return fmt.Errorf("%+v is no race for %+v", *race, placements)
	}
	return nil
}

// Launches share their zones through a cache whose key leaves out such scalars.
func TestScalarsThatDoNotSteerChangeNoZone(t *testing.T) {
	changed := 0
	eachRandomKernel(t, *randomKernels/5, func(seed uint64, k *ir.Kernel, r *rand.Rand) {
		facts := randomFacts(r)
		want := analysis.Zones(k, facts)
		for param, steers := range analysis.Steering(k) {
			if !steers && k.Params[param].Role == ir.Scalar {
				facts.Args[param].Bits = uint64(edgy(r))
				changed++
			}
		}
		if got := analysis.Zones(k, facts); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %v, want %v, for %+v and\n%v", seed, got, want, facts, k)
		}
	})
	if changed < *randomKernels/10 {
		t.Errorf("only %d scalars were changed", changed)
	}
}
