package core

import (
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// CheckTemps notes that ops are being submitted as one Do that is not captured. It
// returns an error if they count on a value that an earlier Do left in a temporary.
func CheckTemps(site errs.Site, ops ...Op) error {
	if !slices.ContainsFunc(ops, Op.UsesTemps) {
		return nil
	}
	whole := Seq(ops...)
	if whole.err != nil {
		return nil // the Do fails anyway, and may be too large to walk
	}
	return site.Wrap(plan.TempUsesOf(whole.task).Submit())
}

// CheckedTemps returns the op, which is all of one Do, or one that fails as [CheckTemps] says.
func (op Op) CheckedTemps(site errs.Site) Op {
	if err := CheckTemps(site, op); err != nil {
		op.err = err
	}
	return op
}
