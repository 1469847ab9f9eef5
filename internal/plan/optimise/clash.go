package optimise

// This file finds the accesses that forbid fusing two kernels, and puts them into words.

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// clashes reports whether some index could see two uses out of order, if their kernels of some rank were fused.
func clashes(earlier, later plan.Use, rank int) bool {
	switch {
	case !conflict(earlier, later):
		return false
	case earlier.Reduces || later.Reduces: // a reduction, whose target is written after all else
		return earlier.Access != ir.Reads
	case rank == 0:
		return false
	}
	return *earlier.View != *later.View || earlier.Pattern()&later.Pattern()&analysis.Own == 0
}

// A clash is two kernels, and the uses that keep them apart.
type clash struct {
	earlier, later plan.Stage
	first, second  plan.Use
}

// clashBetween returns the first clash of one of the later launches with one of the earlier.
func clashBetween(earlier, later []plan.Stage) (c clash, found bool) {
	for _, b := range later {
		for _, a := range earlier {
			plan.OwnUses(b.Launch, func(second plan.Use) {
				plan.OwnUses(a.Launch, func(first plan.Use) {
					if !found && clashes(first, second, a.Range.Rank) {
						c = clash{earlier: a, later: b, first: first, second: second}
						found = true
					}
				})
			})
		}
	}
	return c, found
}

// describe says what each kernel does, and what would let them fuse.
func (c clash) describe(report *Report) string {
	array := report.name(c.first.View.Buffer)
	var advice string
	switch {
	case c.first.Reduces || c.second.Reduces:
		advice = fmt.Sprintf("a reduction is stored when its launch ends, so to fuse them, only one may use %s", array)
	case c.first.View.Rank == 0 || c.second.View.Rank == 0:
		advice = fmt.Sprintf("all indices share that element, so to fuse them, only one may use %s", array)
	case c.first.Pattern()&c.second.Pattern()&analysis.Own == 0:
		advice = fmt.Sprintf("to fuse them, both must use %s only at their own indices", array)
	default:
		return fmt.Sprintf("%s %s the view %s%v, and %s %s the view %s%v; to fuse them, pass both the same view",
			c.first.Kernel(), verbs[c.first.Access], array, c.first.View.Bounds(),
			c.second.Kernel(), verbs[c.second.Access], array, c.second.View.Bounds())
	}
	return fmt.Sprintf("%s, and %s; %s", describeUse(c.first, array), describeUse(c.second, array), advice)
}

var verbs = [...]string{0: "takes addresses in", ir.Reads: "reads", ir.Writes: "writes", ir.Reads | ir.Writes: "updates"}

func describeUse(u plan.Use, array string) string {
	const elsewhere = "at other indices than its own"
	kernel := u.Kernel()
	if u.Reduces {
		return fmt.Sprintf("%s reduces into %s", kernel, array)
	}
	own, stray := u.AccessByIndex()
	switch {
	case u.Pattern()&analysis.Own != 0, u.View.Rank == 0:
		return fmt.Sprintf("%s %s %s", kernel, verbs[own|stray], array)
	case own&ir.Writes != 0 && stray == ir.Reads:
		return fmt.Sprintf("%s writes %s and reads it %s", kernel, array, elsewhere)
	}
	return fmt.Sprintf("%s %s %s %s", kernel, verbs[stray], array, elsewhere)
}
