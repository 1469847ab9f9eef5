// Package gotext prints the loops of package rows as Go, for generated files.
//
//	gotext.go     the frame of a function: its header, its loop and its totals
//	names.go      which values get a variable, and which are printed within the expression that uses them
//	expr.go       the expression for each operation, with call.go
//	control.go    statements, branches and inner loops
//	generic.go    makes one generic function of those that differ only in their types
//
// A vector loop is printed by the same code, with these:
//
//	lanes.go      which values and branches differ between lanes
//	masks.go      branches and loops that only some lanes take
//	handover.go   whether a failed check can always be left to the scalar loop
//	vector.go     the expression for each operation on vectors, with vectormemory.go
//	totals.go     reductions, in both kinds of loop
//
// The text uses none of Go's predeclared names but those of [TypeNames], since a generated file may hide the others.
package gotext

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/compile/rows"
)

const module = "github.com/braid-gpu/braid/"

// A File is the generated file that a function is for.
type File struct {
	// Name is the file's own, without its folder.
	Name string
	// Import returns the name that a package has there.
	Import func(path string) string
	// IsImport reports whether some package has a name there, which no variable may then have.
	IsImport func(name string) bool
	// IsGeneric is set if the function is for an instance of a generic kernel. It is then printed in the same way for every type.
	IsGeneric bool
}

// A printer prints one function.
type printer struct {
	File
	*rows.Loop
	*naming
	lanes *lanes // nil unless it is a vector loop

	out *strings.Builder
	at  ir.Pos // the position for statements that have none of their own

	state, index, end string // the names of its parameters
	isSteps           bool
	hasOwnInstruction bool // the statement that is being put together computes something outside any call
	nest              nest
	totals            []*total

	// These are for what is the same in all the passes of a vector loop.
	floatBits     []string // the statements that turn floats into integers, before there is any vector
	constants     []string // those that make vectors
	constantNames map[string]string
	splats        map[*ir.Value]expr
}

func newPrinter(f File, loop *rows.Loop, l *lanes) *printer {
	p := &printer{File: f, Loop: loop, lanes: l, out: new(strings.Builder), constantNames: map[string]string{}, splats: map[*ir.Value]expr{}}
	p.naming = newNaming(loop, f.IsImport, p.isBranch)
	p.state = p.fresh("r")
	p.index = p.fresh("j")
	p.end = p.fresh("end")
	p.nest = newNest()
	for v := range loop.Tree.Kernel.Instrs() {
		if !loop.InHeader[v] && v.Pos.Line > 0 {
			p.at = v.Pos
			break
		}
	}
	return p
}

// Scalar returns the parameters and the body of a function that runs a loop.
func Scalar(f File, loop *rows.Loop) Text { return newPrinter(f, loop, nil).function() }

// Steps is Scalar for the steps of a program.
func Steps(f File, steps *rows.Loop) Text {
	p := newPrinter(f, steps, nil)
	p.isSteps = true
	p.printf("(%s *%s.State) {\n", p.state, p.row())
	p.header()
	p.printf("%s}", p.work())
	return Text(p.out.String())
}

// Vector is Scalar for a vector loop. It reports false if vectors cannot do the loop's work, or would be little faster.
func Vector(f File, loop *rows.Loop) (Text, bool) {
	l := lanesOf(loop)
	if l == nil {
		return "", false
	}
	return newPrinter(f, loop, l).function(), true
}

func (p *printer) function() Text {
	p.printf("(%s *%s.State, %s, %s int) int {\n", p.state, p.row(), p.index, p.end)
	p.header()
	p.startTotals()
	if p.lanes == nil && hasNestedLoops(p.Tree.Body) {
		return p.oneIndex()
	}
	start := p.at
	work := p.work()
	if p.lanes == nil {
		p.label(p.nest.nextIndex)
		p.statement(start, "for ; %[1]s < %[2]s; %[1]s++ {", p.index, p.end)
		p.printf("%s}\n", work)
	} else {
		p.vectorLoop(start, work)
	}
	p.finishTotals()
	p.printf("return %s\n}", p.index)
	return Text(p.out.String())
}

// oneIndex ends a function that does a single index, and is called again for the next. That is little beside
// the work of nested loops, and those get the registers in which a loop over the indices would keep its header.
func (p *printer) oneIndex() Text {
	p.nest.loops = []goLoop{{}}
	p.printf("{\n%s}\n", p.work())
	p.label(p.nest.nextIndex)
	p.finishTotals()
	p.printf("return %s + 1\n}", p.index)
	return Text(p.out.String())
}

