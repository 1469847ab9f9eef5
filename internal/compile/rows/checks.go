package rows

// This file chooses which checks a kernel's loops make. A launch must prove all the others, or else runs
// the user's function. So dropping one that real launches cannot prove loses far more than keeping it does. In
//
//	y[i] = x[columns[i]]
//
// the checks of y and columns go, and that of x stays.
//
// The prover is tried on made-up launches. A check that depends only on indices and arguments is dropped if one
// launch with plenty of room proves it. Any other is dropped only if all do, cramped ones included: it is then safe by
// a guard or a mask. That stricter rule holds for every check of a kernel that takes a thread, since its own
// function is tens of times as slow.

import (
	"errors"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// dropChecks returns a copy of k with fewer checks and panics, and the numbers of those that remain.
func dropChecks(k *ir.Kernel) (_ *ir.Kernel, kept []int, err error) {
	k = k.Clone()
	isDropped := provableChecks(k)
	effects := afterEffects(k, k.HasLastingEffect)
	needsNoPanics := false
	for number, check := range k.ChecksAndPanics() {
		check.Imm = uint64(number)
		if check.ChecksAppend() && !isDropped[check.ID] {
			return nil, nil, errors.New("an append may have to grow its slice")
		}
		// Only Go can word such a message, by running the index again. That needs its arrays untouched.
		if check.Op == ir.Panic && check.Param == ir.Outlined && (k.Threaded || effects[check]) {
			isDropped[check.ID] = true
			needsNoPanics = true
		}
		if !isDropped[check.ID] {
			kept = append(kept, number)
		}
	}
	if needsNoPanics && !canProveAll(k, isDropped) {
		return nil, nil, errors.New("it may panic with a message that is no constant, in a block or after it has stored something")
	}
	return k.WithoutChecks(func(check *ir.Value) bool { return isDropped[check.ID] }), kept, nil
}

// provableChecks reports, by value ID, which checks to drop.
func provableChecks(k *ir.Kernel) []bool {
	bySome := make([]bool, k.Values)
	byAll := slices.Repeat([]bool{true}, k.Values)
	checks := k.ChecksAndPanics()
	roomy := roomyLaunches(k)
	for i, facts := range append(roomy, crampedLaunches(k)...) {
		proof := analysis.Prove(k, facts)
		for _, check := range checks {
			bySome[check.ID] = bySome[check.ID] || i < len(roomy) && proof.Passes(check)
			byAll[check.ID] = byAll[check.ID] && proof.Passes(check)
		}
	}

	isProvable := make([]bool, k.Values)
	isData := dependsOnData(k)
	for _, check := range checks {
		needsAll := k.Threaded || slices.ContainsFunc(check.Args, func(arg *ir.Value) bool { return isData[arg] })
		isProvable[check.ID] = byAll[check.ID] || bySome[check.ID] && !needsAll
	}
	return isProvable
}

// canProveAll reports whether the zones of some roomy launch show that the dropped checks pass, and no dropped panic is reached.
func canProveAll(k *ir.Kernel, isDropped []bool) bool {
	leftOut := k.WithoutChecks(func(check *ir.Value) bool { return !isDropped[check.ID] })
	return slices.ContainsFunc(roomyLaunches(k), func(facts ir.Facts) bool { return analysis.FirstUnproved(leftOut, facts) == nil })
}

// madeUpLaunch returns the facts of a launch that has one extent for all its arrays, and one value for all its integers.
func madeUpLaunch(k *ir.Kernel, lo, hi, extent int, integer uint64) ir.Facts {
	facts := ir.Facts{Threads: [ir.Axes]int{2, 2, 2}}
	for dim := range ir.MaxRank {
		facts.Lo[dim] = lo
		facts.Hi[dim] = hi
	}
	for _, p := range k.Passed() {
		arg := ir.ArgFacts{Extents: [ir.MaxRank]int{extent, extent, extent, extent}}
		if p.Type.IsInt() {
			arg.Bits = p.Type.Canon(integer)
		}
		facts.Args = append(facts.Args, arg)
	}
	for _, place := range analysis.SteeringScalars(k) {
		if place.Type.IsInt() {
			facts.Scalars = append(facts.Scalars, ir.ScalarFacts{ScalarPlace: place, Bits: place.Type.Canon(integer)})
		}
	}
	return facts
}

// roomyLaunches returns launches whose indices are far from the ends of their arrays. An integer may be a radius
// or the length of a row, so it is tried small and large. A slice may be a flat matrix, so one is tried larger than the rest.
func roomyLaunches(k *ir.Kernel) (launches []ir.Facts) {
	const lo, hi, extent, flatExtent = 64, 96, 1 << 12, 1 << 50
	for _, integer := range []uint64{2, 127} {
		launches = append(launches, madeUpLaunch(k, lo, hi, extent, integer))

		allFlat := madeUpLaunch(k, lo, hi, extent, integer)
		for i, p := range k.Passed() {
			if p.Rank == 1 {
				allFlat.Args[i].Extents[0] = flatExtent
			}
		}
		launches = append(launches, allFlat)
	}
	for v := range k.Instrs() {
		const mostLaunches = 16
		isUsedFactor := v.Op == ir.Mul && slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.Op == ir.Extent })
		if !isUsedFactor || len(launches) == mostLaunches {
			continue
		}
		// As in m[i*len(x)+j], a slice whose length is a factor is not among the large ones.
		facts := madeUpLaunch(k, lo, hi, extent, 2)
		for i, p := range k.Passed() {
			isFactor := slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.Op == ir.Extent && arg.Param == i })
			if p.Rank == 1 && !isFactor {
				facts.Args[i].Extents[0] = flatExtent
			}
		}
		launches = append(launches, facts)
	}
	return launches
}

