package analysis_test

// These tests compare zones with the accesses that the interpreter really makes.

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// A realAccess is one that the interpreter made.
type realAccess struct {
	instr    *ir.Value
	operands [ir.MaxRank + 1]int
}

// A tracer runs a kernel on random data, and lists its accesses.
type tracer struct {
	interp.World
	machine  *interp.Machine
	random   *rand.Rand
	instrs   []*ir.Value // by the parameter that the traced kernel accesses in place of the real one
	scalar   [8]byte
	accesses []realAccess
	passed   passedStruct
}

// newTracer gives each access of a copy of k a parameter of its own, which tells the world which one is being made.
func newTracer(k *ir.Kernel, facts ir.Facts, r *rand.Rand) *tracer {
	t := &tracer{random: r, instrs: make([]*ir.Value, len(k.Params)), passed: structOf(facts)}
	traced := k.Clone()
	traced.Params = slices.Clone(k.Params)
	originals := slices.Collect(k.Instrs())
	for i, v := range slices.Collect(traced.Instrs()) {
		if v.Op.HasLocation() && k.Params[v.Param].Role == ir.Array {
			traced.Params = append(traced.Params, k.Params[v.Param])
			v.Param = len(t.instrs)
			t.instrs = append(t.instrs, originals[i])
		}
	}
	t.machine = interp.New(traced, facts.Args, t)
	return t
}

func (t *tracer) Print(string) {}

func (t *tracer) Memory(param int, operands []uint64) []byte {
	if t.instrs[param] == nil {
		return t.passed.Memory(param, operands)
	}
	access := realAccess{instr: t.instrs[param]}
	for i, operand := range operands {
		access.operands[i] = int(operand)
	}
	t.accesses = append(t.accesses, access)
	t.scalar[0] = byte(t.random.Uint32())
	return t.scalar[:]
}

func (t *tracer) run(index [ir.MaxRank]int) ([]realAccess, *interp.Fault) {
	t.accesses = t.accesses[:0]
	fault := t.machine.Run(index)
	return t.accesses, fault
}

// indicesOf yields the indices of a box of at most two dimensions.
func indicesOf(lo, hi [ir.MaxRank]int) func(func([ir.MaxRank]int) bool) {
	return func(yield func([ir.MaxRank]int) bool) {
		for i := lo[0]; i < hi[0]; i++ {
			for j := lo[1]; j < max(hi[1], lo[1]+1); j++ {
				if !yield([ir.MaxRank]int{i, j}) {
					return
				}
			}
		}
	}
}

// allows reports whether an access can be at the place of a real one, at an index.
func allows(a analysis.Access, index [ir.MaxRank]int, real realAccess) bool {
	at := analysis.Zone{Lo: index}
	for dim := range index {
		at.Hi[dim] = index[dim] + 1
	}
	for i, operand := range a.Operands {
		if least, greatest := operand.Over(&at); real.operands[i] < least || real.operands[i] > greatest {
			return false
		}
	}
	return a.Instr.Op == real.instr.Op && a.Instr.Param == real.instr.Param
}

// A zoneTally counts what the launches of a test have had.
type zoneTally struct {
	launches, cut, wraps, clamps, ranges, sureWrites, sharedSureWrites, faults, provedOnlyByZones int
	certainBoxes, races                                                                           int
}

// checkZones runs a launch, and returns an error if its zones say anything untrue.
func (tally *zoneTally) checkZones(k *ir.Kernel, facts ir.Facts, r *rand.Rand) error {
	zones := analysis.Zones(k, facts)
	tally.count(k, facts, zones)
	t := newTracer(k, facts, r)
	proof := analysis.Prove(k, facts)
	seen := map[[ir.MaxRank]int]bool{}
	for _, z := range zones {
		if z.Unproved != nil && proof.Passes(z.Unproved) {
			return fmt.Errorf("only the prover proves %v", z.Unproved)
		}
		before := len(seen)
		for index := range indicesOf(z.Lo, z.Hi) {
			if seen[index] {
				return fmt.Errorf("%v is in two zones", index)
			}
			seen[index] = true
			if err := tally.checkIndex(&z, index, t); err != nil {
				return fmt.Errorf("at %v, in the zone from %v to %v, %w", index, z.Lo, z.Hi, err)
			}
		}
		if len(seen) == before {
			return fmt.Errorf("the zone from %v to %v is empty", z.Lo, z.Hi)
		}
	}
	for index := range indicesOf(facts.Lo, facts.Hi) {
		if !seen[index] {
			return fmt.Errorf("%v is in no zone", index)
		}
		delete(seen, index)
	}
	if len(seen) > 0 {
		return fmt.Errorf("%v are outside the range", seen)
	}
	return nil
}

