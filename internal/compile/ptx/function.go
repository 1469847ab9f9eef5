package ptx

// This file prints the body of an entry point or a function: its declarations, blocks and jumps.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A printer prints one body.
type printer struct {
	kernel *ir.Kernel
	gpu    Generation
	text   strings.Builder // the instructions so far

	// These are for bittest.go.
	synchronises    bool   // the kernel has a vote, a shuffle or a barrier
	knownIfUnrolled []bool // by value ID

	registers      []string               // by value ID
	vectors        map[*ir.Value][]string // the registers of each Read of a vector
	registerCounts map[*registerClass]int // how many of each class have been handed out

	files      *sourceFiles
	pos        ir.Pos // of the value that is being printed
	printedPos ir.Pos // of the latest .loc directive
}

// printBody returns all that follows the header of an entry point or a function.
func printBody(k *ir.Kernel, gpu Generation, files *sourceFiles) string {
	p := &printer{
		kernel:          k,
		gpu:             gpu,
		synchronises:    k.Synchronises(),
		knownIfUnrolled: knownIfUnrolled(k),
		registers:       make([]string, k.Values),
		vectors:         map[*ir.Value][]string{},
		registerCounts:  map[*registerClass]int{},
		files:           files,
	}
	blocks := slices.DeleteFunc(slices.Clone(k.Blocks), onlyJumpsAhead)
	for _, block := range blocks {
		for _, phi := range block.Params {
			p.registers[phi.ID] = p.newRegister(phi.Type)
		}
	}
	for i, block := range blocks {
		var next *ir.Block
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		p.block(block, next)
	}
	return "{\n" + p.declarations() + p.text.String() + "}\n"
}

// declarations returns those of the registers that have been handed out, and of shared and local memory.
func (p *printer) declarations() string {
	var text strings.Builder
	for _, class := range registerClasses {
		if count := p.registerCounts[class]; count > 0 {
			fmt.Fprintf(&text, "\t.reg .%s %s<%d>;\n", class.declaration, class.prefix, count+1) // they count from 1
		}
	}
	for i, param := range p.kernel.Params {
		if param.Role != ir.Shared && param.Role != ir.Local || i == p.kernel.Entry.SharedFromLaunch {
			continue
		}
		bytes := max(param.PaddedBytes(), ir.VectorBytes)
		space := spaceNames[ir.SpaceOf(param.Role)]
		fmt.Fprintf(&text, "\t.%s .align %d .b8 %s[%d];\n", space, ir.VectorBytes, p.variableName(i), bytes)
	}
	return text.String()
}

// block prints a block, given the one that will be printed next, if any.
func (p *printer) block(block, next *ir.Block) {
	p.text.WriteString(label(block) + ":\n")
	if slices.ContainsFunc(block.Instrs, func(v *ir.Value) bool { return v.Op == ir.Rolled }) {
		p.text.WriteString("\t.pragma \"nounroll\";\n") // it counts only before the first instruction
	}
	for _, v := range block.Instrs {
		p.pos = ir.Pos{File: v.Pos.File, Line: v.Pos.Line}
		if v.Op.IsTerminator() {
			p.terminator(v, next)
		} else {
			p.registers[v.ID] = p.value(v)
		}
	}
}

