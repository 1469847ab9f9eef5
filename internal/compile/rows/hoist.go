package rows

// This file moves out of an inner loop what is the same in all its passes, which Go's compiler does not do. In
//
//	for d := range m.Cols() { sum += m.At(k, d) }
//
// that is the address of row k.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A nesting knows the inner loops of a kernel, and in which block each value of its body is.
type nesting struct {
	kernel     *ir.Kernel
	dominators ir.Dominators
	around     [][]analysis.Loop // by block ID, from the outermost
	homes      map[*ir.Value]*ir.Block
}

func nestingOf(k *ir.Kernel) *nesting {
	n := &nesting{kernel: k, dominators: k.Dominators(), around: make([][]analysis.Loop, len(k.Blocks)), homes: map[*ir.Value]*ir.Block{}}
	for _, loop := range analysis.Loops(k) {
		for _, b := range loop.Blocks {
			n.around[b.ID] = append(n.around[b.ID], loop)
		}
	}
	for _, b := range k.Blocks {
		for v := range b.Values() {
			n.homes[v] = b
		}
	}
	return n
}

// depthOf returns how many inner loops are around a value.
func (n *nesting) depthOf(v *ir.Value) int {
	if home := n.homes[v]; home != nil {
		return len(n.around[home.ID])
	}
	return 0
}

// add puts an instruction at the end of a block that is being rewritten, or before the outermost
// loop that it need not be in. It returns the instruction, or an equal one that has been moved there.
func (n *nesting) add(v *ir.Value, b *ir.Block) *ir.Value {
	home := b
	for _, loop := range n.around[b.ID] {
		isInside := func(arg *ir.Value) bool { return n.homes[arg] != nil && loop.Contains(n.homes[arg]) }
		before := n.kernel.Blocks[n.dominators[loop.Header.ID]]
		if v.Op.IsSpeculable() && !slices.ContainsFunc(v.Args, isInside) && len(n.around[before.ID]) < len(n.around[loop.Header.ID]) {
			home = before
			break
		}
	}
	n.homes[v] = home
	if home == b {
		b.Instrs = append(b.Instrs, v)
		return v
	}
	isEqual := func(old *ir.Value) bool {
		return old.Op == v.Op && old.Type == v.Type && old.Imm == v.Imm && old.Text == v.Text && slices.Equal(old.Args, v.Args)
	}
	if at := slices.IndexFunc(home.Instrs, isEqual); at >= 0 {
		return home.Instrs[at]
	}
	home.Instrs = slices.Insert(home.Instrs, len(home.Body()), v)
	return v
}
