package frontend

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
	"unicode/utf8"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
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
	*program
	layouts    layouts
	ordering   *lowering // answers orderOf
	constants  map[ssa.Value]datum
	operations map[operationKey]*operation

	pos          token.Pos // of the latest instruction in the user's source
	steps, depth int

	needs            []*packageVar // the variables that it has used
	multiplies, adds bool          // it has done that to floats
}

// A failure ends an evaluation, as a panic. It says why the variable is not a constant, and what to write.
type failure string

func (p *program) newEvaluator() *evaluator {
	return &evaluator{
		program:    p,
		layouts:    layouts{},
		ordering:   p.newLowering(ir.Kernel{}, options{}),
		constants:  map[ssa.Value]datum{},
		operations: map[operationKey]*operation{},
	}
}

// initialise gives a group of variables their values, or returns why they are not constants.
func (e *evaluator) initialise(group []*packageVar) (objection string) {
	defer func() {
		panicked := recover()
		why, isFailure := panicked.(failure)
		if panicked != nil && !isFailure {
			panic(panicked)
		}
		objection = string(why)
	}()

	e.pos = group[0].obj.Pos()
	for _, v := range group {
		requireFitsTable(e.sizeOf(v.obj.Type()))
		v.address = e.allocate(v.obj.Type(), 1)
	}
	if initialiser := group[0].initialiser; initialiser != nil {
		results := e.run(e.ssa.FuncValue(initialiser), nil, nil)
		for i, v := range group {
			e.write(v.address, results[i].bytes)
		}
	}
	usesRounded := slices.ContainsFunc(e.needs, func(v *packageVar) bool { return v.rounds })
	for _, v := range group {
		v.needs = slices.Concat(e.needs, group)
		v.rounds = usesRounded || e.multiplies && e.adds
		e.layOut(v)
	}
	return ""
}

// fail ends the evaluation. The message completes "its initialiser …".
func (e *evaluator) fail(format string, args ...any) {
	what := fmt.Sprintf(format, args...)
	panic(failure(fmt.Sprintf("at %s its initialiser %s; write its value as a literal, or %s", e.place(e.pos), what, passInstead)))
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

func (e *evaluator) sizeOf(t types.Type) int { return e.layouts.of(t).size }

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

	order := e.ordering.orderOf(fn)
	hasOwnLines := !countsAsCaller(fn)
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
	phis := phisOf(to)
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
		a.write(a.operand(instr.Addr).address(), a.operand(instr.Val).bytes)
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
	return int(scalarType(v.Type()).Decode(a.operand(v).bytes))
}

// fixedOperand returns a constant, a function, or the address of a package variable.
func (e *evaluator) fixedOperand(v ssa.Value) datum {
	switch v := v.(type) {
	case *ssa.Function:
		return e.addObject(&object{fn: v}).datum()
	case *ssa.Global:
		used, objection := e.constantVar(v.Object())
		if objection != "" {
			panic(failure(fmt.Sprintf("its initialiser uses %s, which is not one: %s", v.Name(), objection)))
		}
		e.needs = append(e.needs, used)
		return used.address.datum()
	}
	c := v.(*ssa.Const)
	if c.Value == nil {
		return datum{bytes: e.objectAt(e.allocate(c.Type(), 1)).bytes}
	}
	return e.constant(c.Value, c.Type())
}

func (e *evaluator) constant(c constant.Value, t types.Type) datum {
	if isString(t) {
		return e.newString(constant.StringVal(c))
	}
	if half := halfOf(t); half != nil {
		return datum{bytes: slices.Concat(e.constant(constant.Real(c), half).bytes, e.constant(constant.Imag(c), half).bytes)}
	}
	if !isScalar(t) {
		e.failUnsupported()
	}
	return scalarDatum(scalarType(t), bitsOf(c, scalarType(t)))
}

