package globals

// This file runs the initialisers of package variables, by interpreting their SSA form.
//
// An initialiser may do more than a kernel can: it may allocate, append, recurse and make
// strings. But it must give the bits that Go gives on every run, so it cannot use maps,
// the system, transcendental functions or a variable that changes.

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
)

const (
	// maxSteps bounds the instructions that one initialiser runs. So many take some seconds.
	maxSteps = 30_000_000
	// bytesPerStep is how much allocating or copying counts as one step.
	bytesPerStep = 32
	// maxWorkingBytes bounds one allocation.
	maxWorkingBytes = 64 << 20
	// maxCallDepth bounds recursion.
	maxCallDepth = 1000
)

// An evaluator runs one initialiser.
type evaluator struct {
	*Set
	layouts    gotype.Layouts
	constants  map[ssa.Value]datum
	operations map[operationKey]*operation

	pos          token.Pos // of the latest instruction in the user's source
	steps, depth int

	needs   []*Var // the variables that it has used
	mayFuse bool   // it has added a float that has slack, or one of those variables has
}

// A failure ends an evaluation, as a panic. It says why the variable is not a constant, and what to write.
type failure string

func (s *Set) newEvaluator() *evaluator {
	return &evaluator{
		Set:        s,
		layouts:    gotype.Layouts{},
		constants:  map[ssa.Value]datum{},
		operations: map[operationKey]*operation{},
	}
}

// initialise gives a group of variables their values, or returns why they are not constants.
func (e *evaluator) initialise(group []*Var) (objection string) {
	defer func() {
		panicked := recover()
		why, isFailure := panicked.(failure)
		if panicked != nil && !isFailure {
			panic(panicked)
		}
		objection = string(why)
	}()

	e.pos = group[0].Object.Pos()
	for _, v := range group {
		requireFitsTable(e.sizeOf(v.Object.Type()))
		v.address = e.allocate(v.Object.Type(), 1)
	}
	if initialiser := group[0].initialiser; initialiser != nil {
		results := e.run(e.compiler.Function(initialiser), nil, nil)
		for i, v := range group {
			e.write(v.address, results[i])
		}
	}
	for _, v := range group {
		v.Needs = slices.Concat(e.needs, group)
		v.mayFuse = e.mayFuse
		e.layOut(v)
	}
	return ""
}

// fail ends the evaluation. The message completes "its initialiser …".
func (e *evaluator) fail(format string, args ...any) {
	e.failWithAdvice(fmt.Sprintf(format, args...), writeLiteral)
}

// writeLiteral is the advice for an initialiser that cannot be run.
const writeLiteral = "write its value as a literal, or " + passInstead

func (e *evaluator) failWithAdvice(what, advice string) {
	panic(failure(fmt.Sprintf("at %s its initialiser %s; %s", gossa.FileAndLine(e.fset, e.pos), what, advice)))
}

// require makes one of Go's run-time checks.
func (e *evaluator) require(ok bool) {
	if !ok {
		e.fail("panics")
	}
}

// charge counts a step that handles some bytes.
func (e *evaluator) charge(bytes int) {
	e.steps += 1 + bytes/bytesPerStep
	if e.steps > maxSteps {
		e.fail("has run for more than %d steps", maxSteps)
	}
}

func (e *evaluator) sizeOf(t types.Type) int { return e.layouts.Of(t).Size }

// An activation is one call of a function.
type activation struct {
	*evaluator
	values map[ssa.Value]datum
}

// run calls a function that has a body, and returns its results.
func (e *evaluator) run(fn *ssa.Function, captured, args []datum) []datum {
	e.depth++
	if e.depth > maxCallDepth {
		e.fail("nests more than %d calls", maxCallDepth)
	}
	a := &activation{evaluator: e, values: map[ssa.Value]datum{}}
	for i, v := range fn.FreeVars {
		a.values[v] = captured[i]
	}
	for i, v := range fn.Params {
		a.values[v] = args[i]
	}
	defer a.leave(fn)

	order := e.compiler.Order(fn)
	hasOwnLines := !gossa.CountsAsCaller(fn)
	for block := fn.Blocks[0]; ; {
		for _, instr := range order[block] {
			if hasOwnLines {
				e.pos = cmp.Or(instr.Pos(), e.pos)
			}
			e.charge(0)
			switch instr := instr.(type) {
			case *ssa.Return:
				return a.operands(instr.Results)
			case *ssa.Jump:
				block = a.jump(block, block.Succs[0])
			case *ssa.If:
				block = a.branch(block, instr.Cond)
			default:
				a.execute(instr)
			}
		}
	}
}