// value prints an instruction that does not end a block, and returns the register of its result, if it has one.
func (p *printer) value(v *ir.Value) string {
	switch v.Op {
	case ir.Const:
		if !isLiteral(v) {
			return p.copyOf(v.Type, literal(v.Type, v.Imm))
		}
	case ir.Base: // printer.operand and printer.address print it where it is used
	case ir.Rolled: // printer.block has printed it
	case ir.Arg:
		return parameterRegister(v.Param)
	case ir.Invoke:
		p.line("call", identifier(v.Text), "("+commaList(p.operands(v.Args))+")")

	case ir.Word:
		return p.load("ld.param", v.Type, addressOperand(argumentName, v.Imm))
	case ir.Read:
		return p.read(v)
	case ir.Extract:
		return p.vectors[v.Args[0]][v.Imm]
	case ir.Write:
		p.write(v)
	case ir.Modify:
		return p.modify(v)
	case ir.Prefetch:
		p.line("prefetch.global.L2", addressOperand(p.inRegister(v.Args[0]), 0))
	case ir.Fence:
		p.fence(v.Memory)

	case ir.Builtin:
		return p.compute(ir.U32, "mov", builtinRegisters[v.Imm])
	case ir.Clock:
		return p.compute(ir.U32, "mov", "%clock")
	case ir.Time:
		return p.compute(ir.U32, "mov", "%globaltimer_lo")
	case ir.SyncBlock:
		if p.kernel.Entry.UniformBarriers {
			p.line("barrier.sync.aligned", "0")
		} else {
			p.line("barrier.sync", "0")
		}
	case ir.SyncBlockAny:
		return p.define(ir.Bool, "barrier.red.or.pred", "0", p.operand(v.Args[0]))
	case ir.SyncWarp:
		p.line("bar.warp.sync", p.operand(v.Args[0]))
	case ir.ActiveLanes, ir.MatchLanes, ir.VoteBallot, ir.VoteAll, ir.VoteAny:
		return p.define(v.Type, warpOpcodes[v.Op], p.operands(v.Args)...)
	case ir.ShuffleFrom, ir.ShuffleDown:
		return p.shuffle(v)

	default:
		return p.endChain(v, p.arithmetic(v))
	}
	return ""
}

func (p *printer) terminator(v *ir.Value, next *ir.Block) {
	switch v.Op {
	case ir.Jump:
		p.passParameters(v)
		p.jump(destination(v.Targets[0]), next)
	case ir.Branch:
		// Negating the condition would often save a jump. But NVIDIA's assembler
		// does not unroll a loop that is left by a branch on a negated predicate.
		p.line("@"+p.operand(v.Args[0])+" bra", label(destination(v.Targets[0])))
		p.jump(destination(v.Targets[1]), next)
	case ir.Return:
		p.line("ret")
	default:
		panic(unprintable(v))
	}
}

// passParameters sets the parameters of a jump's target, all at once. An argument that is in the register
// of an earlier parameter is copied first, as when a loop swaps two values. It compares registers
// and not values, since a conversion that needs no instruction shares the register of its argument.
func (p *printer) passParameters(jump *ir.Value) {
	params := jump.Targets[0].Params
	from, to := p.operands(jump.Args), p.operands(params)
	for i, param := range params {
		if slices.Contains(to[:i], from[i]) {
			from[i] = p.copyOf(param.Type, from[i])
		}
	}
	for i, param := range params {
		if from[i] != to[i] {
			p.line(untyped("mov", param.Type), to[i], from[i])
		}
	}
}

func (p *printer) jump(to, next *ir.Block) {
	if to != next {
		p.line("bra", label(to))
	}
}

// onlyJumpsAhead reports whether a block does nothing but go to a later one. Such a block is not printed.
func onlyJumpsAhead(block *ir.Block) bool {
	end := block.Terminator()
	isEmpty := block.ID > 0 && len(block.Params) == 0 && len(block.Instrs) == 1
	return isEmpty && end.Op == ir.Jump && len(end.Args) == 0 && end.Targets[0].ID > block.ID
}

// destination returns the first printed block that a thread comes to if it goes to a block.
func destination(block *ir.Block) *ir.Block {
	for onlyJumpsAhead(block) {
		block = block.Terminator().Targets[0]
	}
	return block
}

func label(block *ir.Block) string { return "$b" + decimal(block.ID) }

// unprintable words the panic for an instruction that the schedule and its passes should have removed.
func unprintable(v *ir.Value) string { return "ptx: cannot print " + v.String() }
