package optimise

// This file writes what comes before and after a loop whose buffers rotate, so that every
// array ends with the right contents at its own address. For repeat { next = f(a); a = next }:
//
//	repeat { phase 0: B = f(A)
//	         phase 1: A = f(B) }
//	switch the next phase {
//	case 0: B = A             // a is in its own buffer, and next is stale
//	case 1: A = B; B = A      // a goes back first
//	}
//
// Besides temporaries, it writes only what the loop may write of the interiors and of a border.

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// around returns the graph that takes the place of the original loop.
func (r *rotation) around(phased *phasedLoop) *plan.Graph {
	restore := &plan.Branch{Selector: phased.phase}
	for next, end := range r.phases {
		last := r.phases[(next+len(r.phases)-1)%len(r.phases)]
		restore.Cases = append(restore.Cases, plan.Infer(r.restoreAfter(last, end), r.site))
	}
	loop := *phased.loop
	loop.TestFirst = false
	g := plan.Infer(plan.Seq{r.prepareBuffers(), phased.start, &loop, restore}, r.site)
	if !phased.loop.TestFirst {
		return g
	}
	// A loop that runs no pass must touch nothing, so its first test goes around all of that.
	nothing := new(plan.Graph)
	return graphOfOne(&plan.Branch{Selector: loop.Cond, Boolean: true, Cases: []*plan.Graph{nothing, g}}, r.site)
}

// prepareBuffers returns the tasks that give each buffer what the first pass expects of it.
func (r *rotation) prepareBuffers() plan.Seq {
	var tasks plan.Seq
	for _, a := range r.arrays {
		if a.bordered != nil && a.first != a.bordered.buffer {
			tasks = append(tasks, a.copyElements(a.first, a.bordered.buffer, a.bordered.border))
		}
		if a.needsStandIn() && !r.isStaleBetweenPasses(a) {
			tasks = append(tasks, a.copyBox(a.first, a.buffer, a.interior))
		}
	}
	return tasks
}

// staleBetweenPasses returns the elements of an array's interior that are not kept from one pass to the next.
func (r *rotation) staleBetweenPasses(a *rotatedArray) (stale plan.BoxSet) {
	for _, s := range r.swaps {
		if s.src == a.buffer {
			stale = stale.Union(s.source.stale)
		}
	}
	return stale
}

// isStaleBetweenPasses reports whether that is all of the interior.
func (r *rotation) isStaleBetweenPasses(a *rotatedArray) bool {
	return sizeOf(r.staleBetweenPasses(a)) == a.interior.Size()
}

// restoreAfter returns the tasks that put each array in its own buffer, given the arrangements at the start and the end of the last pass.
func (r *rotation) restoreAfter(start, end arrangement) plan.Seq {
	return slices.Concat(r.restoreBorders(start), r.restoreFromStandIns(end), r.restoreDisplaced(end), r.restoreStaleSources())
}

// restoreBorders returns the copies that bring home the written part of each border, after a last pass
// that starts in some arrangement. An element is in the buffer where a swap left it behind, or else with its array.
func (r *rotation) restoreBorders(start arrangement) plan.Seq {
	var tasks plan.Seq
	for _, a := range r.arrays {
		now := maps.Clone(start)
		remaining := a.writtenBorder
		restore := func(elements plan.BoxSet) {
			rest := withoutAll(remaining, elements)
			if now[a.buffer] != a.buffer {
				tasks = append(tasks, a.copyElements(a.buffer, now[a.buffer], withoutAll(remaining, rest)))
			}
			remaining = rest
		}
		for _, s := range r.swaps {
			if s.dst == a.buffer || s.src == a.buffer {
				restore(r.fateOfBorder(a, s).stale)
			}
			now.apply(s)
		}
		restore(remaining)
	}
	return tasks
}

// restoreFromStandIns returns the copies for the arrays whose own buffers stayed out of the cycle. They overwrite nothing of another array's.
func (r *rotation) restoreFromStandIns(end arrangement) plan.Seq {
	var tasks plan.Seq
	for _, a := range r.arrays {
		if a.needsStandIn() {
			tasks = append(tasks, a.copyElements(a.buffer, end[a.buffer], withoutAll(a.written, r.staleBetweenPasses(a))))
		}
	}
	return tasks
}

// restoreDisplaced returns the tasks for the arrays whose own buffers are occupied by others. Each
// changes places with the occupant, or just overwrites it if that is no longer needed there.
func (r *rotation) restoreDisplaced(end arrangement) plan.Seq {
	// An array with a stand-in has been copied out by now, and a stale one is restored last.
	needsNoMoving := func(a *rotatedArray) bool { return a.needsStandIn() || r.isStaleBetweenPasses(a) }

	var tasks plan.Seq
	now := maps.Clone(end)
	for _, a := range r.arrays {
		current := now[a.buffer]
		if current == a.buffer || needsNoMoving(a) {
			continue
		}
		occupies := func(other *rotatedArray) bool { return now[other.buffer] == a.buffer }
		occupant := r.arrays[slices.IndexFunc(r.arrays, occupies)]
		if needsNoMoving(occupant) {
			tasks = append(tasks, a.copyBox(a.buffer, current, a.interior))
		} else {
			tasks = append(tasks, plan.Exchange(a.part(a.buffer, a.interior), a.part(current, a.interior)))
		}
		now[a.buffer] = a.buffer
		now[occupant.buffer] = current
	}
	return tasks
}

// restoreStaleSources returns the copies that give the stale elements of each source the values of its
// destination, as the original loop would have left the two alike.
func (r *rotation) restoreStaleSources() plan.Seq {
	var tasks plan.Seq
	for _, s := range r.swaps {
		if r.needsRestoring(s) {
			tasks = append(tasks, r.array(s.src).copyElements(s.src, s.dst, s.source.stale))
		}
	}
	return tasks
}
