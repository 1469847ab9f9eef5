package engine

// This file orders new work after that of other streams and flows.
//
// Streams wait for each other only through events. A flow, though, promises the order
// that its data requires, whoever else was given the data before:
//
//	s.Do(Upload(x, data))
//	f.Do(sumOp(x.Range(), x, total)) // follows the upload
//
// And both must keep out of the way of a kernel that was cancelled but is still running.
//
// A flow does not follow work that waits for a running host function, since that
// function may be the one that is waiting for the flow.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// A precedent is unfinished work that conflicts with a new task.
type precedent struct {
	work   work
	gate   *gate
	needed bool // the task needs what the work writes, and so fails if the work does
}

// conflict compares a use by earlier work with the operands of a new task. As within a
// flow, a kernel counts as using all of a view. But if the work has a loop, that might run
// until the new task stops it with an atomic, so only a race of elements counts.
func conflict(earlier plan.Use, loops bool, operands []plan.Operand) (found, needed bool) {
	for i := range operands {
		later := &operands[i].Use
		if later.View.Buffer != earlier.View.Buffer || earlier.Access == 0 || later.Access == 0 {
			continue
		}
		if !writes(earlier) && !writes(*later) || !earlier.View.Overlaps(later.View) {
			continue
		}
		if !loops || earlier.Races(*later) {
			found = true
			needed = needed || writes(earlier) && !later.Overwrites()
		}
	}
	return found, needed
}

// mayNeverEnd reports whether a task has a loop that tests a condition.
func mayNeverEnd(t plan.Task) (found bool) {
	plan.Walk(t, func(part plan.Task) {
		if loop, ok := part.(*plan.Loop); ok && loop.Cond != nil {
			found = true
		}
	})
	return found
}

// precedents returns, for each of the stream's gates, the last item that conflicts. With
// each goes the last before any item that may wait for a host function, as later ones may not count.
func (s *Stream) precedents(operands []plan.Operand) (list []precedent) {
	var (
		latest        *plan.Plan // that was compared; an executable's launches repeat one
		found, needed bool
		mayWait       bool // some item since the last precedent can wait for a host function
	)
	s.eachUnfinished(func(it *item) bool {
		if it.plan == nil || it.plan != latest {
			latest, found, needed = it.plan, false, false
			loops := mayNeverEnd(it.work())
			it.eachUse(func(u plan.Use) {
				meets, feeds := conflict(u, loops, operands)
				found, needed = found || meets, needed || feeds
			})
		}
		mayWait = mayWait || it.mayWaitForHost()
		if !found {
			return true
		}
		p := precedent{work{client: s, position: it.position}, it.gate, needed}
		if last := len(list) - 1; last >= 0 && list[last].gate == p.gate && !mayWait {
			p.needed = p.needed || list[last].needed
			list = list[:last]
		}
		list, mayWait = append(list, p), false
		return true
	})
	return list
}

// precedents returns the nodes that conflict, but not those that another such node
// stands for by following them on the device.
func (f *Flow) precedents(operands []plan.Operand) (list []precedent) {
	f.mu.Lock()
	defer f.mu.Unlock()
	conflicts := map[*node]bool{} // whether it is needed
	for _, n := range f.nodes {
		loops := mayNeverEnd(n.task)
		for i := 0; i < len(n.operands) && n.stage < done; i++ {
			if found, needed := conflict(n.operands[i].Use, loops, operands); found {
				conflicts[n] = conflicts[n] || needed
			}
		}
	}
	for n, needed := range conflicts {
		standsFor := func(later *node) bool {
			laterNeeded, alsoConflicts := conflicts[later]
			return alsoConflicts && (laterNeeded || !needed) && later.waitsOnlyFor(n)
		}
		if !slices.ContainsFunc(n.next, standsFor) {
			list = append(list, precedent{work{client: f, position: n.id}, f.gate, needed})
		}
	}
	return list
}

// waitsOnlyFor reports whether a node is device work that nothing but one other keeps from starting.
func (n *node) waitsOnlyFor(earlier *node) bool {
	own := 0
	if earlier.stage < n.awaits(earlier) {
		own = 1
	}
	return !n.strict && n.waiting == own
}

// stoppingGates returns those of other clients' stopped work that may still touch some operands.
func (d *Device) stoppingGates(id owner, operands []plan.Operand) (gates []*gate) {
	for _, c := range d.rivals(id, operands) {
		for _, p := range c.precedents(operands) {
			if p.gate.Err() != nil && !p.gate.isQuiet() && !slices.Contains(gates, p.gate) {
				gates = append(gates, p.gate)
			}
		}
	}
	return gates
}

// awaitQuiet waits for stopped work to leave the device, and reports false if the lane is stopped first.
func (l *lane) awaitQuiet(gates []*gate) bool {
	l.settle()
	for _, g := range gates {
		select {
		case <-g.quiet:
		case <-l.gate.Context().Done():
		}
	}
	return l.gate.Err() == nil
}
