package cpu

// This file says in words which form of each kernel the CPU runs.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cpu/rowloop"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// Explain implements [backend.Device]. It has a line for each kernel that has indices or threads.
func (d *Device) Explain(task plan.Task) (lines []string) {
	var explain func(l *plan.Launch)
	explain = func(l *plan.Launch) {
		for _, part := range l.Parts {
			explain(part.Launch)
		}
		isUsersKernel := l.Parts == nil && l.Code.Types != nil
		if isUsersKernel && l.Range.Rank > 0 && l.Range.Size() > 0 {
			lines = append(lines, d.explainLaunch(l))
		}
	}
	plan.Walk(task, func(t plan.Task) {
		if l, isLaunch := t.(*plan.Launch); isLaunch {
			explain(l)
		}
	})
	return lines
}

func (d *Device) explainLaunch(l *plan.Launch) string {
	limits := &d.target.Rows
	kernel := fmt.Sprintf("%s at %v", l.Code.IR.Name, l.Made)
	rows := rowsFor(l, limits)
	if rows == nil {
		return fmt.Sprintf("function: %s is called for each index: %s", kernel, d.whyNoRows(l))
	}
	label, form := "rows", "a row loop"
	hasVector := func(loop rowloop.Loop) bool { return loop != nil }
	if limits.UsesVectors && slices.ContainsFunc(rows.Vectors, hasVector) {
		label, form = "vectors", "a vector loop"
	}
	switch {
	case isTiled(rows):
		form += fmt.Sprintf(", which takes %d indices through its inner loop together", limits.TileIndices)
	case rows.Steps != nil:
		form += " between each two barriers"
	}
	return fmt.Sprintf("%s: %s runs as %s", label, kernel, form)
}

// whyNoRows says why a launch runs the user's own function.
func (d *Device) whyNoRows(l *plan.Launch) string {
	limits := &d.target.Rows
	switch {
	case watchingTool() != "":
		return "the program is built for " + watchingTool()
	case !limits.UsesLoops:
		return "the optimiser is off"
	case l.Code.Rows == nil || l.Code.Rows() == nil:
		return "it has no row loop; a comment in its generated file that starts \"A CPU calls\" says why"
	case isTooNarrow(l.Code.Rows(), l, limits):
		return fmt.Sprintf("its rows have fewer than %d indices", shortestRow(l.Code.Rows(), limits))
	}
	check := l.Code.Rows().Unproved(l)
	if check.Op == ir.Panic {
		return fmt.Sprintf("it may come to the panic at %s:%d", check.Pos.File, check.Pos.Line)
	}
	return fmt.Sprintf("the check at %s:%d is not proved for this launch", check.Pos.File, check.Pos.Line)
}
