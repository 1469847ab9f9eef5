// Package template fits the IR of a kernel that only moves its elements to their type.
//
// Go lets a function do nothing with a value of an unconstrained type but copy it. So one
// piece of IR, a template, serves every such type. It has the type any0 for the first of those
// type parameters, any1 for the second, and so on. Where an offset or a size depends on one of
// them, it describes the layout in place of giving a number; see layout.go.
//
// A program knows the types when it makes an op, and [Fill] then writes an ordinary kernel.
// This is dst[i] = src[i] for a struct of eight bytes that is aligned to four:
//
//	before                      after
//	array "dst" any0 1          array "dst" 8 1
//	array "src" any0 1          array "src" 8 1
//	b0:                         b0:
//	  v0 = index i64 0            v0 = index i64 0
//	  v1 = load any0 p1 v0        v1 = const i64 0
//	  store p0 v0 v1              v2 = const i64 4
//	  return                      v3 = load u32 p1 v0 v1
//	                              v4 = load u32 p1 v0 v2
//	                              store p0 v0 v1 v3
//	                              store p0 v0 v2 v4
//	                              return
//
// An element moves in words that are as wide as its alignment, whatever its fields are. The
// schedule stage joins those into vectors in the launches whose arrays allow it. An element
// of many words stays in memory, and moves in a loop; see large.go.
package template

import (
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// AnyKind stands in a key for a type parameter that the template leaves open.
const AnyKind = "any"

// Key names the template for some type arguments, each of which is a predeclared type or [AnyKind].
func Key(kinds []string) string { return strings.Join(kinds, ",") }

// Match reports whether the template with a key serves type arguments of some kinds, as
// package reflect names them. It returns the positions of the arguments that [Fill] needs.
func Match(key string, kinds []string) (open []int, ok bool) {
	wanted := strings.Split(key, ",")
	if len(wanted) != len(kinds) {
		return nil, false
	}
	for i, kind := range wanted {
		switch kind {
		case AnyKind:
			open = append(open, i)
		case kinds[i]:
		default:
			return nil, false
		}
	}
	return open, true
}

// An Element is what a template needs to know of a type argument, which is plain data and not empty.
type Element struct {
	Kind        string // as package reflect names it, such as "float32" or "struct"
	Size, Align int
}

// scalar returns the type of an element that is a real number or a bool, and Void for any other.
// Such an element keeps its type, so that fusion can share its array with other kernels.
func (e Element) scalar() ir.Type { return ir.TypeOfKind(e.Kind) }

// word returns the type of the pieces in which the element moves.
func (e Element) word() ir.Type {
	if t := e.scalar(); t != ir.Void {
		return t
	}
	unsigned := []ir.Type{ir.U8, ir.U16, ir.U32, ir.U64}
	return unsigned[slices.IndexFunc(unsigned, func(t ir.Type) bool { return t.Size() == e.Align })]
}

// words returns how many of those pieces it has.
func (e Element) words() int { return e.Size / e.Align }