// leave frees the variables that cannot outlive a call.
func (a *activation) leave(fn *ssa.Function) {
	a.depth--
	for _, local := range fn.Locals {
		a.free(local)
	}
}

func (a *activation) free(local *ssa.Alloc) {
	if pointer, exists := a.values[local]; exists {
		a.objects[pointer.address().number()-1] = nil
	}
}

func (a *activation) branch(from *ssa.BasicBlock, cond ssa.Value) *ssa.BasicBlock {
	if a.integer(cond) != 0 {
		return a.jump(from, from.Succs[0])
	}
	return a.jump(from, from.Succs[1])
}

// jump assigns the φ-nodes of a successor, all at once, and returns it.
func (a *activation) jump(from, to *ssa.BasicBlock) *ssa.BasicBlock {
	incoming := slices.Index(to.Preds, from)
	phis := gossa.Phis(to)
	values := make([]datum, len(phis))
	for i, phi := range phis {
		values[i] = a.operand(phi.Edges[incoming])
	}
	for i, phi := range phis {
		a.values[phi] = values[i]
	}
	return to
}

func (a *activation) execute(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Phi, *ssa.RunDefers:
	case *ssa.Panic:
		a.require(false)
	case *ssa.Store:
		a.write(a.operand(instr.Addr).address(), a.operand(instr.Val))
	case ssa.Value:
		a.values[instr] = a.compute(instr)
	default:
		a.failUnsupported()
	}
}

func (e *evaluator) failUnsupported() {
	e.fail("uses a map, an interface, a channel, a goroutine, defer or package unsafe")
}

func (a *activation) operand(v ssa.Value) datum {
	if d, ok := a.values[v]; ok {
		return d
	}
	if _, ok := a.constants[v]; !ok {
		a.constants[v] = a.fixedOperand(v)
	}
	return a.constants[v]
}

func (a *activation) operands(list []ssa.Value) []datum {
	data := make([]datum, len(list))
	for i, v := range list {
		data[i] = a.operand(v)
	}
	return data
}

// integer returns an operand that is an integer or a bool.
func (a *activation) integer(v ssa.Value) int {
	return int(gotype.Scalar(v.Type()).Decode(a.operand(v).bytes))
}

// fixedOperand returns a constant, a function, or the address of a package variable.
func (e *evaluator) fixedOperand(v ssa.Value) datum {
	switch v := v.(type) {
	case *ssa.Function:
		return e.addObject(&object{fn: v}).datum()
	case *ssa.Global:
		used, objection := e.Constant(v.Object())
		if objection != "" {
			panic(failure(fmt.Sprintf("its initialiser uses %s, which is not one: %s", v.Name(), objection)))
		}
		e.needs = append(e.needs, used)
		e.mayFuse = e.mayFuse || used.mayFuse
		return used.address.datum()
	}
	c := v.(*ssa.Const)
	if c.Value == nil {
		return datum{bytes: e.objectAt(e.allocate(c.Type(), 1)).bytes}
	}
	return e.constant(c.Value, c.Type())
}

func (e *evaluator) constant(c constant.Value, t types.Type) datum {
	if gotype.IsString(t) {
		return e.newString(constant.StringVal(c))
	}
	if half := gotype.ComplexPart(t); half != nil {
		return datum{bytes: slices.Concat(e.constant(constant.Real(c), half).bytes, e.constant(constant.Imag(c), half).bytes)}
	}
	if !gotype.IsScalar(t) {
		e.failUnsupported()
	}
	return scalarDatum(gotype.Scalar(t), gotype.Bits(c, gotype.Scalar(t)))
}
