package plan

import "github.com/braid-gpu/braid/internal/compile/ir"

// A Blocked is the body of a loop, and runs several of its passes on one tile after another.
type Blocked struct {
	Stages []Stage
}

func (*Blocked) isTask() {}

func (b *Blocked) uses(func(*View, ir.Access)) {}

func (b *Blocked) verify() error { return verifyStages(b.Stages) }
