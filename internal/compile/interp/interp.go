// Package interp runs IR directly. Tests use it to check the compiler where there
// is no GPU, and the CPU for a kernel whose Go source cannot be confirmed.
package interp

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A World is what one index or thread acts on. Values are in canonical form.
type World interface {
	// Memory returns the bytes from the scalar that the operands locate, for any role but Local.
	Memory(param int, operands []uint64) []byte
	Address(param int, operands []uint64) uint64
	// Atomically calls update while no other atomic operation runs.
	Atomically(update func())
	Reduce(param int, parts []uint64)
	Print(line string)

	Place(place int) int
	Barrier()
	Shuffle(bits uint64, size, lane int) uint64
	Ballot(vote bool) uint32
}

// A Fault is a failed check or a panic.
type Fault struct {
	Instr  *ir.Value
	Reason string
}

// A Machine runs one kernel for one index at a time.
type Machine struct {
	kernel   *ir.Kernel
	args     []ir.ArgFacts
	world    World
	locals   [][]byte
	values   []uint64
	operands []uint64
}

// New returns a machine for one launch.
func New(k *ir.Kernel, args []ir.ArgFacts, world World) *Machine {
	m := &Machine{kernel: k, args: args, world: world, locals: make([][]byte, len(k.Params)), values: make([]uint64, k.Values)}
	for i, p := range k.Params {
		if p.Role == ir.Local {
			m.locals[i] = make([]byte, p.Bytes)
		}
	}
	return m
}

// Call returns the results of a pure function.
func Call(fn *ir.Kernel, args []uint64) []uint64 {
	facts := make([]ir.ArgFacts, len(args))
	for i, bits := range args {
		facts[i].Bits = bits
	}
	m := New(fn, facts, nil)
	m.Run([ir.MaxRank]int{})
	return m.operands
}

// Run does the work of one index. It returns nil unless that faults.
func (m *Machine) Run(index [ir.MaxRank]int) *Fault {
	for next := m.kernel.Blocks[0]; next != nil; {
		b := next
		next = nil
		for _, v := range b.Instrs {
			x := m.operands[:0]
			for _, a := range v.Args {
				x = append(x, m.values[a.ID])
			}
			m.operands = x
			switch {
			case v.Op == ir.Jump:
				next = v.Targets[0]
				for i, phi := range next.Params {
					m.values[phi.ID] = x[i]
				}
			case v.Op == ir.Branch:
				next = v.Targets[1-x[0]]
			case v.Op == ir.Panic:
				return &Fault{v, v.Text}
			case v.Op.IsCheck():
				if first, last := x[0], x[len(x)-1]; !v.Passes(first, last) {
					return &Fault{v, v.Reason(first, last)}
				}
			case v.Op == ir.Index:
				m.values[v.ID] = uint64(index[v.Imm])
			case v.Type == ir.Void:
				m.statement(v, x)
			default:
				m.values[v.ID] = m.expression(v, x)
			}
		}
	}
	return nil
}

func (m *Machine) memory(v *ir.Value, x []uint64) []byte {
	p := m.kernel.Params[v.Param]
	if p.Role == ir.Local {
		return m.locals[v.Param][x[0]:]
	}
	return m.world.Memory(v.Param, x[:p.Operands()])
}

func (m *Machine) statement(v *ir.Value, x []uint64) {
	switch v.Op {
	case ir.Store:
		v.Accessed().Encode(m.memory(v, x), x[len(x)-1])
	case ir.Clear:
		clear(m.locals[v.Param])
	case ir.Reduce:
		m.world.Reduce(v.Param, x)
	case ir.Print:
		m.world.Print(v.Line(x))
	case ir.Barrier:
		m.world.Barrier()
	}
}

func (m *Machine) expression(v *ir.Value, x []uint64) uint64 {
	switch v.Op {
	case ir.Const:
		return v.Imm
	case ir.Arg:
		return m.args[v.Param].Bits
	case ir.Extent:
		return uint64(m.args[v.Param].Extents[v.Imm])
	case ir.Place:
		return uint64(m.world.Place(int(v.Imm)))
	case ir.Call:
		return Call(ir.Library(v.Text), x)[v.Imm]
	case ir.Address:
		return m.world.Address(v.Param, x)
	case ir.Load:
		return v.Type.Decode(m.memory(v, x))
	case ir.Atomic:
		return m.atomic(v, m.memory(v, x), x[m.kernel.Params[v.Param].Operands():])
	case ir.Shuffle:
		return v.Type.Canon(m.world.Shuffle(x[0], v.Type.Size(), int(x[1])))
	case ir.Ballot:
		return uint64(m.world.Ballot(x[0] != 0))
	}
	return v.Eval(x)
}

func (m *Machine) atomic(v *ir.Value, memory []byte, x []uint64) (old uint64) {
	m.world.Atomically(func() {
		old = v.Type.Decode(memory)
		switch op, computes := ir.AtomicOps[v.Text]; {
		case computes:
			v.Type.Encode(memory, ir.Apply(op, v.Type, old, x[0]))
		case v.Text == "swap", v.Text == "cas" && old == x[0]:
			v.Type.Encode(memory, x[len(x)-1])
		}
	})
	return old
}
