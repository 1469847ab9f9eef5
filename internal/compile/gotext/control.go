package gotext

// This file prints statements and regions.
//
// Each region is a statement of Go, and the parameters of its joins are variables. A jump assigns to those. It then falls
// off the end of its block if that leads to its join, and is otherwise a continue, a break, or a goto to just after a region.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// A nest is what is known of the regions around the statement that is being printed.
type nest struct {
	nextIndex *region.Join // stands for the end of one index's work, to which a Return leads
	labels    map[*region.Join]string
	opposites map[string]string // of the conditions of the branches
	loops     []goLoop          // from the outermost, which is that over the indices

	// These are for a vector loop whose lanes may part; see masks.go.
	active    string
	masks     map[*region.Join]string
	maskNames []string
}

// A goLoop says where continue and break lead in a for statement.
type goLoop struct{ head, end *region.Join }

func newNest() nest {
	nextIndex := new(region.Join)
	return nest{
		nextIndex: nextIndex,
		labels:    map[*region.Join]string{},
		opposites: map[string]string{},
		loops:     []goLoop{{head: nextIndex}},
		masks:     map[*region.Join]string{},
	}
}

// body prints some nodes, after which control falls to a join. In a vector loop, isFull says that every lane is active.
func (p *printer) body(nodes region.Body, falls *region.Join, isFull bool) {
	for i, node := range nodes {
		p.setFull(isFull)
		switch node := node.(type) {
		case *region.Code:
			p.code(node, falls)
		case *region.Jump:
			p.assign(node.To.Params, node.Args, p.at)
			p.goTo(node.To, falls, p.lanes != nil && p.lanes.isMasked[node.To])
		case region.Region:
			if i == len(nodes)-1 {
				p.region(node, falls, isFull)
				return
			}
			if p.lanes != nil && p.lanes.parts(node) {
				p.regionThatParts(node, nodes[i+1:], falls, isFull)
				return
			}
			p.region(node, node.After(), isFull)
			p.label(node.After())
		}
	}
}

func (p *printer) label(join *region.Join) {
	if label := p.nest.labels[join]; label != "" {
		p.printf("%s:\n", label)
	}
}

func (p *printer) labelOf(join *region.Join, stem string) string {
	if p.nest.labels[join] == "" {
		p.nest.labels[join] = p.fresh(stem)
	}
	return p.nest.labels[join]
}

func (p *printer) code(code *region.Code, falls *region.Join) {
	for i, v := range code.Instrs {
		switch {
		case p.InHeader[v]:
		case v.Op == ir.Return:
			p.goTo(p.nest.nextIndex, falls, p.lanes != nil && p.lanes.isMaskedReturn[v])
		case resultsOf(v) > 1:
			p.callWithResults(code.Instrs, i)
		default:
			p.instruction(v)
		}
	}
}

func (p *printer) instruction(v *ir.Value) {
	if v.Pos.Line > 0 && !p.InHeader[v] {
		p.at = v.Pos
	}
	switch {
	case v.Op == ir.Const, p.isIndex(v), p.isInlined[v]:
	case resultsOf(v) > 1:
		p.callWithResults(p.Header, slices.Index(p.Header, v))
	case v.Op.IsCheck(), v.Op == ir.Panic:
		p.check(v)
	case v.Op == ir.Write && p.isVarying(v):
		p.writeVector(v)
	case v.Op == ir.Write, v.Op == ir.Store:
		p.statement(v.Pos, "%v = %v", p.location(v, v.Stored().Type), p.value(v.Stored()))
	case v.Op == ir.Clear:
		p.statement(v.Pos, "%s = %s{}", p.locals[v.Param], localType(p.Tree.Kernel.Params[v.Param]))
	case v.Op == ir.Reduce:
		p.reduce(v)
	case v.Op == ir.RunLoop:
		p.printf("%s.Each(%d)\n", p.state, v.Imm)
	case v.Op == ir.Modify && p.uses[v] == 0:
		p.statement(v.Pos, "%v", p.compute(v))
	case p.isBranch(v):
		p.selectByBranch(v)
	case slices.Contains(p.declared, v):
		p.statement(v.Pos, "%s = %v", p.nameOf(v), p.forActiveLanes(v, p.compute(v)))
	default:
		computed := p.compute(v)
		p.statement(v.Pos, "%s := %v", p.nameOf(v), computed)
	}
}

