package analysis

// This file looks for two indices of one launch that are sure to race.
//
// The address of a sure access is linear in the index. So whether one index writes what another uses is
// a linear equation in the two. For x[i] += x[i-gap] over [gap:n], with elements of 8 bytes, it is
//
//	8×i = 8×(j − gap),  with i and j in [gap:n], and i ≠ j
//
// which has a solution if n > 2×gap. The search tries the unknowns in the order of their coefficients, the greatest
// first, and each only at the values that the rest can make up for. For the strides of arrays those are one or two.
// It gives up after some steps, so it may miss a race, but one that it returns is real.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Placement says where the elements of an argument are.
type Placement struct {
	Memory  int             // equal for two arguments if and only if they lie in one buffer
	Offset  int             // of the first element, in bytes from any point that is the same for the buffer
	Strides [ir.MaxRank]int // in bytes
}

// A Race is two plain accesses to one byte by different indices, of which the first is a Store.
type Race [2]RacingAccess

// A RacingAccess is one side of a Race.
type RacingAccess struct {
	Instr   *ir.Value
	Index   [ir.MaxRank]int // of the kernel
	Element [ir.MaxRank]int // of the argument
}

// These bound the steps of the search, for one pair of accesses and for a launch.
const (
	maxPairSteps   = 64
	maxLaunchSteps = 50_000
)

// FindRace returns a race that every run of a launch has, unless it faults, or nil if it finds none. It also returns the steps that it took.
// It takes a placement for each argument. Two stores that are known to be of the same value do not count, since either order gives that.
// Nor does a store that may well leave its element as it is; see harmless.go.
func FindRace(k *ir.Kernel, facts ir.Facts, zones []Zone, placements []Placement) (race *Race, steps int) {
	sweeps, mayRun := sweepsOf(k, facts, zones, placements)
	if !mayRun {
		return nil, 0
	}
	s := raceSearch{kernel: k, varying: varyingIndices(k), placements: placements}
	for i := range sweeps {
		store := &sweeps[i]
		if store.access.Instr.Op != ir.Store {
			continue
		}
		for j := range sweeps {
			if s.steps > maxLaunchSteps {
				return nil, s.steps
			}
			wasTried := j < i && sweeps[j].access.Instr.Op == ir.Store
			if !wasTried && s.finds(store, &sweeps[j]) && !s.mayBeHarmless() {
				return &Race{store.at(s.offsets[0]), sweeps[j].at(s.offsets[1])}, s.steps
			}
		}
	}
	return nil, s.steps
}

// A sweep is the bytes that a sure access reaches over its zone.
type sweep struct {
	zone   *Zone
	access *Access
	memory int
	start  int             // the address at the zone's first index
	steps  [ir.MaxRank]int // what a step of each index adds to that; 0 where the zone is thin
	bytes  int
}

// sweepsOf returns those of the sure loads and stores, unless the launch is sure to fault, which is then the better report.
func sweepsOf(k *ir.Kernel, facts ir.Facts, zones []Zone, placements []Placement) (sweeps []sweep, mayRun bool) {
	for i := range zones {
		z := &zones[i]
		if z.Fails {
			return nil, false
		}
		for j := range z.Accesses {
			a := &z.Accesses[j]
			if !a.Sure || a.Instr.Op == ir.Atomic {
				continue
			}
			param := a.Instr.Param
			array, placement := &k.Params[param], &placements[param]
			s := sweep{zone: z, access: a, memory: placement.Memory, start: placement.Offset, bytes: a.Instr.Accessed().Size()}
			for position, operand := range a.Operands[:array.Operands()] {
				stride, extent := 1, array.Bytes
				if position < array.Rank {
					stride, extent = placement.Strides[position], facts.Args[param].Extents[position]
				}
				if least, greatest := operand.Over(z); least < 0 || greatest >= extent {
					return nil, false
				}
				s.add(operand, stride)
			}
			sweeps = append(sweeps, s)
		}
	}
	return sweeps, true
}

// add adds an exact operand, times a stride, to the address.
func (s *sweep) add(operand Affine, stride int) {
	s.start += stride * operand.at(s.zone.Lo)
	for dim, scale := range operand.Scale {
		if s.zone.Hi[dim]-s.zone.Lo[dim] > 1 {
			s.steps[dim] += stride * scale
		}
	}
}

// at returns the least of a's numbers at an index.
func (a Affine) at(index [ir.MaxRank]int) int {
	n := a.Min
	for dim, scale := range a.Scale {
		n += scale * index[dim]
	}
	return n
}

// at returns the access that is made at some offsets from the zone's first index.
func (s *sweep) at(offsets [ir.MaxRank]int) RacingAccess {
	made := RacingAccess{Instr: s.access.Instr}
	for dim := range made.Index {
		made.Index[dim] = s.zone.Lo[dim] + offsets[dim]
	}
	for position := range made.Element {
		made.Element[position] = s.access.Operands[position].at(made.Index)
	}
	return made
}

// An indexSet has bit 1<<d for each dimension d of a kernel's indices that is in it.
type indexSet uint8

const allIndices indexSet = 1<<ir.MaxRank - 1