func (tally *zoneTally) checkIndex(z *analysis.Zone, index [ir.MaxRank]int, t *tracer) error {
	accesses, fault := t.run(index)
	for _, real := range accesses {
		if !slices.ContainsFunc(z.Accesses, func(a analysis.Access) bool { return a.Instr == real.instr && allows(a, index, real) }) {
			return fmt.Errorf("%v is made at %v, which is not in %v", real.instr, real.operands, z.Accesses)
		}
	}
	if fault != nil {
		tally.faults++
		if z.Unproved == nil {
			return fmt.Errorf("%v faults", fault.Instr)
		}
		return nil
	}
	for _, a := range z.Accesses {
		if !a.Sure {
			continue
		}
		made := slices.IndexFunc(accesses, func(real realAccess) bool { return allows(a, index, real) })
		if made < 0 {
			return fmt.Errorf("%v is sure, and is not made", a)
		}
		if a.Instr.Op == ir.Store {
			tally.sureWrites++
			if !slices.ContainsFunc(accesses, func(real realAccess) bool { return real.instr == a.Instr }) {
				tally.sharedSureWrites++
			}
		}
	}
	return nil
}

func (tally *zoneTally) count(k *ir.Kernel, facts ir.Facts, zones []analysis.Zone) {
	tally.launches++
	if len(zones) > 1 {
		tally.cut++
	}
	firstRule := map[*ir.Value]analysis.Affine{}
	for _, z := range zones {
		for _, a := range z.Accesses {
			rule := a.Operands[0]
			first, isKnown := firstRule[a.Instr]
			switch {
			case rule.Min != rule.Max && rule.Scale != [ir.MaxRank]int{}:
				tally.ranges++
			case !a.Sure:
			case !isKnown:
				firstRule[a.Instr] = rule
			case rule.Scale != first.Scale:
				tally.clamps++
			case rule != first:
				tally.wraps++
			}
		}
	}
	isProved := !slices.ContainsFunc(zones, func(z analysis.Zone) bool { return z.Unproved != nil })
	proof := analysis.Prove(k, facts)
	for v := range k.Instrs() {
		if isProved && v.Op.IsCheck() && !proof.Passes(v) {
			tally.provedOnlyByZones++
			break
		}
	}
}

// formsOf returns a kernel as it is, specialised for any launch, and specialised for one.
func formsOf(k *ir.Kernel, facts ir.Facts) []*ir.Kernel {
	return []*ir.Kernel{k, passes.Specialise(k, "", false), passes.Specialise(k, analysis.Prove(k, facts), false)}
}

func TestZonesHoldTheRealAccesses(t *testing.T) {
	var tally zoneTally
	for seed := range uint64(*randomKernels / 10) {
		r := rand.New(rand.NewPCG(seed, 1))
		k, err := randomStencil(r)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		facts := randomStencilFacts(r)
		for _, form := range formsOf(k, facts) {
			if err := errors.Join(tally.checkZones(form, facts, r), tally.checkWholeLaunch(form, facts, r)); err != nil {
				t.Fatalf("seed %d: %v, for %+v and\n%v", seed, err, facts, form)
			}
		}
	}
	t.Logf("%+v", tally)
	least := min(tally.cut, tally.wraps, tally.clamps, tally.ranges, tally.sureWrites, tally.sharedSureWrites, tally.faults)
	if least < tally.launches/10 || min(tally.provedOnlyByZones, tally.races, tally.certainBoxes) < tally.launches/100 {
		t.Errorf("%+v tests little", tally)
	}
}

// withProbes returns a kernel from randomKernel with a store at each number that it prints, and one at its complement.
// Its array is then as long as can be, so that zones must hold every value, however large.
func withProbes(k *ir.Kernel) *ir.Kernel {
	k = k.Clone()
	probed := len(k.Params)
	k.Params = append(slices.Clone(k.Params), ir.Param{Name: "probed", Role: ir.Array, Type: ir.I64, Rank: 1})
	for _, b := range k.Blocks {
		var instrs []*ir.Value
		for _, v := range b.Instrs {
			if v.Op != ir.Print {
				instrs = append(instrs, v)
				continue
			}
			complement := &ir.Value{Op: ir.Not, Type: ir.I64, Args: v.Args}
			natural := &ir.Value{Op: ir.Max, Type: ir.I64, Args: []*ir.Value{v.Args[0], complement}}
			extent := &ir.Value{Op: ir.Extent, Type: ir.I64, Param: probed}
			check := &ir.Value{Op: ir.CheckIndex, Args: []*ir.Value{natural, extent}}
			store := &ir.Value{Op: ir.Store, Param: probed, Args: []*ir.Value{natural, natural}}
			instrs = append(instrs, complement, natural, extent, check, store)
		}
		b.Instrs = instrs
	}
	k.Number()
	return k
}

func TestZonesSurviveOverflow(t *testing.T) {
	var tally zoneTally
	eachRandomKernel(t, *randomKernels/3, func(seed uint64, k *ir.Kernel, r *rand.Rand) {
		k = withProbes(k)
		for range 5 {
			facts := randomFacts(r)
			facts.Args = append(facts.Args, ir.ArgFacts{Extents: [ir.MaxRank]int{1<<63 - 1}})
			if err := tally.checkZones(k, facts, r); err != nil {
				t.Fatalf("seed %d: %v, for %+v and\n%v", seed, err, facts, k)
			}
		}
	})
	if min(tally.cut, tally.sureWrites, tally.faults) < tally.launches/20 {
		t.Errorf("%+v tests little", tally)
	}
}
