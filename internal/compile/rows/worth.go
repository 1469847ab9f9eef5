package rows

// This file finds the kernels for which row loops would be too long to commit, or no faster than the user's function.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

var errTooLarge = fmt.Errorf("it has more than %d instructions", limits.MaxInstructions)

// checkWorth returns an error if the loops are too large to print, or would be hardly faster than the user's function.
func (p *Program) checkWorth() error {
	slow, others := 0, 0
	for _, loop := range p.Loops {
		for v := range loop.Tree.Kernel.Instrs() {
			switch {
			case v.Op == ir.Const:
			case loop.InHeader[v] && v.Op == ir.Call:
				slow-- // which the loop saves
			case v.Op == ir.Modify, v.Op == ir.Approx, v.Op == ir.Call && !IsCheapCall(v):
				slow++
			default:
				others++
			}
		}
	}
	switch {
	case others > limits.MaxInstructions:
		return errTooLarge
	case p.Steps == nil && others > limits.MaxLoopingInstructions && p.Loops[0].Tree.Kernel.HasLoops():
		return errors.New("one index is long work, of which the call is a small part")
	case p.Steps == nil && slow*limits.SlowCost > others*limits.MaxSlowShare:
		return errors.New("nearly all its time goes to math functions or atomics")
	}
	return nil
}

// checkMoves returns an error if a kernel moves much memory at once. The IR has copy, clear, and = and ==
// for large values, as one scalar after another, where the user's function takes many bytes at a time.
func checkMoves(k *ir.Kernel, mem *memory) error {
	copiedFields, localBytes := 0, 0
	for v := range k.Instrs() {
		if v.Op == ir.Store && isField(k, v) && v.Stored().Op == ir.Load && isField(k, v.Stored()) {
			copiedFields++
		}
	}
	for _, p := range k.Params {
		if mem.places[p.Name].kind == onStack {
			localBytes += p.Bytes
		}
	}
	hasMovingLoop := false
	for node := range region.Of(k).Body.Nodes() {
		loop, isCounted := node.(*region.For)
		hasMovingLoop = hasMovingLoop || isCounted && onlyMoves(k, loop.Body)
	}
	switch {
	case hasMovingLoop || copiedFields > limits.MaxCopiedFields:
		return errors.New("it copies, clears or compares much memory at once")
	case localBytes > limits.MaxLocalBytes:
		return errors.New("it has large local variables")
	}
	return nil
}

// isField reports whether a load or a store is of a part of an array's element.
func isField(k *ir.Kernel, access *ir.Value) bool {
	p := k.Params[access.Param]
	return p.Role == ir.Array && p.Operands() > p.Rank
}

// onlyMoves reports whether the body of a loop does nothing with an array but copy, clear or compare it.
func onlyMoves(k *ir.Kernel, body region.Body) bool {
	instrs := slices.Collect(instrsOf(body))
	isLoaded := func(v *ir.Value) bool { return v.Op == ir.Load && slices.Contains(instrs, v) }
	usesArray := false
	for _, v := range instrs {
		switch {
		case v.Op == ir.Store:
			isZero := v.Stored().Op == ir.Const && v.Stored().Imm == 0
			isScattered := slices.ContainsFunc(v.Args[:k.Params[v.Param].Operands()], isLoaded)
			if !isZero && !isLoaded(v.Stored()) || isScattered {
				return false
			}
		case v.Op == ir.Eq && isLoaded(v.Args[0]) && isLoaded(v.Args[1]):
		case slices.ContainsFunc(v.Args, isLoaded), v.Op == ir.Atomic, v.Op == ir.Reduce:
			return false
		}
		usesArray = usesArray || v.Op.HasLocation() && k.Params[v.Param].Role == ir.Array
	}
	isUseful := func(v *ir.Value) bool { return v.Op == ir.Store || v.Op == ir.Eq && isLoaded(v.Args[0]) }
	return usesArray && slices.ContainsFunc(instrs, isUseful)
}
