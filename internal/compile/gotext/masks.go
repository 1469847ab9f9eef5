package gotext

// This file prints the branches and loops that only some lanes of a vector take.
//
// A variable holds the lanes that are active, and no statement runs while none is. Each masked join has another,
// with the lanes that wait there. A jump moves the active lanes to that, and they go on once its region has ended:
//
//	if x > 0 { y = A } else { y = B }       others := active &^ (x > 0)
//	C                                       active &= x > 0
//	                                        if any(active) { y = If(active, A, y); waiting |= active; active = none }
//	                                        active = others
//	                                        if any(active) { y = If(active, B, y); waiting |= active; active = none }
//	                                        active, waiting = waiting, none
//	                                        C

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

func (p *printer) isVarying(v *ir.Value) bool { return p.lanes != nil && p.lanes.varies[v] }

func (p *printer) setFull(isFull bool) {
	if p.lanes != nil {
		p.lanes.isFull = isFull
	}
}

func (p *printer) allLanes() expr { return p.vectorOf(&ir.Value{Op: ir.Const, Type: ir.Bool, Imm: 1}) }

func (p *printer) noLanes() string { return p.vector() + ".V{}" }

// activeLanes returns the variable that holds those.
func (p *printer) activeLanes() expr {
	if p.nest.active == "" {
		p.nest.active = p.fresh("active")
	}
	return primaryf("%s", p.nest.active)
}

// waitingAt returns the variable that holds the lanes that wait at a masked join.
func (p *printer) waitingAt(join *region.Join) expr {
	if p.nest.masks[join] == "" {
		p.nest.masks[join] = p.fresh("waiting")
		p.nest.maskNames = append(p.nest.maskNames, p.nest.masks[join])
	}
	return primaryf("%s", p.nest.masks[join])
}

// forActiveLanes returns what to assign to the variable of a value so that only the active lanes change, where that matters.
func (p *printer) forActiveLanes(v *ir.Value, x expr) expr {
	if !p.isVarying(v) || p.lanes.isFull || v.Op != ir.Phi && !p.lanes.outlasts[v] {
		return x
	}
	return p.vectorCall("If", p.activeLanes(), x, primaryf("%s", p.nameOf(v)))
}

// leaveUsersLines gives what follows to the generated file. Some masks are set and never read, which a linter should not blame on the user.
func (p *printer) leaveUsersLines() { p.printf("/*line %s:1*/ ", p.Name) }

// waitAt prints a jump to a masked join. Lanes that return wait nowhere.
func (p *printer) waitAt(join *region.Join) {
	active := p.activeLanes()
	p.leaveUsersLines()
	if join != p.nest.nextIndex {
		waiting := p.waitingAt(join)
		p.printf("%v = %v\n", waiting, p.vectorCall("Or", waiting, active))
	}
	p.printf("%v = %s\n", active, p.noLanes())
}

// resume makes active the lanes that wait at a masked join.
func (p *printer) resume(join *region.Join) {
	waiting := p.waitingAt(join)
	p.leaveUsersLines()
	p.printf("%v, %v = %[2]v, %s\n", p.activeLanes(), waiting, p.noLanes())
}

// ifAnyLane prints a body that must not run without an active lane.
func (p *printer) ifAnyLane(body region.Body, falls *region.Join) {
	p.printf("if %v {\n", p.vectorCall("Any", p.activeLanes()))
	p.body(body, falls, false)
	p.printf("}\n")
}

// regionThatParts prints a region of which [lanes.parts] holds, and the rest of its body.
func (p *printer) regionThatParts(r region.Region, rest region.Body, falls *region.Join, isFull bool) {
	p.region(r, r.After(), isFull)
	p.label(r.After())
	if p.lanes.isMasked[r.After()] {
		p.resume(r.After())
	}
	if p.lanes.losesLanes(r) {
		p.ifAnyLane(rest, falls)
	} else {
		p.body(rest, falls, isFull)
	}
}

func (p *printer) maskedIf(r *region.If, falls *region.Join) {
	active := p.activeLanes()
	taken, others := primaryf("%s", p.fresh("taken")), p.fresh("others")
	p.statement(r.Branch.Pos, "%v := %v", taken, p.vectorOf(r.Cond()))
	p.leaveUsersLines()
	p.printf("%s := %v\n", others, p.vectorCall("AndNot", active, taken))
	p.printf("%v = %v\n", active, p.vectorCall("And", active, taken))
	p.side(r.Then, falls)
	p.leaveUsersLines()
	p.printf("%v = %s\n", active, others)
	p.side(r.Else, falls)
}

// side prints one side of a masked branch. One that only jumps needs no test, unless it computes what it passes.
func (p *printer) side(body region.Body, falls *region.Join) {
	jump, onlyJumps := body[0].(*region.Jump)
	if onlyJumps && !slices.ContainsFunc(jump.Args, func(arg *ir.Value) bool { return p.isInlined[arg] }) {
		p.body(body, falls, false)
	} else {
		p.ifAnyLane(body, falls)
	}
}

// maskedPass prints the body of a loop in which lanes part. It goes on while any has come to its next pass.
func (p *printer) maskedPass(r region.Region, isFull bool) {
	loop := region.LoopOf(r)
	staysFull := isFull && !slices.ContainsFunc(p.lanes.maskedExits(r), func(exit *region.Join) bool { return exit != loop.Head })
	p.body(loop.Body, new(region.Join), staysFull)
	if p.lanes.isMasked[loop.Head] {
		p.resume(loop.Head)
		p.printf("if !%v {\nbreak\n}\n", p.vectorCall("Any", p.activeLanes()))
	} else {
		p.printf("break\n") // control falls here only once no lane is left
	}
}
