package optimise

// This file follows the buffers of a rotation from pass to pass, and writes the body of each phase.

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// An arrangement says which buffer each array has at some moment. An array is known by its own buffer.
type arrangement map[*plan.Buffer]*plan.Buffer

// apply has the two arrays of a swap trade buffers.
func (now arrangement) apply(s swap) { now[s.dst], now[s.src] = now[s.src], now[s.dst] }

// moved returns the view that stands for one of the original body, which may be nil.
func (now arrangement) moved(v *plan.View) *plan.View {
	if v == nil || now[v.Buffer] == nil {
		return v
	}
	return v.On(now[v.Buffer])
}

// arrangements returns the arrangement at the start of each pass, until the arrays
// are where they started. It returns nil if that takes more than some number of passes.
func (r *rotation) arrangements(most int) []arrangement {
	now := arrangement{}
	for _, a := range r.arrays {
		now[a.buffer] = a.first
	}
	var phases []arrangement
	for len(phases) < most {
		phases = append(phases, maps.Clone(now))
		for _, s := range r.swaps {
			now.apply(s)
		}
		if maps.Equal(now, phases[0]) {
			return phases
		}
	}
	return nil
}

// bodyFrom returns the body of the phase that starts in some arrangement.
//
// Each swap leaves an empty node, after the copies of a border and of what it keeps, if there are any.
// That node comes between all the earlier and all the later uses of the two arrays, even those that had no edge to the copy,
// since a later use of one array is in the same buffer as an earlier use of the other.
func (r *rotation) bodyFrom(start arrangement) *plan.Graph {
	var (
		now       = maps.Clone(start)
		swaps     = r.swaps // those that are still to come
		out       = new(plan.Graph)
		positions = make([]int, len(r.body.Nodes)) // in out
		users     = map[*plan.Buffer][]int{}       // the nodes of out that have used each array
		lastSwap  = map[*plan.Buffer]int{}         // the node of out that stands for each array's latest swap
		reshaped  = r.arraysThatChangeShape()
	)
	for i, n := range r.body.Nodes {
		used := r.arraysUsedBy(n.Task)
		deps := renumbered(n.Deps, positions)
		for _, array := range used {
			if node, swapped := lastSwap[array]; swapped {
				deps = append(deps, node)
			}
			// Two columns of a grid are apart in its own buffer, but have the same bounds in one of another shape.
			// Every phase gets the edge, so that they all keep one order.
			if earlier := users[array]; len(earlier) > 0 && reshaped[array] {
				deps = append(deps, earlier[len(earlier)-1])
			}
		}

		var task plan.Task
		if len(swaps) > 0 && swaps[0].node == i {
			s := swaps[0]
			swaps = swaps[1:]
			kept := r.array(s.src).copyElements(now[s.dst], now[s.src], s.source.needed)
			copies := plan.Infer(append(r.borderCopies(s, now), kept...), n.Site)
			deps = out.Splice(copies, slices.Concat(deps, users[s.dst], users[s.src]))
			now.apply(s)
			lastSwap[s.dst] = len(out.Nodes)
			lastSwap[s.src] = len(out.Nodes)
		} else {
			task = plan.Rebind(n.Task, now.moved)
		}

		positions[i] = len(out.Nodes)
		out.Nodes = append(out.Nodes, plan.Node{Task: task, Deps: deps, Site: n.Site})
		for _, array := range used {
			users[array] = append(users[array], positions[i])
		}
	}
	return out
}

// arraysThatChangeShape returns the arrays that at some moment have a buffer of another shape than their own.
func (r *rotation) arraysThatChangeShape() map[*plan.Buffer]bool {
	changes := map[*plan.Buffer]bool{}
	now := maps.Clone(r.phases[0])
	for range r.phases {
		for _, s := range r.swaps {
			now.apply(s)
			for _, array := range [...]*plan.Buffer{s.dst, s.src} {
				changes[array] = changes[array] || now[array].Shape != array.Shape
			}
		}
	}
	return changes
}

// arraysUsedBy returns the rotated arrays that a task, or one within it, accesses.
func (r *rotation) arraysUsedBy(t plan.Task) []*plan.Buffer {
	var arrays []*plan.Buffer
	plan.Uses(t, func(u plan.Use) {
		b := u.View.Buffer
		if u.Access != 0 && r.array(b) != nil && !slices.Contains(arrays, b) {
			arrays = append(arrays, b)
		}
	})
	return arrays
}
