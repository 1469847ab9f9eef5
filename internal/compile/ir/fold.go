package ir

// This file folds constants and numbers values: an instruction equal to one
// that dominates it is replaced by that one. Loads of memory that can change
// are equal only within a block, with nothing between them that may change it.

import "math"

// An expression identifies what an instruction computes.
type expression struct {
	op     Op
	typ    Type
	param  int
	imm    uint64
	text   string
	args   [MaxRank + 1]*Value
	memory int
}

type definition struct {
	value *Value
	block int
}

type folder struct {
	kernel   *Kernel
	constant []bool // by parameter
	idom     dominators
	seen     map[expression][]definition
	replace  substitution
	block    *Block
	memory   []int // by parameter: changes whenever its memory may
}

func (k *Kernel) fold() {
	f := folder{kernel: k, constant: k.Constant(), memory: make([]int, len(k.Params)), idom: k.dominators(), seen: map[expression][]definition{}, replace: substitution{}}
	for _, b := range k.Blocks {
		instrs := b.Instrs
		f.block, b.Instrs = b, nil
		f.clobber(everywhere)
		for _, v := range instrs {
			f.replace.rewrite(v)
			if same := f.add(v); same != v {
				f.replace[v] = same
			}
		}
	}
}

// add appends v to the block unless it is redundant, and returns what stands for it.
func (f *folder) add(v *Value) *Value {
	operands, constant := constants(v.Args)
	switch {
	case v.Op == Store, v.Op == Atomic, v.Op == Clear:
		f.clobber(v.Param)
	case v.Op == Barrier, v.Op == Shuffle, v.Op == Ballot:
		f.clobber(everywhere)
	case v.Op == Select && v.Args[0].Op == Const:
		return v.Args[2-v.Args[0].Imm]
	case v.Op == Branch && constant:
		v.Op, v.Targets, v.Args = Jump, v.Targets[1-operands[0]:][:1], nil
	case v.Op.IsCheck() && constant && v.Passes(operands[0], operands[len(operands)-1]):
		return nil
	case v.Op.IsArithmetic() && constant:
		// The text form has no way to spell a particular NaN.
		if bits := v.Eval(operands); !v.Type.IsFloat() || !math.IsNaN(v.Type.Float(bits)) {
			return f.literal(v.Type, bits)
		}
	default:
		if same := f.rewrite(v); same != nil {
			return same
		}
	}
	return f.share(v)
}

const everywhere = -1

func (f *folder) clobber(param int) {
	for p := range f.memory {
		if param == everywhere || f.kernel.MayAlias(p, param) {
			f.memory[p]++
		}
	}
}

func constants(args []*Value) (values []uint64, all bool) {
	for _, a := range args {
		if a.Op != Const {
			return nil, false
		}
		values = append(values, a.Imm)
	}
	return values, true
}

func (f *folder) literal(t Type, bits uint64) *Value {
	return f.share(&Value{Op: Const, Type: t, Imm: bits})
}

func (f *folder) share(v *Value) *Value {
	if !v.hasEffect() || v.Op.IsCheck() {
		e := expression{op: v.Op, typ: v.Type, param: v.Param, text: v.Text}
		copy(e.args[:], v.Args)
		if v.Op.has(hasImm) {
			e.imm = v.Imm
		}
		if v.Op == Load && !f.constant[v.Param] {
			e.memory = f.memory[v.Param]
		}
		for _, d := range f.seen[e] {
			if f.idom.dominates(d.block, f.block.ID) {
				return d.value
			}
		}
		f.seen[e] = append(f.seen[e], definition{v, f.block.ID})
	}
	f.block.Instrs = append(f.block.Instrs, v)
	return v
}
