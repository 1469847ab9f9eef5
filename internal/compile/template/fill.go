package template

// This file copies a template, and writes each instruction on an element as one for each of its words.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// Fill returns the kernel that a template stands for, given what each of [ir.AnyTypes] is.
// If the elements take it past a limit, the error is an *[ir.LimitError].
func Fill(template *ir.Kernel, elements []Element) (*ir.Kernel, error) {
	f := &filler{
		template: template,
		elements: elements,
		measures: map[string]int{},
		operands: make([]operand, template.Values),
		phis:     make([]phi, template.Values),
	}
	if err := f.measureAll(); err != nil {
		return nil, err
	}
	header := *template
	header.Params = nil
	f.Builder = ir.NewBuilder(&header)
	for _, p := range template.Params {
		f.Declare(f.param(p))
	}
	f.copyBlocks()
	return passes.Tidy(f.Finish())
}

// A filler writes the kernel for one template.
type filler struct {
	*ir.Builder
	template *ir.Kernel
	elements []Element

	measures map[string]int // the bytes that each description of a layout stands for
	operands []operand      // what stands for each value of the template, by ID
	phis     []phi          // for the values that are block parameters, by ID
}

// An operand stands for a value of the template. It is in words unless that is a large element.
type operand struct {
	words  []*ir.Value // just one, unless the value is an element
	memory *location   // where a large element is; nil if it is zero
}

// A phi is where jumps leave the value of a block parameter.
type phi struct {
	words  []*ir.Var
	memory *location // for a large element
}

// A location is where an element starts.
type location struct {
	param   int
	indices []*ir.Value
	offset  *ir.Value // nil for zero
}

// measureAll works out all the template's layouts, and makes sure that each of its types has an element.
func (f *filler) measureAll() error {
	var descriptions []string
	note := func(t ir.Type, description string) {
		if t.IsAny() {
			descriptions = append(descriptions, t.String())
		}
		if description != "" {
			descriptions = append(descriptions, description)
		}
	}
	for _, p := range f.template.Params {
		note(p.Type, p.Layout)
	}
	for _, b := range f.template.Blocks {
		for v := range b.Values() {
			if v.Op == ir.Measure {
				descriptions = append(descriptions, v.Text)
			}
			note(v.Type, "")
		}
	}
	for _, description := range descriptions {
		bytes, err := measure(description, f.elements)
		if err != nil {
			return fmt.Errorf("template %q: %w", f.template.Name, err)
		}
		f.measures[description] = bytes
	}
	return nil
}

// elementOf takes one of [ir.AnyTypes].
func (f *filler) elementOf(t ir.Type) Element { return f.elements[slices.Index(ir.AnyTypes[:], t)] }

// param returns what a parameter of the template becomes.
func (f *filler) param(p ir.Param) ir.Param {
	switch {
	case p.Layout != "":
		p.Bytes = f.measures[p.Layout]
		p.Layout = ""
	case p.Type.IsAny():
		e := f.elementOf(p.Type)
		p.Type = e.scalar()
		if p.IsAggregate() {
			p.Bytes = e.Size
		}
	}
	return p
}

func (f *filler) copyBlocks() {
	var blocks []*ir.Block
	for _, b := range f.template.Blocks {
		blocks = append(blocks, f.NewBlock())
		for _, v := range b.Params {
			f.phis[v.ID] = f.newPhi(v.Type)
		}
	}
	f.Jump(blocks[0])
	for _, b := range f.template.Blocks {
		f.Enter(blocks[b.ID])
		for _, v := range b.Params {
			f.operands[v.ID] = f.readPhi(v)
		}
		for i, v := range b.Body() {
			f.At = v.Pos
			f.operands[v.ID] = f.instruction(v, b.Instrs[i+1:])
		}
		f.terminator(b.Terminator(), blocks)
	}
}

func (f *filler) terminator(v *ir.Value, blocks []*ir.Block) {
	f.At = v.Pos
	switch v.Op {
	case ir.Jump:
		for i, param := range v.Targets[0].Params {
			f.setPhi(param, f.operands[v.Args[i].ID])
		}
		f.Jump(blocks[v.Targets[0].ID])
	case ir.Branch:
		then, otherwise := f.Branch(f.scalars(v.Args)[0])
		f.Enter(then)
		f.Jump(blocks[v.Targets[0].ID])
		f.Enter(otherwise)
		f.Jump(blocks[v.Targets[1].ID])
	default:
		f.keep(v, f.scalars(v.Args))
	}
}

func (f *filler) newPhi(t ir.Type) (p phi) {
	switch {
	case !t.IsAny():
		p.words = []*ir.Var{ir.NewVar(t)}
	case f.elementOf(t).isLarge():
		p.memory = f.newLocal(f.elementOf(t))
	default:
		for range f.elementOf(t).words() {
			p.words = append(p.words, ir.NewVar(f.elementOf(t).word()))
		}
	}
	return p
}