// compute runs an instruction that has a result.
func (a *activation) compute(v ssa.Value) datum {
	switch v := v.(type) {
	case *ssa.Alloc:
		if !v.Heap {
			a.free(v) // that of a loop's previous pass
		}
		return a.allocate(elemOf(v.Type()), 1).datum()
	case *ssa.MakeSlice:
		length, capacity := a.integer(v.Len), a.integer(v.Cap)
		a.require(0 <= length && length <= capacity)
		return sliceDatum(a.allocate(elemOf(v.Type()), capacity), length, capacity)
	case *ssa.MakeClosure:
		return a.addObject(&object{fn: v.Fn.(*ssa.Function), captured: a.operands(v.Bindings)}).datum()
	case *ssa.Call:
		return a.call(v)
	case *ssa.BinOp:
		return a.binOp(v)
	case *ssa.UnOp:
		return a.unOp(v)
	case *ssa.Convert:
		return a.convert(v)
	case *ssa.ChangeType:
		return a.operand(v.X)
	case *ssa.Extract:
		return a.operand(v.Tuple).tuple[v.Index]
	case *ssa.Field:
		return a.operand(v.X).part(a.layouts.of(v.X.Type()).offsets[v.Field], a.sizeOf(v.Type()))
	case *ssa.FieldAddr:
		offset := a.layouts.of(elemOf(v.X.Type())).offsets[v.Field]
		return (a.nonNil(a.operand(v.X).address()) + address(offset)).datum()
	case *ssa.Index:
		return a.index(v)
	case *ssa.IndexAddr:
		s, elem := a.asSlice(v.X)
		return (s.address() + address(a.checkedIndex(v.Index, s.length())*a.sizeOf(elem))).datum()
	case *ssa.Slice:
		return a.slice(v)
	case *ssa.SliceToArrayPointer:
		a.require(lengthOf(elemOf(v.Type())) <= a.operand(v.X).length())
		return a.operand(v.X).address().datum()
	case *ssa.Range:
		if isString(v.X.Type()) {
			return a.allocate(types.Typ[types.Int], 1).datum() // the position in the string
		}
	case *ssa.Next:
		return a.nextRune(v.Iter.(*ssa.Range))
	case *ssa.MakeInterface, *ssa.ChangeInterface:
		a.require(!isPanicArgument(v))
		a.requireBodies(v.(ssa.Instruction).Block())
	}
	a.failUnsupported()
	return datum{}
}

func (a *activation) unOp(v *ssa.UnOp) datum {
	switch v.Op {
	case token.MUL:
		return datum{bytes: slices.Clone(a.memory(a.operand(v.X).address(), a.sizeOf(v.Type())))}
	case token.ARROW:
		a.failUnsupported()
	}
	return a.arithmetic(v, v.X)
}

func (a *activation) binOp(v *ssa.BinOp) datum {
	t := v.X.Type()
	if isNumberOrBool(t) {
		a.noteRounding(v)
		return a.arithmetic(v, v.X, v.Y)
	}
	x, y := a.operand(v.X), a.operand(v.Y)
	switch {
	case isString(t) && v.Op == token.ADD:
		return a.newString(a.text(x) + a.text(y))
	case isString(t):
		return boolDatum(constant.Compare(constant.MakeString(a.text(x)), v.Op, constant.MakeString(a.text(y))))
	}
	return boolDatum(a.equal(t, x, y) == (v.Op == token.EQL))
}

// equal returns x == y. Two slices or functions are compared only if one is nil.
func (e *evaluator) equal(t types.Type, x, y datum) bool {
	same := true
	e.layouts.eachLeaf(t, 0, func(leaf types.Type, offset int) {
		x, y := x.part(offset, e.sizeOf(leaf)), y.part(offset, e.sizeOf(leaf))
		switch {
		case isString(leaf):
			same = same && e.text(x) == e.text(y)
		case isNumberOrBool(leaf):
			for _, s := range scalarsOf(leaf, 0) {
				same = same && ir.Apply(ir.Eq, s.Type, s.Type.Decode(x.bytes[s.Offset:]), s.Type.Decode(y.bytes[s.Offset:])) != 0
			}
		default:
			same = same && x.address() == y.address()
		}
	})
	return same
}

