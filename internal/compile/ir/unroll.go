package ir

// This file unrolls short loops with constant bounds, which makes the indices of
// small local arrays constant. It only peels passes off the front and lets
// folding delete the loop that remains, so a wrong count costs time, not truth.

import "slices"

const (
	maxPasses        = 32
	maxUnrolledLoop  = 3000 // instructions
	maxUnrolledTotal = 12_000
	callCost         = 100
)

func (k *Kernel) unroll() *Kernel {
	loops := k.loops()
	for len(loops) > 0 {
		l := loops[len(loops)-1] // inner loops come later
		loops = loops[:len(loops)-1]
		passes, size := l.passes(), l.size()
		if passes < 0 || passes*size > maxUnrolledLoop || k.Values+passes*size > maxUnrolledTotal {
			continue
		}
		peeled := k.peel(l, passes+1)
		if remaining := peeled.loops(); len(remaining) < len(k.loops()) {
			k, loops = peeled, remaining
		}
	}
	return k
}

// A loop is a header and the blocks that lead back to it.
type loop struct {
	header *Block
	preds  []*Block // of the header
	blocks []*Block // in order
}

func (k *Kernel) loops() (loops []loop) {
	idom, preds := k.dominators(), k.preds()
	for _, header := range k.Blocks {
		work := slices.DeleteFunc(slices.Clone(preds[header.ID]), func(p *Block) bool { return !idom.dominates(header.ID, p.ID) })
		if len(work) == 0 {
			continue
		}
		inside := map[*Block]bool{header: true}
		for ; len(work) > 0; work = work[1:] {
			if b := work[0]; !inside[b] {
				inside[b], work = true, append(work, preds[b.ID]...)
			}
		}
		blocks := slices.DeleteFunc(slices.Clone(k.Blocks), func(b *Block) bool { return !inside[b] })
		loops = append(loops, loop{header, preds[header.ID], blocks})
	}
	return loops
}

func (l loop) size() (size int) {
	for _, b := range l.blocks {
		for _, v := range b.Instrs {
			if size++; v.Op == Call {
				size += callCost
			}
		}
	}
	return size
}

// passes returns at least how often the loop runs, from a counter that goes
// from one constant to another, or else −1.
func (l loop) passes() int {
	for _, b := range l.blocks {
		branch := b.Terminator()
		if branch.Op != Branch || slices.Contains(l.blocks, branch.Targets[0]) && slices.Contains(l.blocks, branch.Targets[1]) {
			continue
		}
		test := branch.Args[0]
		if test.Op < Eq || test.Op > Le || !test.Args[0].Type.IsInt() {
			continue
		}
		for side, operand := range test.Args {
			counter, ahead := operand.SplitOffset()
			i, limit := slices.Index(l.header.Params, counter), test.Args[1-side]
			if i < 0 || limit.Op != Const {
				continue
			}
			first := l.preds[0].Terminator().Args[i]
			base, step := l.preds[len(l.preds)-1].Terminator().Args[i].SplitOffset()
			if first.Op != Const || base != counter || step == 0 {
				continue
			}
			if n := int64(limit.Imm-first.Imm-ahead) / int64(step); 0 <= n && n <= maxPasses {
				return int(n) + 1
			}
		}
	}
	return -1
}

// peel returns k with n copies of the loop's blocks before the loop.
func (k *Kernel) peel(l loop, n int) *Kernel {
	c := newCopier(k)
	for _, b := range l.blocks {
		for _, v := range b.Instrs {
			if v.Type != Void {
				c.vars[v.ID] = NewVar(v.Type)
			}
		}
	}
	passes := make([][]*Block, n+1)
	for i := range passes {
		passes[i] = c.newBlocks(k)
	}
	c.Jump(passes[0][0])
	for _, b := range k.Blocks {
		inside := slices.Contains(l.blocks, b)
		for pass := 0; pass == 0 || inside && pass <= n; pass++ {
			c.Enter(passes[pass][b.ID])
			c.body(b, func(target *Block) *Block {
				switch {
				case !inside || !slices.Contains(l.blocks, target):
					return passes[0][target.ID]
				case target == l.header:
					return passes[min(pass+1, n)][target.ID]
				}
				return passes[pass][target.ID]
			})
		}
	}
	return c.finish()
}
