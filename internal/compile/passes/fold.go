package passes

// This file folds constants and numbers values: an instruction equal to one
// that dominates it is replaced by that one. Loads of memory that can change
// are equal only within a block, with nothing between them that may change it.

import (
	"math"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An expression identifies what an instruction computes.
type expression struct {
	op     ir.Op
	typ    ir.Type
	param  int
	imm    uint64
	text   string
	args   [ir.MaxRank + 1]*ir.Value
	memory int
}

type definition struct {
	value *ir.Value
	block int
}

type folder struct {
	kernel   *ir.Kernel
	constant []bool // by parameter
	idom     ir.Dominators
	seen     map[expression][]definition
	replace  ir.Substitution
	block    *ir.Block
	memory   []int // by parameter: changes whenever its memory may
}

func fold(k *ir.Kernel) {
	f := folder{kernel: k, constant: analysis.Constant(k), memory: make([]int, len(k.Params)), idom: k.Dominators(), seen: map[expression][]definition{}, replace: ir.Substitution{}}
	for _, b := range k.Blocks {
		instrs := b.Instrs
		f.block, b.Instrs = b, nil
		f.clobber(everywhere)
		for _, v := range instrs {
			f.replace.Rewrite(v)
			if same := f.add(v); same != v {
				f.replace[v] = same
			}
		}
	}
}

// add appends v to the block unless it is redundant, and returns what stands for it.
func (f *folder) add(v *ir.Value) *ir.Value {
	operands, constant := constants(v.Args)
	switch {
	case v.Op == ir.Store, v.Op == ir.Atomic, v.Op == ir.Clear:
		f.clobber(v.Param)
	case v.Op == ir.Barrier, v.Op == ir.Shuffle, v.Op == ir.Ballot:
		f.clobber(everywhere)
	case v.Op == ir.Select && v.Args[0].Op == ir.Const:
		return v.Args[2-v.Args[0].Imm]
	case v.Op == ir.Branch && constant:
		v.Op, v.Targets, v.Args = ir.Jump, v.Targets[1-operands[0]:][:1], nil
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

func constants(args []*ir.Value) (values []uint64, all bool) {
	for _, a := range args {
		if a.Op != ir.Const {
			return nil, false
		}
		values = append(values, a.Imm)
	}
	return values, true
}

func (f *folder) literal(t ir.Type, bits uint64) *ir.Value {
	return f.share(&ir.Value{Op: ir.Const, Type: t, Imm: bits})
}

func (f *folder) share(v *ir.Value) *ir.Value {
	if !v.HasEffect() || v.Op.IsCheck() {
		e := expression{op: v.Op, typ: v.Type, param: v.Param, text: v.Text}
		copy(e.args[:], v.Args)
		if v.Op.HasImm() {
			e.imm = v.Imm
		}
		if v.Op == ir.Load && !f.constant[v.Param] {
			e.memory = f.memory[v.Param]
		}
		for _, d := range f.seen[e] {
			if f.idom.Dominates(d.block, f.block.ID) {
				return d.value
			}
		}
		f.seen[e] = append(f.seen[e], definition{v, f.block.ID})
	}
	f.block.Instrs = append(f.block.Instrs, v)
	return v
}
