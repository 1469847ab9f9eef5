package gotext

// This file decides which values get a variable. One that is used once, soon after it is computed, is printed in the
// expression that uses it. That keeps a loop to about a line for each statement of the user's.
// The choice never depends on the numbers of lines, so a comment in the source changes nothing here.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/compile/rows"
)

// A naming has the variables of one function.
type naming struct {
	isImport func(name string) bool
	counts   map[string]int // how many names have been made from each stem
	names    map[*ir.Value]string
	locals   map[int]string         // by parameter
	results  map[*ir.Value][]string // of each call that has several
	uses     map[*ir.Value]int      // how often each value is printed

	isInlined map[*ir.Value]bool
	// declared lists the values that are assigned to, since they are parameters of joins, or are used outside their Go block.
	declared []*ir.Value
}

// maxInlined is the most instructions in an expression that is printed within another.
const maxInlined = 20

func newNaming(loop *rows.Loop, isImport func(string) bool, isBranch func(*ir.Value) bool) *naming {
	n := &naming{
		isImport:  isImport,
		counts:    map[string]int{},
		names:     map[*ir.Value]string{},
		locals:    map[int]string{},
		results:   map[*ir.Value][]string{},
		uses:      countUses(loop),
		isInlined: map[*ir.Value]bool{},
	}
	for _, b := range loop.Tree.Kernel.Blocks {
		n.chooseInlined(b, loop.InHeader, isBranch)
	}
	for _, v := range slices.Concat(loop.Guards, loop.Needs) {
		n.isInlined[v] = n.isInlined[v] || n.uses[v] == 1 && v.Op != ir.Call
	}
	n.findDeclared(loop.Tree.Body, map[*ir.Value]bool{})
	return n
}

// fresh returns a new name: the stem itself, and then the stem with 2, 3 and so on.
func (n *naming) fresh(stem string) string {
	for {
		n.counts[stem]++
		name := stem
		if n.counts[stem] > 1 || stem == "v" {
			name = fmt.Sprint(stem, n.counts[stem])
		}
		if !n.isImport(name) {
			return name
		}
	}
}

func (n *naming) nameOf(v *ir.Value) string {
	if n.names[v] == "" {
		n.names[v] = n.fresh("v")
	}
	return n.names[v]
}

// countUses returns how often each value is printed.
func countUses(loop *rows.Loop) map[*ir.Value]int {
	uses := map[*ir.Value]int{}
	add := func(times int, values ...*ir.Value) {
		for _, v := range values {
			uses[v] += times
		}
	}
	for v := range loop.Tree.Kernel.Instrs() {
		add(1, v.Args...)
		if v.Op.IsCheck() { // which also reports them
			add(1, v.Args...)
		}
		if v.Op == ir.Reduce {
			add(2, loop.Totals[v.Param])
		}
	}
	for _, limit := range loop.Limits {
		add(2, limit.Args...)
	}
	add(1, loop.Guards...)
	add(1, loop.Needs...)
	return uses
}

// chooseInlined looks at the instructions of one block.
func (n *naming) chooseInlined(b *ir.Block, inHeader map[*ir.Value]bool, isBranch func(*ir.Value) bool) {
	user := map[*ir.Value]*ir.Value{}
	for _, v := range b.Instrs {
		for _, arg := range v.Args {
			user[arg] = v
		}
	}
	size := map[*ir.Value]int{}
	for _, v := range b.Instrs {
		size[v] = 1
		for _, arg := range v.Args {
			if n.isInlined[arg] {
				size[v] += size[arg]
			}
		}
		next := user[v]
		isUsedOnceHere := n.uses[v] == 1 && next != nil && inHeader[v] == inHeader[next]
		if !isUsedOnceHere || v.Op == ir.Modify || isBranch(v) || resultsOf(v) > 1 || size[v] > maxInlined {
			continue
		}
		// A profile should give each statement its own floats and loads.
		isSlight := v.Op.IsArithmetic() && !v.Type.IsFloat()
		n.isInlined[v] = inHeader[v] || isSlight || v.Pos.Part == next.Pos.Part || next.Op.IsTerminator() || isBranch(next) && v.Op.IsArithmetic()
	}

	// A load must not move past a store. Going backwards, each value knows how many stores follow the place where it is printed.
	stores := 0
	storesAfter := map[*ir.Value]int{}
	for _, v := range slices.Backward(b.Instrs) {
		isLoad := v.Op == ir.Read && !inHeader[v] || v.Op == ir.Load
		if isLoad && storesAfter[user[v]] != stores {
			n.isInlined[v] = false
		}
		if v.Op == ir.Write || v.Op == ir.RunLoop || v.Op == ir.Modify || v.Op.WritesParam() {
			stores++
		}
		storesAfter[v] = stores
		if n.isInlined[v] {
			storesAfter[v] = storesAfter[user[v]]
		}
	}
}

// findDeclared looks at a body, given the values that the Go blocks around it have declared so far.
func (n *naming) findDeclared(body region.Body, isVisible map[*ir.Value]bool) {
	var own []*ir.Value
	for _, node := range body {
		if code, isCode := node.(*region.Code); isCode {
			own = append(own, code.Instrs...)
			for _, v := range code.Instrs {
				isVisible[v] = true
			}
		}
		for _, v := range valuesOf(node) {
			if !isVisible[v] && !slices.Contains(n.declared, v) {
				n.declared = append(n.declared, v)
			}
		}
		if r, isRegion := node.(region.Region); isRegion {
			for _, inner := range r.Bodies() {
				n.findDeclared(inner, isVisible)
			}
		}
	}
	for _, v := range own {
		delete(isVisible, v)
	}
}

// declarations prints those of the variables that are assigned to. Neighbours of one type share
// a line, except in a generic kernel, where two types may be one in only some instances.
func (p *printer) declarations() {
	typeOf := func(v *ir.Value) string {
		if p.isVarying(v) {
			return p.vector() + ".V"
		}
		return typeName(v.Type)
	}
	var names []string
	for i, v := range p.declared {
		names = append(names, p.nameOf(v))
		if isLast := i == len(p.declared)-1; isLast || p.IsGeneric || typeOf(p.declared[i+1]) != typeOf(v) {
			p.printf("var %s %s\n", strings.Join(names, ", "), typeOf(v))
			names = nil
		}
	}
	if len(p.nest.maskNames) > 0 {
		p.printf("var %s %s.V\n", strings.Join(p.nest.maskNames, ", "), p.vector())
	}
	if p.nest.active != "" {
		p.printf("%s := %s\n", p.nest.active, p.allLanes())
	}
}
