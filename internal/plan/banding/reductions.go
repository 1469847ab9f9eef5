package banding

// This file says which reductions and which conditions a round can have.
//
// A reduction is complete only when its round ends, and is stored then. So no step may use its target.
//
// A loop's condition is the exception that matters. If it is a kernel.Any, it is decided as soon as one index
// has added true: the next pass is then certain to run, and may begin. The back end makes use of that.

import (
	"errors"
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// checkReductions returns an error if the target of a reduction is used in any other way.
func (d *draft) checkReductions() (err error) {
	var targets []*plan.View
	for _, s := range d.steps() {
		plan.OwnUses(s.Task, func(u plan.Use) {
			if u.Reduces {
				targets = append(targets, u.View)
			}
		})
	}
	for _, s := range d.steps() {
		plan.OwnUses(s.Task, func(u plan.Use) {
			for _, target := range targets {
				if err == nil && !u.Reduces && u.Access != 0 && u.View.Overlaps(target) {
					err = fmt.Errorf("%v uses %s, the target of a reduction, which needs a whole sweep", s, d.Name(target.Buffer))
				}
			}
		})
	}
	return err
}

// checkCondition returns an error unless the loop is counted, or each pass has one write to its condition, which is a kernel.Any.
func (d *draft) checkCondition() error {
	cond := d.task.Cond
	if cond == nil {
		return nil
	}
	for _, steps := range d.phases {
		writes, isAny := 0, false
		for _, s := range steps {
			plan.OwnUses(s.Task, func(u plan.Use) {
				if u.Writes() && u.View.Overlaps(cond) {
					writes++
				}
			})
			if param, found := d.task.CondParam(s.Task); found {
				p := s.Task.(*plan.Launch).Code.IR.Params[param]
				isAny = p.Type == ir.Bool && p.Combine == ir.Or
			}
		}
		if writes != 1 || !isAny {
			return errors.New("only a whole pass tells whether another follows; let one kernel.Any set the condition, or put a Repeat within the loop")
		}
	}
	return nil
}
