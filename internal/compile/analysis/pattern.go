package analysis

// This file finds out how a kernel's accesses relate to its indices. In a kernel over i:
//
//	dst[i] = 0                      dst is Own, Element and Overwritten
//	if x[i] < 0 { x[i] = 0 }        x is Own and Element
//	m.Set(i, c, 0)                  m is Own
//	dst[i] = src[i+1]               src is none of them

import "github.com/braid-gpu/braid/internal/compile/ir"

// A Pattern is a set of facts about all the accesses to an array.
type Pattern uint8

// The facts. Each implies those before it.
const (
	// Own accesses start with the kernel's indices, so no two indices share memory.
	Own Pattern = 1 << iota
	// Element accesses are plain loads and stores of the one element at the kernel's indices.
	Element
	// Overwritten says that those store all of that element on every path that returns.
	Overwritten
)

// maxOverwrittenBytes bounds the elements that are searched for Overwritten, which goes byte by byte.
const maxOverwrittenBytes = 256

// Patterns returns the pattern of each parameter.
func Patterns(k *ir.Kernel) []Pattern {
	// Each array starts with all that its shape allows, and loses what an access contradicts.
	patterns := make([]Pattern, len(k.Params))
	for param, p := range k.Params {
		patterns[param] = patternAllowedByShape(k, p)
	}
	for v := range k.Instrs() {
		if v.Op.HasLocation() {
			patterns[v.Param] &= patternAllowedByAccess(k, v)
		}
	}
	if k.MayGrowSlices() { // the CPU's stores may then go to new memory
		return patterns
	}
	for param := range patterns {
		if patterns[param]&Element != 0 && storesWholeElement(k, param) {
			patterns[param] |= Overwritten
		}
	}
	return patterns
}

func patternAllowedByShape(k *ir.Kernel, p ir.Param) Pattern {
	switch {
	case k.Threaded, p.Role != ir.Array, p.Rank < k.Rank:
		return 0
	case p.Rank > k.Rank:
		return Own
	}
	return Own | Element
}

func patternAllowedByAccess(k *ir.Kernel, v *ir.Value) Pattern {
	switch {
	case !startsWithOwnIndices(k, v):
		return 0
	case v.Op == ir.Load, v.Op == ir.Store:
		return Own | Element
	}
	return Own
}

// storesWholeElement reports whether every path that returns stores every byte of the element, for an array that is Element.
func storesWholeElement(k *ir.Kernel, param int) bool {
	p := k.Params[param]
	isStore := func(v *ir.Value) bool { return v.Op == ir.Store && v.Param == param }
	if !p.IsAggregate() {
		return alwaysRuns(k, isStore)
	}
	if p.Bytes == 0 || p.Bytes > maxOverwrittenBytes {
		return false
	}
	for at := range p.Bytes {
		if !alwaysRuns(k, func(v *ir.Value) bool { return isStore(v) && coversByte(v, v.Args[k.Rank], at) }) {
			return false
		}
	}
	return true
}

// coversByte reports whether an access at some offset in an aggregate is sure to include one of its bytes.
func coversByte(access, offset *ir.Value, at int) bool {
	if offset.Op != ir.Const {
		return false
	}
	start := int64(offset.Imm)
	return start <= int64(at) && int64(at) < start+int64(access.Accessed().Size())
}
