package gen

// This file writes the function that runs one chunk of a launch on a CPU.
// For a kernel total(i kernel.Index, x []float64, sum *kernel.Sum[float64]), it is
//
//	func(chunk *abi.Chunk) {
//		x := abi.Slice[float64](chunk, 0)
//		var sum kernel.Sum[float64]
//		for chunk.Next() {
//			for i, end := chunk.Index[0], chunk.End; i < end; i++ {
//				chunk.Index[0] = i
//				total(i, x, &sum)
//			}
//		}
//		abi.Yield(chunk, 1, sum.Value())
//	}
//
// The chunk is told each index so that a fault can name it.

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
)

// A loopWriter writes one such function.
type loopWriter struct {
	*writer
	locals  *scope
	chunk   string // the name of the function's parameter
	nextArg int    // the number of the launch's next argument

	perBlock strings.Builder // the statements that zero shared memory
	atEnd    strings.Builder // the statements that hand over the results of reductions
}

func (w *writer) loop(k *frontend.Kernel, inst frontend.Instance) {
	l := &loopWriter{writer: w, locals: w.taken.inner()}
	var leading []string // the names of the indices, or that of the thread
	for _, name := range []string{"i", "j", "k", "l"}[:k.Rank] {
		leading = append(leading, l.locals.fresh(name))
	}
	if k.Threaded {
		leading = append(leading, l.locals.fresh("t"))
	}
	l.chunk = l.locals.fresh("chunk")

	l.printf("func(%s *%s.Chunk) {\n", l.chunk, l.abi())
	args := slices.Clone(leading)
	for _, p := range inst.Params {
		args = append(args, l.argument(p))
	}
	call := fmt.Sprintf("%s%s(%s)\n", k.Func.Name(), l.typeArgs(inst.TypeArgs), strings.Join(args, ", "))
	switch {
	case k.Threaded:
		l.forEachThread(leading[0], call)
	case k.Rank > 0:
		l.forEachIndex(leading, call)
	default:
		l.printf("%s", call)
	}
	l.printf("%s}", &l.atEnd)
}

func (l *loopWriter) forEachThread(thread, call string) {
	l.printf("%s.Threads(", l.chunk)
	l.printf("func() {\n%s}, ", &l.perBlock)
	l.printf("func(%s %s.Thread) {\n%s}", thread, l.kernel(), call)
	l.printf(")\n")
}

// forEachIndex writes a loop over the rows of the chunk, around one over the last index.
func (l *loopWriter) forEachIndex(indices []string, call string) {
	last := len(indices) - 1
	l.printf("for %s.Next() {\n", l.chunk)
	for dim, index := range indices[:last] {
		l.printf("%s := %s.Index[%d]\n", index, l.chunk, dim)
	}
	index := indices[last]
	end := l.locals.fresh("end")
	current := fmt.Sprintf("%s.Index[%d]", l.chunk, last)
	l.printf("for %s, %s := %s, %s.End; ", index, end, current, l.chunk)
	l.printf("%s < %s; %s++ {\n", index, end, index)
	l.printf("%s = %s\n", current, index)
	l.printf("%s}\n}\n", call)
}

// getters names the function of package abi that gets each form of argument from a chunk.
var getters = map[frontend.Form]string{
	frontend.Value:   "Scalar",
	frontend.Pointer: "Pointer",
	frontend.Slice:   "Slice",
	frontend.Mat:     "Mat",
	frontend.Vol:     "Vol",
	frontend.Vol4:    "Vol4",
}

// getterOf returns the function of package abi that gets an argument. That of a reduction by key is named for its type.
func getterOf(p frontend.Param) string {
	if p.Form == frontend.Keyed {
		pointee := p.Type.Underlying().(*types.Pointer).Elem()
		return types.Unalias(pointee).(*types.Named).Obj().Name()
	}
	if p.MayBePointer {
		return "ScalarOrPointer"
	}
	return getters[p.Form]
}

// argument declares a variable for p, and returns what to pass to the kernel.
func (l *loopWriter) argument(p frontend.Param) string {
	name := l.locals.fresh(p.Name)
	switch p.Form {
	case frontend.Struct, frontend.ArrayOf:
		var fields []string
		for _, field := range p.Fields {
			value := l.argument(field)
			if p.Form == frontend.Struct {
				value = field.Name + ": " + value
			}
			fields = append(fields, value)
		}
		l.printf("%s := %s{%s}\n", name, l.typeName(p.Type), strings.Join(fields, ", "))
		return name
	case frontend.Shared:
		l.printf("var %s %s\n", name, l.pointee(p))
		fmt.Fprintf(&l.perBlock, "%s = %s{}\n", name, l.pointee(p))
		return "&" + name
	case frontend.Reduction:
		l.printf("var %s %s\n", name, l.pointee(p))
		fmt.Fprintf(&l.atEnd, "%s.Yield(%s, %d, %s.Value())\n", l.abi(), l.chunk, l.nextArg, name)
		l.nextArg++
		return "&" + name
	}
	l.printf("%s := %s.%s[%s](%s, %d)\n", name, l.abi(), getterOf(p), l.typeName(p.Elem), l.chunk, l.nextArg)
	l.nextArg++
	return name
}

// pointee spells the type that a parameter points to.
func (l *loopWriter) pointee(p frontend.Param) string {
	return l.typeName(p.Type.Underlying().(*types.Pointer).Elem())
}
