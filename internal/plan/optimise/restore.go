package optimise

// This file writes what comes before and after a loop whose buffers rotate, so
// that every array ends with the right contents at its own address. Besides
// temporaries, it writes only the interiors and what changes in a frame.

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// around returns the graph that takes the place of the original loop.
func (r *rotation) around(p *phasedLoop) *plan.Graph {
	homing := &plan.Branch{Selector: p.phase}
	for _, start := range r.phases {
		homing.Cases = append(homing.Cases, plan.Infer(r.homing(start), r.site))
	}
	loop := *p.loop
	loop.TestFirst = false
	g := plan.Infer(plan.Seq{r.loading(), p.start, &loop, homing}, r.site)
	if !p.loop.TestFirst {
		return g
	}
	// A loop that runs no pass must touch nothing.
	return single(&plan.Branch{Selector: loop.Cond, Boolean: true, Cases: []*plan.Graph{{}, g}}, r.site)
}

// loading returns the tasks that give each buffer what the first pass expects of it.
func (r *rotation) loading() (tasks plan.Seq) {
	for _, a := range r.arrays {
		if a.hostsFrame() {
			tasks = append(tasks, copies(a.framed.frame, a.first, a.framed.buffer))
		}
		if a.needsStandIn() && !r.isStale(a) {
			tasks = append(tasks, a.copyInterior(a.first, a.buffer))
		}
	}
	return tasks
}

// isStale reports whether an array's interior is not kept from one pass to the next.
func (r *rotation) isStale(a *rotatedArray) bool {
	return slices.ContainsFunc(r.swaps, func(s swap) bool { return s.stale && s.src == a.buffer })
}

func (a *rotatedArray) copyInterior(dst, src *plan.Buffer) *plan.Copy {
	return &plan.Copy{Dst: dst.Part(a.interior), Src: src.Part(a.interior)}
}

// homing returns the tasks that move each array to its own buffer, after a loop that ends in some arrangement.
func (r *rotation) homing(end arrangement) (tasks plan.Seq) {
	now := maps.Clone(end)
	// First the moves that displace nothing: frames, and arrays whose own buffers stayed out of the ring.
	for _, a := range r.arrays {
		if now[a.buffer] != a.buffer {
			tasks = append(tasks, copies(a.changing, a.buffer, now[a.buffer]))
		}
		if a.needsStandIn() && !r.isStale(a) {
			tasks = append(tasks, a.copyInterior(a.buffer, now[a.buffer]))
		}
	}
	// Each of the rest changes places with the array that has its buffer, or just overwrites it.
	expendable := func(a *rotatedArray) bool { return a.needsStandIn() || r.isStale(a) }
	for _, a := range r.arrays {
		away := now[a.buffer]
		if away == a.buffer || expendable(a) {
			continue
		}
		occupant := r.arrays[slices.IndexFunc(r.arrays, func(other *rotatedArray) bool { return now[other.buffer] == a.buffer })]
		if expendable(occupant) {
			tasks = append(tasks, a.copyInterior(a.buffer, away))
		} else {
			tasks = append(tasks, plan.Exchange(a.buffer.Part(a.interior), away.Part(a.interior)))
		}
		now[a.buffer] = a.buffer
		now[occupant.buffer] = away
	}
	// A stale source would have had the same elements as its destination.
	for _, s := range r.swaps {
		if src := r.array(s.src); s.stale && !src.private {
			tasks = append(tasks, src.copyInterior(s.src, s.dst))
		}
	}
	return tasks
}
