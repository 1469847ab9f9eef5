package dot

// This file says which arrays tasks use and share, in the words of the program.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

type names map[*plan.Buffer]string

// A part is some elements of an array.
type part struct {
	buffer *plan.Buffer
	box    plan.Box
}

func partOf(v *plan.View) part { return part{v.Buffer, v.Bounds()} }

// parts returns what a task, and all within it, access in the wanted ways.
func parts(t plan.Task, wanted func(ir.Access) bool) (list []part) {
	seen := map[part]bool{}
	plan.Uses(t, func(u plan.Use) {
		if wanted(u.Access) && u.View.Len() > 0 && !seen[partOf(u.View)] {
			seen[partOf(u.View)], list = true, append(list, partOf(u.View))
		}
	})
	return list
}

func reads(a ir.Access) bool      { return a&ir.Reads != 0 }
func writes(a ir.Access) bool     { return a&ir.Writes != 0 }
func onlyReads(a ir.Access) bool  { return a == ir.Reads }
func onlyWrites(a ir.Access) bool { return a == ir.Writes }
func updates(a ir.Access) bool    { return reads(a) && writes(a) }

// shared returns what the first task writes and the second uses, and then what
// the second writes and the first only reads.
func shared(first, second plan.Task) (passed, overwritten []part) {
	common := func(a, b []part) (list []part) {
		for _, p := range a {
			for _, q := range b {
				both := part{p.buffer, p.box.Intersect(q.box)}
				if p.buffer == q.buffer && p.box.Overlaps(q.box) && !slices.Contains(list, both) && !slices.Contains(passed, both) {
					list = append(list, both)
				}
			}
		}
		return list
	}
	passed = common(parts(first, writes), parts(second, func(a ir.Access) bool { return a != 0 }))
	return passed, common(parts(first, onlyReads), parts(second, writes))
}

func (n names) part(p part) markup {
	if p.box.Contains(p.buffer.Shape) {
		return text(n[p.buffer])
	}
	return text(n[p.buffer]) + text(p.box.String())
}

// list names the first few parts.
func (n names) list(parts []part) (list []markup) {
	const most = 6
	for _, p := range parts[:min(len(parts), most)] {
		list = append(list, n.part(p))
	}
	if len(parts) > most {
		list = append(list, text(fmt.Sprint("and ", len(parts)-most, " more")))
	}
	return list
}
