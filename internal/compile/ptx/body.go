package ptx

// This file translates a kernel's blocks, one instruction at a time.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A body is one copy of a kernel's blocks, or a function's, in the entry point.
type body struct {
	*stage
	lookout
	source  *ir.Kernel
	offsets [][ir.MaxRank]int // of its lanes, if it is jammed
	values  []string          // registers, by value ID
	stem    string            // of its labels
	exit    string

	constant      []bool   // by parameter
	args, results []string // of a function

	// For the current block.
	merged map[*ir.Value]*bundle
	calls  []call
}

// A call is a library function whose results are in registers.
type call struct {
	*ir.Value
	results []string
}

// body writes k, which jumps to exit when it returns.
func (s *stage) body(k *ir.Kernel, offsets [][ir.MaxRank]int, exit string) {
	b := &body{stage: s, source: k, offsets: offsets, exit: exit, constant: analysis.Constant(k)}
	if !s.hasLooked {
		b.startLookout()
	}
	b.write()
}

// inline writes a pure function and returns its results.
func (s *stage) inline(fn *ir.Kernel, args []string) []string {
	b := &body{stage: s, source: fn, exit: s.newLabel("Return"), args: args}
	_, out := fn.Signature()
	for _, t := range out {
		b.results = append(b.results, s.register(t))
	}
	b.write()
	s.label(b.exit)
	return b.results
}

func (b *body) write() {
	b.values, b.stem = make([]string, b.source.Values), b.newLabel("Body")
	for _, block := range b.source.Blocks {
		for _, phi := range block.Params {
			b.values[phi.ID] = b.register(phi.Type)
		}
	}
	for _, block := range b.source.Blocks {
		b.label(b.labelOf(block))
		b.merged, b.calls = b.bundles(block), nil
		b.enterBlock(block)
		for _, v := range block.Instrs {
			x := make([]string, len(v.Args))
			for i, a := range v.Args {
				x[i] = b.values[a.ID]
			}
			b.locate(v.Pos)
			b.lookBefore(v, block)
			switch {
			case b.merged[v] != nil:
				b.bundled(v)
			case v.Type == ir.Void:
				b.statement(v, x)
			default:
				b.values[v.ID] = b.expression(v, x)
			}
		}
	}
}

func (b *body) labelOf(block *ir.Block) string { return fmt.Sprint(b.stem, "_", block.ID) }

func (b *body) expression(v *ir.Value, x []string) string {
	switch v.Op {
	case ir.Const:
		return b.copy(v.Type, literal(v.Type, v.Imm))
	case ir.Index:
		return b.index[v.Imm]
	case ir.Arg:
		if b.args != nil {
			return b.args[v.Param]
		}
		return b.word(v.Type, Word{Kind: Bits, Param: v.Param})
	case ir.Extent:
		return b.word(ir.I64, Word{Kind: Extent, Param: v.Param, Dim: int(v.Imm)})
	case ir.Place:
		return b.place(int(v.Imm))
	case ir.Call:
		return b.call(v, x)[v.Imm]
	case ir.Address:
		base, bytes := b.address(b.locationOf(v))
		return b.op(ir.I64, "add", base, number(bytes))
	case ir.Load:
		return b.load(v.Type, b.loadSpace(v.Param), at(b.address(b.locationOf(v))))
	case ir.Atomic:
		return b.atomic(v, x[b.source.Params[v.Param].Operands():])
	case ir.Shuffle:
		return b.shuffleFrom(v.Type, x[0], x[1])
	case ir.Ballot:
		return b.ballot(x[0])
	}
	return b.arithmetic(v, x)
}

func (b *body) call(v *ir.Value, x []string) []string {
	for _, c := range b.calls {
		if c.Text == v.Text && slices.Equal(c.Args, v.Args) {
			return c.results
		}
	}
	results := b.inline(ir.Library(v.Text), x)
	b.calls = append(b.calls, call{v, results})
	return results
}

func (b *body) statement(v *ir.Value, x []string) {
	switch v.Op {
	case ir.Store:
		if b.stores != "" && b.role(v.Param) == ir.Array {
			defer b.skipIf("!" + b.stores)()
		}
		b.store(v.Accessed(), b.space(v.Param), b.storeAddress(v, b.locationOf(v)), x[len(x)-1])
	case ir.Clear:
		b.zero("local", b.variables[v.Param], b.source.Params[v.Param].Bytes, "0", "1")
	case ir.Reduce:
		b.accumulate(v.Param, x)
	case ir.Print:
		b.print(v, x)
	case ir.Barrier:
		b.barrier()
	case ir.Jump:
		phis := v.Targets[0].Params
		for i, phi := range phis { // all are read before any is written
			x[i] = b.copy(phi.Type, x[i])
		}
		for i, phi := range phis {
			b.move(phi.Type, b.values[phi.ID], x[i])
		}
		b.jump(b.labelOf(v.Targets[0]))
	case ir.Branch:
		b.jumpIf(x[0], b.labelOf(v.Targets[0]))
		b.jump(b.labelOf(v.Targets[1]))
	case ir.Return:
		for i, result := range b.results {
			b.move(v.Args[i].Type, result, x[i])
		}
		b.jump(b.exit)
	case ir.Panic:
		b.jump(b.fault(Site{Value: v}, nil))
	default:
		site := Site{Value: v}
		if b.offsets != nil {
			site.Offset = b.offsets[v.Imm]
		}
		b.jumpIf(b.fails(v, x), b.fault(site, x))
	}
}

func (b *body) fails(check *ir.Value, x []string) string {
	switch check.Op {
	case ir.CheckDivisor, ir.CheckNil:
		return b.test("eq", check.Args[0].Type, x[0], "0")
	case ir.CheckShift:
		return b.test("lt", ir.I64, x[0], "0")
	}
	comparison := "gt"
	if check.Op == ir.CheckIndex {
		comparison = "ge"
	}
	// A negative int32, read as unsigned, is as much out of range as it is when widened.
	if i, limit := check.Args[0], check.Args[1]; widened(i) && (widened(limit) || limit.Op == ir.Extent && b.Small) {
		return b.test(comparison, ir.U32, b.values[i.Args[0].ID], b.convert(ir.U32, ir.I64, x[1]))
	}
	return b.test(comparison, ir.U64, x[0], x[1])
}
