package frontend

// This file lowers append and make, as far as they need no allocation.
//
// A GPU cannot grow a slice, so an append is a check of the capacity, and stores:
//
//	s = append(s, x)    becomes    check len(s)+1 <= cap(s)
//	                               s = s[:len(s)+1]
//	                               s[len(s)-1] = x
//
// Where the check would fail, the CPU grows the slice and goes on. Braid orders its work by
// what the IR reads and writes, so that must hold for those runs as well. The CPU then
// accesses a new array in place of the old one, which is harmless. But the IR must not lose code
// by folding what is true only of a slice that has not grown; see [frame.hideGrowth].

import (
	"go/types"
	"math"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// growthChoices is what earlier lowerings of a kernel have found out about its appends.
type growthChoices struct {
	hidesCapacity bool // the kernel calls cap
	hidesAddress  bool // some append is known at compile time not to fit
}

// append lowers append(slice, added...).
func (f *frame) append(slice, added ssa.Value) *ref {
	s, elem := f.asSlice(slice)
	values, _ := f.asSlice(added)
	length := f.add(s.length, values.length)

	// The number of the check lets [lowering.reviewAppends] find its refusal once the capacity is folded.
	f.Emit(ir.Value{Op: ir.CheckSlice, Text: ir.AppendBound, Args: []*ir.Value{length, s.capacity}, Imm: uint64(len(f.appends))})
	f.appends = append(f.appends, f.diagnostic("append to a slice without capacity can never fit, and a kernel cannot allocate; "+
		"start from a local array, as in var buf [16]%[1]s; s := buf[:0], or from make([]%[1]s, 0, 16)", gotype.Name(elem)))

	room := f.advance(s, elem, s.length).withLength(values.length)
	if n, isListed := listedValues(added); isListed {
		for i := range n {
			f.store(f.pointerToElement(room, elem, f.integer(i)), elem, f.load(f.pointerToElement(values, elem, f.integer(i)), elem))
		}
	} else {
		f.copySlice(room, values, elem)
	}

	result := s.clone()
	result.length = length
	f.hideGrowth(result)
	return result
}

// listedValues returns the number of values in the slice that package ssa makes for append(s, a, b).
func listedValues(v ssa.Value) (n int, isListed bool) {
	slice, isSlice := v.(*ssa.Slice)
	if !isSlice {
		return 0, false
	}
	array, isAlloc := slice.X.(*ssa.Alloc)
	isWhole := slice.Low == nil && slice.High == nil
	if !isAlloc || !isWhole || !gossa.IsSynthetic(array, "varargs") {
		return 0, false
	}
	return gotype.Len(gotype.Elem(array.Type())), true
}

// hideGrowth keeps later passes from folding the capacity and address of an append's result, which is
// still being made, unless the append is known to fit. Otherwise a store under if cap(s) > 8 could vanish
// from the IR, and yet run on the CPU. It costs instructions, so it is done only in kernels that need it.
func (f *frame) hideGrowth(s *ref) {
	fits := f.Op(ir.Le, ir.Bool, s.length, s.capacity)
	// Folding leaves a NaN to be computed, so no pass knows this number. Only the CPU gets where it would be used.
	infinity := f.float(math.Inf(1))
	unknown := f.Op(ir.Bitcast, ir.I64, f.Op(ir.Sub, ir.F64, infinity, infinity))
	if f.growth.hidesCapacity {
		s.capacity = f.choose(fits, s.capacity, unknown)
	}
	if f.growth.hidesAddress {
		s.offset = f.choose(fits, s.offset, unknown)
	}
}

// reviewAppends looks at the checks of appends in the tidied kernel. It refuses an append that can never
// fit, and reports whether it has changed a choice.
func (l *lowering) reviewAppends(k *ir.Kernel) (changed bool) {
	needed := *l.growth
	for v := range k.Instrs() {
		if !v.ChecksAppend() {
			continue
		}
		refusal := l.appends[v.Imm]
		v.Imm = 0
		length, capacity := v.Args[0], v.Args[1]
		if capacity.Op == ir.Const && capacity.Imm == 0 {
			panic(refusal)
		}
		// Folding has removed the checks that pass.
		alwaysFails := length.Op == ir.Const && capacity.Op == ir.Const
		needed.hidesAddress = needed.hidesAddress || alwaysFails
		needed.hidesCapacity = l.callsCap
	}
	changed = needed != *l.growth
	*l.growth = needed
	return changed
}

// makeSlice lowers a call of make whose capacity is no constant to Go's compiler. Package ssa
// has turned the others into an array variable and a slice of it.
func (f *frame) makeSlice(v *ssa.MakeSlice) *ref {
	elem := gotype.Elem(v.Type())
	if isAppendedAtOnce(v) && gotype.IsPlain(elem) {
		length := f.convert(ir.I64, f.word(v.Len))
		f.panicIf(f.less(length, f.integer(0)), "makeslice: len out of range")
		return f.largeZero(elem).inMemory.withLength(length)
	}

	capacity, isConstant := constantOf(f.word(v.Cap))
	if !isConstant || capacity < 0 || capacity > math.MaxInt32 {
		f.refuse("make needs a constant capacity in kernels, which cannot allocate; write make(%s, n, 16) with room for the most elements, or pass a braid.Temp",
			gotype.Name(v.Type()))
	}
	s := f.variable(v, "a slice from make", types.NewArray(elem, capacity)).withLength(f.integer(int(capacity)))
	s.length = f.checkedBound("highlen", v.Len, s.capacity)
	return s
}

// isAppendedAtOnce recognises the make in append(s, make([]T, n)...), which only stands for n zeros.
func isAppendedAtOnce(v *ssa.MakeSlice) bool {
	uses := *v.Referrers()
	if len(uses) != 1 || v.Len != v.Cap {
		return false
	}
	call, isCall := uses[0].(*ssa.Call)
	if !isCall {
		return false
	}
	builtin, isBuiltin := call.Call.Value.(*ssa.Builtin)
	return isBuiltin && builtin.Name() == "append" && call.Call.Args[0] != v
}
