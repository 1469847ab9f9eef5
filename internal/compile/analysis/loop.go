package analysis

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Loop is a header and the blocks that lead back to it.
type Loop struct {
	Header *ir.Block
	Preds  []*ir.Block // of the header
	Blocks []*ir.Block // in order
}

// Loops returns the natural loops, outer ones first.
func Loops(k *ir.Kernel) (loops []Loop) {
	idom, preds := k.Dominators(), k.Predecessors()
	for _, header := range k.Blocks {
		work := slices.DeleteFunc(slices.Clone(preds[header.ID]), func(p *ir.Block) bool { return !idom.Dominates(header.ID, p.ID) })
		if len(work) == 0 {
			continue
		}
		inside := map[*ir.Block]bool{header: true}
		for ; len(work) > 0; work = work[1:] {
			if b := work[0]; !inside[b] {
				inside[b], work = true, append(work, preds[b.ID]...)
			}
		}
		blocks := slices.DeleteFunc(slices.Clone(k.Blocks), func(b *ir.Block) bool { return !inside[b] })
		loops = append(loops, Loop{header, preds[header.ID], blocks})
	}
	return loops
}
