package gen

// This file writes the function that runs one chunk of a launch on a CPU.

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
)

type loop struct {
	*writer
	locals *scope
	chunk  string
	passed int // arguments so far

	perBlock, atEnd strings.Builder
}

func (w *writer) loop(k *frontend.Kernel, inst frontend.Instance) {
	l := &loop{writer: w, locals: w.taken.inner()}
	var args []string
	for _, name := range []string{"i", "j", "k"}[:k.Rank] {
		args = append(args, l.locals.fresh(name))
	}
	if k.Threaded {
		args = append(args, l.locals.fresh("t"))
	}
	l.chunk = l.locals.fresh("chunk")
	w.printf("func(%s *%s.Chunk) {\n", l.chunk, w.abi())
	for _, p := range inst.Params {
		args = append(args, l.argument(p))
	}
	call := fmt.Sprintf("%s%s(%s)\n", k.Func.Name(), w.typeArgs(inst.TypeArgs), strings.Join(args, ", "))
	switch last := k.Rank - 1; {
	case k.Threaded:
		w.printf("%s.Threads(func() {\n%s}, func(%s %s.Thread) {\n%s})\n", l.chunk, &l.perBlock, args[0], w.imported(braidPath+"/kernel", "kernel"), call)
	case last < 0:
		w.printf("%s", call)
	default:
		w.printf("for %s.Next() {\n", l.chunk)
		for dim, index := range args[:last] {
			w.printf("%s := %s.Index[%d]\n", index, l.chunk, dim)
		}
		w.printf("for %[1]s, %[2]s := %[3]s.Index[%[4]d], %[3]s.End; %[1]s < %[2]s; %[1]s++ {\n", args[last], l.locals.fresh("end"), l.chunk, last)
		w.printf("%s.Index[%d] = %s\n%s}\n}\n", l.chunk, last, args[last], call)
	}
	w.printf("%s}", &l.atEnd)
}

var getters = map[frontend.Form]string{
	frontend.Value: "Scalar", frontend.Pointer: "Pointer", frontend.Slice: "Slice", frontend.Mat: "Mat", frontend.Vol: "Vol",
}

// argument declares a variable for p, and returns what to pass.
func (l *loop) argument(p frontend.Param) string {
	name := l.locals.fresh(p.Name)
	switch p.Form {
	case frontend.Struct:
		var fields []string
		for _, field := range p.Fields {
			fields = append(fields, field.Name+": "+l.argument(field))
		}
		l.printf("%s := %s{%s}\n", name, l.typeName(p.Type), strings.Join(fields, ", "))
		return name
	case frontend.Shared, frontend.Reduction:
		t := l.typeName(p.Type.Underlying().(*types.Pointer).Elem())
		l.printf("var %s %s\n", name, t)
		if p.Form == frontend.Shared {
			fmt.Fprintf(&l.perBlock, "%s = %s{}\n", name, t)
			return "&" + name
		}
		fmt.Fprintf(&l.atEnd, "%s.Yield(%s, %d, %s.Value())\n", l.abi(), l.chunk, l.passed, name)
		name = "&" + name
	default:
		l.printf("%s := %s.%s[%s](%s, %d)\n", name, l.abi(), getters[p.Form], l.typeName(p.Elem), l.chunk, l.passed)
	}
	l.passed++
	return name
}