// isBranch reports whether an instruction is a select that is printed as an if. Go has no
// conditional move for floats, so computing both sides first would only add to the branch.
func (p *printer) isBranch(v *ir.Value) bool {
	return v.Op == ir.Select && v.Type.IsFloat() && p.lanes == nil && !p.IsGeneric && !p.InHeader[v]
}

func (p *printer) selectByBranch(v *ir.Value) {
	name := p.nameOf(v)
	if !slices.Contains(p.declared, v) {
		p.printf("var %s %s\n", name, typeName(v.Type))
	}
	p.statement(v.Pos, "if %v {", p.value(v.Args[0]))
	p.printf("%s = %v\n} else {\n%[1]s = %[3]v\n}\n", name, p.value(v.Args[1]), p.value(v.Args[2]))
}

// callWithResults prints the call that is at an index of a list, unless an earlier one has given its result. The IR has a Call for each result.
func (p *printer) callWithResults(instrs []*ir.Value, index int) {
	v := instrs[index]
	isSame := func(other *ir.Value) bool {
		return other.Op == ir.Call && other.Text == v.Text && slices.Equal(other.Args, v.Args) && p.InHeader[other] == p.InHeader[v]
	}
	first := slices.IndexFunc(instrs, isSame)
	if first == index {
		results := make([]string, resultsOf(v))
		for i := range results {
			results[i] = "_"
			if slices.ContainsFunc(instrs, func(other *ir.Value) bool { return isSame(other) && int(other.Imm) == i }) {
				results[i] = p.fresh("v")
			}
		}
		p.results[v] = results
		p.statement(v.Pos, "%s := %v", strings.Join(results, ", "), p.libraryCall(v))
	}
	result := p.results[instrs[first]][v.Imm]
	if slices.Contains(p.declared, v) {
		p.printf("%s = %s\n", p.nameOf(v), result)
	} else {
		p.names[v] = result
	}
}

// check prints a check or a panic. A vector loop stops there, and leaves the fault to the scalar one.
func (p *printer) check(v *ir.Value) {
	if v.Op != ir.Panic {
		condition := p.failure(v, p.typed(v.Args[0]))
		if p.lanes != nil && p.lanes.stepOf(v.Args[0]) != 0 {
			lastLane := p.constant(ir.I64, uint64(p.lanes.stepOf(v.Args[0])*int64(p.lanes.count-1)))
			condition += " || " + p.failure(v, binary(converted(ir.I64, p.value(v.Args[0])), operators[ir.Add], lastLane))
		}
		p.statement(v.Pos, "if %s {", condition)
		defer p.printf("}\n")
	}
	if p.lanes != nil {
		p.printf("break %s\n", p.labelOf(p.nest.nextIndex, "indices"))
		return
	}
	operands := [2]string{"0", "0"}
	if v.Op == ir.Panic && v.Param == ir.Outlined {
		operands[0] = "1"
	}
	for i, arg := range v.Args {
		operands[i] = p.value(arg).text
		if arg.Type != ir.I64 {
			operands[i] = converted(ir.I64, p.typed(arg)).text
		}
	}
	p.printf("return %s.Fail(%d, %s, %s, %s)\n", p.state, v.Imm, p.index, operands[0], operands[1])
}