// varyingIndices returns, by value ID, the indices that each value may vary with.
func varyingIndices(k *ir.Kernel) []indexSet {
	varying := slices.Repeat([]indexSet{allIndices}, k.Values)
	for v := range k.Instrs() {
		readsWhatIndexWrote := v.Op == ir.Total || v.Op == ir.Load && k.Params[v.Param].Role == ir.Local
		switch {
		case v.Op == ir.Index:
			varying[v.ID] = 1 << v.Imm
		case v.Op != ir.Atomic && !readsWhatIndexWrote:
			varying[v.ID] = 0
			for _, arg := range v.Args {
				varying[v.ID] |= varying[arg.ID]
			}
		}
	}
	return varying
}

// An unknown of the equation is how far one side's index is, in one dimension, from the first of its zone.
type unknown struct {
	side, dim   int
	coefficient int
	greatest    int
	// least and most bound the sum of the terms from this one on.
	least, most int
}

// A raceSearch tries one pair of sweeps after another.
type raceSearch struct {
	kernel     *ir.Kernel
	varying    []indexSet
	placements []Placement
	steps      int

	// The rest is about the current pair.

	pair      [2]*sweep
	unknowns  []unknown
	offsets   [2][ir.MaxRank]int // the values of the unknowns, by side and dimension
	mustVary  indexSet           // the two indices must differ in one of these
	stepLimit int
}

// finds reports whether a store and another access race, and if so leaves their indices in s.offsets.
func (s *raceSearch) finds(store, other *sweep) bool {
	s.steps++
	if store.memory != other.memory {
		return false
	}
	s.pair = [2]*sweep{store, other}
	s.mustVary = allIndices
	if storesSameValue(store, other) {
		s.mustVary = s.varying[store.access.Instr.Stored().ID]
	}
	s.listUnknowns()
	s.offsets = [2][ir.MaxRank]int{}
	s.stepLimit = s.steps + maxPairSteps
	// The two overlap if the store's address less the other's is between these.
	distance := other.start - store.start
	return s.mustVary != 0 && s.solve(s.unknowns, distance-store.bytes+1, distance+other.bytes-1)
}

// storesSameValue reports whether two sweeps store the same function of the index. Scalars of one type are aligned, so they overlap wholly or not at all.
func storesSameValue(store, other *sweep) bool {
	if other.access.Instr.Op != ir.Store {
		return false
	}
	x, y := store.access.Instr.Stored(), other.access.Instr.Stored()
	return x == y || x.Op == ir.Const && y.Op == ir.Const && x.Type == y.Type && x.Imm == y.Imm
}

func (s *raceSearch) listUnknowns() {
	s.unknowns = s.unknowns[:0]
	for dim := range s.kernel.Rank {
		for side, sign := range [...]int{1, -1} {
			sweep := s.pair[side]
			greatest := sweep.zone.Hi[dim] - sweep.zone.Lo[dim] - 1
			if sweep.steps[dim] == 0 {
				greatest = min(greatest, 1) // it only has to differ from the other side's
			}
			s.unknowns = append(s.unknowns, unknown{side: side, dim: dim, coefficient: sign * sweep.steps[dim], greatest: greatest})
		}
	}
	size := func(u unknown) int { return max(u.coefficient, -u.coefficient) }
	slices.SortStableFunc(s.unknowns, func(a, b unknown) int { return cmp.Compare(size(b), size(a)) })
	var least, most int
	for i := len(s.unknowns) - 1; i >= 0; i-- {
		u := &s.unknowns[i]
		least += min(0, u.coefficient*u.greatest)
		most += max(0, u.coefficient*u.greatest)
		u.least, u.most = least, most
	}
}

// solve looks for values of some unknowns whose terms sum to a number from low to high, and which make the two indices differ.
func (s *raceSearch) solve(unknowns []unknown, low, high int) bool {
	if len(unknowns) == 0 {
		return low <= 0 && 0 <= high && s.indicesDiffer()
	}
	u, rest := unknowns[0], unknowns[1:]
	if u.least > high || u.most < low {
		return false
	}
	first, last := 0, u.greatest
	if u.coefficient != 0 {
		// The term must lie from low−most to high−least, where the rest sum to between least and most.
		term := interval{int64(low), int64(high)}
		if len(rest) > 0 {
			term = interval{int64(low - rest[0].most), int64(high - rest[0].least)}
		}
		values := term.quotientsOfMultiples(int64(u.coefficient))
		first, last = max(first, int(values.lo)), min(last, int(values.hi))
	}
	for value := first; value <= last && s.steps < s.stepLimit; value++ {
		s.steps++
		s.offsets[u.side][u.dim] = value
		if s.solve(rest, low-u.coefficient*value, high-u.coefficient*value) {
			return true
		}
	}
	return false
}

// quotientsOfMultiples returns the numbers whose products with a factor, which is not zero, lie in x.
func (x interval) quotientsOfMultiples(factor int64) interval {
	if factor < 0 {
		x, factor = interval{-x.hi, -x.lo}, -factor
	}
	return interval{x.lo + factor - 1, x.hi}.dividedDown(factor)
}

func (s *raceSearch) indicesDiffer() bool {
	for dim := range s.kernel.Rank {
		differs := s.pair[0].zone.Lo[dim]+s.offsets[0][dim] != s.pair[1].zone.Lo[dim]+s.offsets[1][dim]
		if differs && s.mustVary&(1<<dim) != 0 {
			return true
		}
	}
	return false
}
