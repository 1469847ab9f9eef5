package region

// This file finds the affine form of each integer value.
//
// Sums, products and shifts to the left respect equality modulo a power of two, so their forms
// follow from those of their arguments, however they wrap. A conversion to a wider type is the one
// place that needs care: int(int8(x+1)) is x+1 only modulo 256, and its form keeps that width.
//
// Any other value that is uniform, such as n/2, becomes a factor. Any other that is not has no form.

import "github.com/braid-gpu/braid/internal/compile/ir"

// Form returns the affine form of a value of the tree, or nil if it has none.
// The caller must not modify it. All forms are computed at the first call.
func (t *Tree) Form(v *ir.Value) *Form {
	t.formsOnce.Do(func() { t.forms = findForms(t) })
	return t.forms[v.ID]
}

// A formFinder computes the forms of a tree's values, each after those that it uses.
type formFinder struct {
	uniformity *Uniformity
	forms      []*Form             // by ID
	inputs     map[input]*ir.Value // the first instruction that reads each
}

// An input identifies what an instruction reads, if isInput holds for it.
type input struct {
	op    ir.Op
	typ   ir.Type
	param int
	imm   uint64
}

func findForms(t *Tree) []*Form {
	f := &formFinder{uniformity: t.Uniformity(), forms: make([]*Form, t.Values), inputs: map[input]*ir.Value{}}
	for node := range t.Body.Nodes() {
		switch node := node.(type) {
		case *Code:
			f.define(node.Instrs)
		case *Loop:
			f.define(node.Head.Params)
		case *For:
			f.define(node.Head.Params)
			f.forms[node.Counter.ID] = variableForm(node.Counter)
		}
		// An end that is the head of a loop around the region has its forms already.
		if r, isRegion := node.(Region); isRegion && r.After() != nil {
			f.define(r.After().Params)
		}
	}
	return f.forms
}

// define finds the forms of those of the values that are integers and have none yet.
func (f *formFinder) define(values []*ir.Value) {
	for _, v := range values {
		if !v.Type.IsInt() || f.forms[v.ID] != nil {
			continue
		}
		form := f.derive(v)
		if form == nil && f.uniformity.Value(v) == LaunchUniform {
			form = factorForm(v)
		}
		f.forms[v.ID] = form
	}
}

func variableForm(v *ir.Value) *Form {
	return &Form{Terms: []Term{{Scale: 1, Variable: v}}, Width: widthOf(v.Type)}
}

func factorForm(v *ir.Value) *Form {
	return &Form{Terms: []Term{{Scale: 1, Factors: []*ir.Value{v}}}, Width: widthOf(v.Type)}
}

// derive returns the form that follows from an instruction's operation, or nil.
func (f *formFinder) derive(v *ir.Value) *Form {
	switch v.Op {
	case ir.Const:
		return constantForm(v.Imm, widthOf(v.Type))
	case ir.Add:
		return sumOf(f.operand(v, 0), f.operand(v, 1))
	case ir.Sub:
		return sumOf(f.operand(v, 0), scaled(f.operand(v, 1), -1))
	case ir.Mul:
		return productOf(f.operand(v, 0), f.operand(v, 1))
	case ir.Neg:
		return scaled(f.operand(v, 0), -1)
	case ir.Not:
		return scaled(sumOf(f.operand(v, 0), constantForm(1, 64)), -1)
	case ir.Shl:
		if count := v.Args[1]; count.Op == ir.Const {
			return scaled(f.operand(v, 0), 1<<count.Imm)
		}
	case ir.Convert:
		return f.converted(v)
	case ir.MulAddWide:
		return sumOf(productOf(f.widened(v, 0), f.widened(v, 1)), f.operand(v, 2))
	}
	if isInput(v) {
		return f.inputForm(v)
	}
	return nil
}

// operand returns the form of an argument of v. A factor that is uniform in a
// loop may be varying after it, and the argument then has no form for v.
func (f *formFinder) operand(v *ir.Value, arg int) *Form {
	form := f.forms[v.Args[arg].ID]
	if form == nil {
		return nil
	}
	for _, term := range form.Terms {
		for _, factor := range term.Factors {
			if f.uniformity.ValueAt(factor, v) != LaunchUniform {
				return nil
			}
		}
	}
	return form
}

// converted returns the form of a conversion to an integer, or nil.
func (f *formFinder) converted(v *ir.Value) *Form {
	width := widthOf(v.Type)
	if width <= widthOf(v.Args[0].Type) {
		return truncated(f.operand(v, 0), width)
	}
	form := f.widened(v, 0)
	if form != nil && form.Width < width && !form.hasVariables() {
		return nil // as a factor of its own, it leaves the sums that use it their whole width
	}
	return truncated(form, width)
}

// widened returns the form of an argument of v after it is extended to 64 bits.
// That has all 64 only if the argument is known exactly: as a constant, or as one factor or variable.
func (f *formFinder) widened(v *ir.Value, arg int) *Form {
	narrow := v.Args[arg]
	form := f.operand(v, arg)
	if form == nil || form.Width < widthOf(narrow.Type) {
		return form
	}
	if narrow.Op == ir.Const {
		return constantForm(narrow.Imm, 64)
	}
	if sole := form.sole(); sole != nil && hasAllValues(narrow.Type, sole.Type) {
		return &Form{Terms: form.Terms, Width: 64}
	}
	return form
}

// inputForm returns the form of an instruction that reads an index, a place or an argument.
func (f *formFinder) inputForm(v *ir.Value) *Form {
	key := input{op: v.Op, typ: v.Type}
	if v.Op.HasParam() {
		key.param = v.Param
	}
	if v.Op.HasImm() {
		key.imm = v.Imm
	}
	if f.inputs[key] == nil {
		f.inputs[key] = v
	}
	if f.uniformity.Value(v) == LaunchUniform {
		return factorForm(f.inputs[key])
	}
	return variableForm(f.inputs[key])
}
