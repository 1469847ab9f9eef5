package core

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// NewLaunch returns the op for a launch that was made at site.
func NewLaunch(l *plan.Launch, site errs.Site) Op {
	if l.Code.Reductions > 0 {
		if err := checkTargets(l); err != nil {
			return Failed(site, err)
		}
	}
	if err := l.CheckIndices(); err != nil {
		return Failed(site, err)
	}
	l.Made = site
	if l.Code.HasKeyed() {
		return keyedLaunch(l)
	}
	return launchOp(l)
}

// launchOp returns the op for a new launch, with what must come first if it has a prefix.
func launchOp(l *plan.Launch) Op {
	if l.Prefix == nil {
		return NewOp(l)
	}
	l.KeepCountCheck()
	if save := l.SaveCount(); save != nil {
		return Seq(NewOp(save), NewOp(l)).ShownAs(l)
	}
	return NewOp(l)
}

// keyedLaunch returns the op for a launch that has reductions by key.
func keyedLaunch(l *plan.Launch) Op {
	before, after, err := l.SurroundKeyed()
	if err != nil {
		return Failed(l.Made, err)
	}
	var ops []Op
	for _, task := range before {
		ops = append(ops, NewOp(task))
	}
	ops = append(ops, launchOp(l))
	for _, task := range after {
		ops = append(ops, NewOp(task))
	}
	return Seq(ops...).ShownAs(l)
}

// checkTargets returns an error if storing a reduction's result would undo another result of
// the kernel. A target that the kernel only reads is fine: it is set after every index has run.
func checkTargets(l *plan.Launch) error {
	params := l.Code.IR.Params
	for i, target := range l.Args {
		if params[i].Role != ir.Reduction {
			continue
		}
		for j, other := range l.Args {
			if j != i && other.View != nil && l.WritesElement(j, target.View) {
				return errs.Invalid("arguments %s and %s of kernel %s both write the same element of %v, so one result would be lost; give the reduction a target of its own",
					params[i].Name, params[j].Name, l.Code.IR.Name, target.View.Buffer)
			}
		}
	}
	return nil
}

// AsLaunch returns the op that does what one launch of op, which is a valid graph,
// would: its temporaries start zeroed, and no other work shares them. The exception is
// the arrays that MakeOn made in the capture that the launch is part of.
func (op Op) AsLaunch(capture uint64) Op {
	if !op.usesTemps {
		return op
	}
	isShared := func(b *plan.Buffer) bool { return b.Capture == capture }
	g := plan.WithTwins(op.task, slices.DeleteFunc(plan.Temps(op.task), isShared)).(*plan.Graph)
	return OpOf(g.Renewing(slices.DeleteFunc(plan.Temps(g), isShared)))
}