// crampedLaunches returns launches whose arrays are tiny, and whose blocks and integers are as large as any.
func crampedLaunches(k *ir.Kernel) (launches []ir.Facts) {
	for _, integer := range []uint64{0, 1<<30 - 1} {
		facts := madeUpLaunch(k, 0, 1<<20, 3, integer)
		facts.Threads = [ir.Axes]int{ir.MaxThreads, ir.MaxThreads, ir.MaxThreads}
		launches = append(launches, facts)
	}
	return launches
}

// dependsOnData returns the values that come from memory which a launch knows nothing of, and the counters that are compared with those.
func dependsOnData(k *ir.Kernel) map[*ir.Value]bool {
	isData := map[*ir.Value]bool{}
	for known := -1; known < len(isData); {
		known = len(isData)
		for v := range k.Instrs() {
			usesData := slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return isData[arg] })
			readsData := v.Op.ReadsParam() && k.Params[v.Param].Role != ir.Scalar && k.Params[v.Param].Role != ir.Table
			if usesData || readsData || v.Op == ir.Total {
				isData[v] = true
			}
			for i, arg := range v.Args {
				base, _ := arg.SplitOffset()
				switch {
				case v.Op == ir.Jump && isData[arg]:
					isData[v.Targets[0].Params[i]] = true
				case v.Op.IsComparison() && usesData && base.Op == ir.Phi:
					isData[base] = true
				}
			}
		}
	}
	return isData
}

// afterEffects returns the instructions that can run after one of some others has.
func afterEffects(k *ir.Kernel, isEffect func(*ir.Value) bool) map[*ir.Value]bool {
	follows := map[*ir.Value]bool{}
	for known := -1; known < len(follows); {
		known = len(follows)
		for _, b := range k.Blocks {
			hasHad := follows[b.Instrs[0]]
			for _, v := range b.Instrs {
				if hasHad {
					follows[v] = true
				}
				hasHad = hasHad || isEffect(v)
			}
			for _, target := range b.Terminator().Targets {
				if hasHad {
					follows[target.Instrs[0]] = true
				}
			}
		}
	}
	return follows
}