func (f *filler) setPhi(param *ir.Value, x operand) {
	p := f.phis[param.ID]
	if p.memory != nil {
		f.copyLarge(f.elementOf(param.Type), p.memory, x.memory)
	}
	for i, variable := range p.words {
		f.Set(variable, x.words[i])
	}
}

// readPhi gives a large element memory of its own, since a jump may pass it on after setting this parameter anew.
func (f *filler) readPhi(param *ir.Value) (x operand) {
	p := f.phis[param.ID]
	if p.memory != nil {
		x.memory = f.snapshot(f.elementOf(param.Type), p.memory)
	}
	for _, variable := range p.words {
		x.words = append(x.words, f.Get(variable))
	}
	return x
}

// instruction writes what stands for v, which the others follow in its block.
func (f *filler) instruction(v *ir.Value, following []*ir.Value) operand {
	switch {
	case v.Op == ir.Measure:
		return one(f.integer(f.measures[v.Text]))
	case v.Op == ir.Address && f.template.Params[v.Param].Type.IsAny():
		return one(f.keep(v, f.locate(f.locationOf(v), f.integer(0))))
	case !v.Accessed().IsAny():
		return one(f.keep(v, f.scalars(v.Args)))
	case f.elementOf(v.Accessed()).isLarge():
		return f.moveLarge(v, following)
	}
	e := f.elementOf(v.Accessed())
	var result operand
	for i := range e.words() {
		wordOf := func(arg *ir.Value) *ir.Value { return f.operands[arg.ID].words[i] }
		result.words = append(result.words, f.moveWord(v, f.integer(i*e.Align), wordOf))
	}
	return result
}

// moveWord writes an instruction on an element as one on the word at an offset in it.
// The function gives that word of each argument that is an element.
func (f *filler) moveWord(v *ir.Value, offset *ir.Value, wordOf func(arg *ir.Value) *ir.Value) *ir.Value {
	e := f.elementOf(v.Accessed())
	switch {
	case v.Op == ir.Load, v.Op == ir.Arg && e.scalar() == ir.Void:
		return f.load(e, f.locationOf(v), offset)
	case v.Op == ir.Store:
		return f.store(f.locationOf(v), offset, wordOf(v.Stored()))
	case v.Op == ir.Shuffle && e.word() == ir.Bool: // lanes exchange only numbers
		zero, one := f.Const(ir.U8, 0), f.Const(ir.U8, 1)
		offered := f.Op(ir.Select, ir.U8, wordOf(v.Args[0]), one, zero)
		return f.Op(ir.Ne, ir.Bool, f.Op(ir.Shuffle, ir.U8, offered, f.scalars(v.Args[1:])[0]), zero)
	}
	word := *v
	word.Type = e.word()
	var args []*ir.Value
	for _, arg := range v.Args {
		if arg.Type.IsAny() {
			args = append(args, wordOf(arg))
		} else {
			args = append(args, f.operands[arg.ID].words[0])
		}
	}
	return f.keep(&word, args)
}

// locationOf returns what a Load, Store, Address or Arg of the template names.
func (f *filler) locationOf(v *ir.Value) *location {
	p := f.template.Params[v.Param]
	at := &location{param: v.Param, indices: f.scalars(v.Args[:p.Rank])}
	if p.IsAggregate() {
		at.offset = f.scalars(v.Args[p.Rank:p.Operands()])[0]
	}
	return at
}

// locate returns the arguments that pick the word at an offset from a location.
func (f *filler) locate(at *location, offset *ir.Value) []*ir.Value {
	if !f.Params()[at.param].IsAggregate() {
		return slices.Clone(at.indices)
	}
	if at.offset != nil {
		offset = f.Op(ir.Add, ir.I64, at.offset, offset)
	}
	return append(slices.Clone(at.indices), offset)
}

func (f *filler) load(e Element, at *location, offset *ir.Value) *ir.Value {
	return f.Emit(ir.Value{Op: ir.Load, Type: e.word(), Param: at.param, Args: f.locate(at, offset)})
}

func (f *filler) store(at *location, offset, word *ir.Value) *ir.Value {
	return f.Emit(ir.Value{Op: ir.Store, Param: at.param, Args: append(f.locate(at, offset), word)})
}

// keep writes an instruction as it is, with new arguments.
func (f *filler) keep(v *ir.Value, args []*ir.Value) *ir.Value {
	kept := *v
	kept.Args = args
	return f.Emit(kept)
}

// scalars returns what stands for some values of the template that are not elements.
func (f *filler) scalars(values []*ir.Value) (copies []*ir.Value) {
	for _, v := range values {
		copies = append(copies, f.operands[v.ID].words[0])
	}
	return copies
}

func one(v *ir.Value) operand { return operand{words: []*ir.Value{v}} }

func (f *filler) integer(n int) *ir.Value { return f.Const(ir.I64, uint64(n)) }