// assign gives the parameters of a join their values, all at once.
func (p *printer) assign(params, args []*ir.Value, at ir.Pos) {
	var names, values []string
	for i, param := range params {
		if args[i] == param {
			continue
		}
		value := p.value(args[i])
		if p.isVarying(param) {
			value = p.forActiveLanes(param, p.vectorOf(args[i]))
		}
		names = append(names, p.nameOf(param))
		values = append(values, value.text)
	}
	if names != nil {
		p.statement(at, "%s = %s", strings.Join(names, ", "), strings.Join(values, ", "))
	}
}

// goTo prints what takes control to a join, at the end of a block from which it would fall to another.
func (p *printer) goTo(join, falls *region.Join, isMasked bool) {
	innermost := p.nest.loops[len(p.nest.loops)-1]
	isHead := slices.ContainsFunc(p.nest.loops, func(loop goLoop) bool { return loop.head == join })
	switch {
	case isMasked:
		p.waitAt(join)
	case join == falls:
	case join == p.nest.nextIndex && p.isSteps:
		p.printf("return\n")
	case join == innermost.head:
		p.printf("continue\n")
	case join == innermost.end:
		p.printf("break\n")
	case isHead && join == p.nest.nextIndex:
		p.printf("continue %s\n", p.labelOf(join, "indices"))
	case isHead:
		p.printf("continue %s\n", p.labelOf(join, "loop"))
	default:
		p.printf("goto %s\n", p.labelOf(join, "after"))
	}
}

// region prints one, after which control falls to a join.
func (p *printer) region(r region.Region, falls *region.Join, isFull bool) {
	switch r := r.(type) {
	case *region.If:
		if p.isVarying(r.Cond()) {
			p.maskedIf(r, falls)
		} else {
			p.branch(r, falls, isFull)
		}
	case *region.Scope:
		p.printf("{\n")
		p.body(r.Body, falls, isFull)
		p.printf("}\n")
	default:
		p.loop(r, falls, isFull)
	}
}

func (p *printer) branch(r *region.If, falls *region.Join, isFull bool) {
	at := p.at
	if r.Branch.Pos.Line > 0 {
		at = r.Branch.Pos
	}
	then := p.captured(func() { p.body(r.Then, falls, isFull) })
	otherwise := p.captured(func() { p.body(r.Else, falls, isFull) })
	condition, negation := p.value(r.Cond()).text, p.negation(r.Cond())
	p.nest.opposites[condition] = negation
	p.nest.opposites[negation] = condition
	if then == "" && otherwise != "" {
		p.statement(at, "if %s {", negation)
		p.printf("%s}\n", otherwise)
		return
	}
	p.statement(at, "if %s {", condition)
	p.printf("%s", then)
	if otherwise != "" {
		p.printf("} else {\n%s", otherwise)
	}
	p.printf("}\n")
}

func (p *printer) loop(r region.Region, falls *region.Join, isFull bool) {
	loop := region.LoopOf(r)
	p.assign(loop.Head.Params, loop.Init, p.at)
	p.nest.loops = append(p.nest.loops, goLoop{head: loop.Head, end: falls})
	body := p.captured(func() {
		if p.lanes != nil && p.lanes.parts(r) {
			p.maskedPass(r, isFull)
		} else {
			p.body(loop.Body, loop.Head, isFull)
		}
	})
	p.nest.loops = p.nest.loops[:len(p.nest.loops)-1]
	p.label(loop.Head)
	test := leadingBreak.FindStringSubmatch(body)
	if test == nil {
		p.printf("for {\n%s}\n", body)
		return
	}
	position, leaves := test[1], test[2]
	p.printf("%sfor %s {\n%s}\n", position, p.oppositeOf(leaves), body[len(test[0]):])
}

// leadingBreak matches the start of a loop's body, if that would be better as its condition.
var leadingBreak = regexp.MustCompile(`^(/\*line [^\n]*?\*/ )?if ([^\n]*) \{\nbreak\n\}\n`)

// oppositeOf returns that of a condition which has been printed.
func (p *printer) oppositeOf(condition string) string {
	return cmp.Or(p.nest.opposites[condition], "!("+condition+")")
}
