package dot

// This file says which arrays tasks use and share, in the words of the program.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// names gives each array the name that the picture shows.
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
		if !wanted(u.Access) || u.View.Len() == 0 {
			return
		}
		for box := range u.View.Boxes {
			if p := (part{u.View.Buffer, box}); !seen[p] {
				seen[p] = true
				list = append(list, p)
			}
		}
	})
	return list
}

func uses(a ir.Access) bool       { return a != 0 }
func reads(a ir.Access) bool      { return a&ir.Reads != 0 }
func writes(a ir.Access) bool     { return a&ir.Writes != 0 }
func onlyReads(a ir.Access) bool  { return a == ir.Reads }
func onlyWrites(a ir.Access) bool { return a == ir.Writes }
func updates(a ir.Access) bool    { return reads(a) && writes(a) }

// sharedParts returns what the first task writes and the second uses, and then what
// the second writes and the first only reads.
func sharedParts(first, second plan.Task) (passed, overwritten []part) {
	passed = intersections(parts(first, writes), parts(second, uses))
	overwritten = intersections(parts(first, onlyReads), parts(second, writes))
	overwritten = slices.DeleteFunc(overwritten, func(p part) bool { return slices.Contains(passed, p) })
	return passed, overwritten
}

// intersections returns what each part of one list has in common with each of the other.
func intersections(a, b []part) (list []part) {
	for _, p := range a {
		for _, q := range b {
			if p.buffer != q.buffer || !p.box.Overlaps(q.box) {
				continue
			}
			if both := (part{p.buffer, p.box.Intersect(q.box)}); !slices.Contains(list, both) {
				list = append(list, both)
			}
		}
	}
	return list
}

// part names an array, with the ranges of the elements unless they are all of it.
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