func (a *activation) convert(v *ssa.Convert) datum {
	from, to := v.X.Type(), v.Type()
	x := a.operand(v.X)
	switch {
	case isNumberOrBool(from) && isNumberOrBool(to):
		return a.arithmetic(v, v.X)
	case isString(from) && isSliceOf(to, ir.U8):
		return a.newSlice(elemOf(to), x.length(), []byte(a.text(x)))
	case isSliceOf(from, ir.U8) && isString(to):
		return a.newString(a.text(x))
	case isString(from) && isSliceOf(to, ir.I32):
		var bytes []byte
		for _, r := range a.text(x) {
			bytes = append(bytes, scalarDatum(ir.I32, uint64(r)).bytes...)
		}
		return a.newSlice(elemOf(to), len(bytes)/ir.I32.Size(), bytes)
	case isSliceOf(from, ir.I32) && isString(to):
		var runes []rune
		for r := range slices.Chunk(a.memory(x.address(), x.length()*ir.I32.Size()), ir.I32.Size()) {
			runes = append(runes, rune(ir.I32.Decode(r)))
		}
		return a.newString(string(runes))
	case isScalar(from) && isString(to):
		code := a.integer(v.X)
		if code < 0 || code > utf8.MaxRune {
			code = utf8.RuneError
		}
		return a.newString(string(rune(code)))
	}
	a.failUnsupported()
	return datum{}
}

func isSliceOf(t types.Type, elem ir.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return ok && scalarType(slice.Elem()) == elem
}

func (a *activation) checkedIndex(index ssa.Value, length int) int {
	i := a.integer(index)
	a.require(0 <= i && i < length)
	return i
}

// asSlice returns a slice, a string or the array that v points to as a slice, and the type of its elements.
func (a *activation) asSlice(v ssa.Value) (datum, types.Type) {
	x := a.operand(v)
	switch t := v.Type().Underlying().(type) {
	case *types.Slice:
		return x, t.Elem()
	case *types.Pointer:
		return sliceDatum(a.nonNil(x.address()), lengthOf(t.Elem()), lengthOf(t.Elem())), elemOf(t.Elem())
	}
	if !isString(v.Type()) {
		a.failUnsupported()
	}
	return sliceDatum(x.address(), x.length(), x.length()), byteType
}

// index returns an element of a string, or of an array that is not a variable.
func (a *activation) index(v *ssa.Index) datum {
	x := a.operand(v.X)
	if isString(v.X.Type()) {
		return datum{bytes: a.memory(x.address()+address(a.checkedIndex(v.Index, x.length())), 1)}
	}
	size := a.sizeOf(v.Type())
	return x.part(a.checkedIndex(v.Index, lengthOf(v.X.Type()))*size, size)
}

func (a *activation) slice(v *ssa.Slice) datum {
	s, elem := a.asSlice(v.X)
	bound := func(given ssa.Value, otherwise int) int {
		if given == nil {
			return otherwise
		}
		return a.integer(given)
	}
	low, high, limit := bound(v.Low, 0), bound(v.High, s.length()), bound(v.Max, s.capacity())
	if max(high, limit) > s.capacity() {
		a.requireKnownCapacity(s)
	}
	a.require(0 <= low && low <= high && high <= limit && limit <= s.capacity())
	result := sliceDatum(s.address()+address(low*a.sizeOf(elem)), high-low, limit-low)
	return result.part(0, a.sizeOf(types.Default(v.Type()))) // a string has no capacity
}

func (e *evaluator) requireKnownCapacity(slice datum) {
	if o := e.objectAt(slice.address()); o != nil && o.hasUnknownCapacity {
		e.fail("depends on how much room append or a conversion leaves in a slice")
	}
}

// nextRune takes a step of a loop over a string. It returns whether there was a rune, its position and the rune.
func (a *activation) nextRune(loop *ssa.Range) datum {
	s := a.operand(loop.X)
	counter := a.operand(loop).address()
	position := int(ir.I64.Decode(a.memory(counter, wordBytes)))
	r, width := utf8.DecodeRune(a.memory(s.address()+address(position), min(s.length()-position, utf8.UTFMax)))
	a.write(counter, wordsDatum(uint64(position+width)).bytes)
	return datum{tuple: []datum{boolDatum(width > 0), wordsDatum(uint64(position)), scalarDatum(ir.I32, uint64(r))}}
}