func hasNestedLoops(body region.Body) bool {
	for outer := range body.Nodes() {
		loop := region.LoopOf(outer)
		if loop == nil {
			continue
		}
		for inner := range loop.Body.Nodes() {
			if region.LoopOf(inner) != nil {
				return true
			}
		}
	}
	return false
}

// vectorLoop prints the function that holds all the vectors, given the work of one pass.
func (p *printer) vectorLoop(at ir.Pos, work string) {
	last := p.fresh("last")
	p.printf("%s := %s - %d\n", last, p.end, p.lanes.count)
	p.printf("if %s-%s < %d {\nreturn %[2]s\n}\n", p.end, p.index, p.lanes.count)
	totals := p.captured(p.startLaneTotals)
	p.printf("%s", strings.Join(append(p.floatBits, ""), "\n"))
	p.printf("%s = %s.Run(%[1]s, func(%[1]s int) int {\n", p.index, p.vector())
	p.printf("%s%s", strings.Join(append(p.constants, ""), "\n"), totals)
	p.label(p.nest.nextIndex)
	p.statement(at, "for ; %[1]s <= %[2]s; %[1]s += %[3]d {", p.index, last, p.lanes.count)
	p.printf("%s}\n", work)
	p.saveLaneTotals()
	p.printf("return %s\n})\n", p.index)
}

// header prints what comes before the loop.
func (p *printer) header() {
	for _, v := range p.Header {
		p.instruction(v)
	}
	for _, limit := range p.Limits {
		switch args := p.list(limit.Args); limit.Kind {
		case rows.Before:
			p.printf("%s = %s.Before(%s, %[1]s, %[4]s)\n", p.end, p.row(), p.index, args)
		case rows.WithinPeriod:
			p.printf("%s = %s.WithinPeriod(%s, %[1]s, %[4]s)\n", p.end, p.row(), p.index, args)
		case rows.OneIndexIf:
			p.printf("if %s {\nreturn %s\n}\n", args, p.index) // which is less than a vector
		}
	}
	for _, guard := range p.Guards {
		p.printf("if %s {\nreturn %s\n}\n", p.negation(guard), p.end)
	}
	for _, need := range p.Needs {
		p.printf("if %s {\nreturn %s\n}\n", p.negation(need), p.index)
	}

	k := p.Tree.Kernel
	for v := range k.Instrs() {
		if v.Op.HasParam() && v.Op != ir.Reduce && p.locals[v.Param] == "" {
			p.locals[v.Param] = p.fresh("local")
			p.printf("var %s %s\n", p.locals[v.Param], localType(k.Params[v.Param]))
		}
	}
}

func localType(p ir.Param) string { return fmt.Sprintf("[%d]uint64", max((p.Bytes+7)/8, 1)) }

// work returns the statements for one index or one vector, after the declarations that they need.
func (p *printer) work() string {
	statements := p.captured(func() { p.body(p.Tree.Body, p.nest.nextIndex, p.lanes != nil) })
	return p.captured(p.declarations) + statements
}

// captured returns what a function prints.
func (p *printer) captured(write func()) string {
	outer := p.out
	p.out = new(strings.Builder)
	write()
	text := p.out.String()
	p.out = outer
	return text
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(p.out, format, args...) }

// statement prints a line, after a comment that gives it a position in the user's source.
func (p *printer) statement(at ir.Pos, format string, args ...any) {
	// A name that could end the comment, or the line, must not reach the file.
	isPlain := !strings.Contains(at.File, "*/") && !strings.ContainsFunc(at.File, func(r rune) bool { return !unicode.IsPrint(r) })
	if at.Line > 0 && isPlain {
		p.printf("/*line %s:%d*/ ", at.File, at.Line)
	}
	p.printf(format+"\n", args...)
	p.hasOwnInstruction = false
}

func (p *printer) row() string { return p.Import(module + "abi/row") }

// valuesOf returns the values that a node uses itself, apart from those of the bodies in it.
func valuesOf(node region.Node) (used []*ir.Value) {
	switch node := node.(type) {
	case *region.Code:
		for _, v := range node.Instrs {
			used = append(used, v.Args...)
		}
	case *region.Jump:
		return node.Args
	case *region.If:
		return node.Branch.Args
	}
	if loop := region.LoopOf(node); loop != nil {
		return loop.Init
	}
	return used
}
