package dataflow

// This file answers what other streams and flows ask about a flow's unfinished nodes.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
)

// FirstUnfinished implements [client.Client].
func (f *Flow) FirstUnfinished() int { return int(f.firstUnsettled.Load()) }

// Watch implements [client.Client]. To others, a node has ended once it is done with its arrays.
func (f *Flow) Watch(position int) *client.Watcher {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.nodes[position]
	if n == nil || n.progress >= done {
		return nil
	}
	if n.watcher == nil {
		n.watcher = client.NewWatcher()
	}
	return n.watcher
}

func (f *Flow) workAt(position int) client.Work {
	return client.Work{Client: f, Position: position}
}

// Precedents implements [client.Client]. It returns the nodes that conflict, but not those
// that another such node stands for by following them on the device.
func (f *Flow) Precedents(operands []plan.Operand) []client.Precedent {
	f.mu.Lock()
	defer f.mu.Unlock()
	conflicts := map[*node]client.Conflict{}
	for _, n := range f.nodes {
		if conflict := n.conflictWith(operands); conflict.Found {
			conflicts[n] = conflict
		}
	}

	var list []client.Precedent
	for n, conflict := range conflicts {
		standsForIt := func(later *node) bool {
			laterConflict := conflicts[later]
			passesOnFailure := laterConflict.Needed || !conflict.Needed
			return laterConflict.Found && passesOnFailure && later.waitsOnlyFor(n)
		}
		if !slices.ContainsFunc(n.next, standsForIt) {
			list = append(list, client.Precedent{Work: f.workAt(n.position), Gate: f.gate, Needed: conflict.Needed})
		}
	}
	return list
}

// conflictWith says how the node bears on a new task with some operands. It needs the flow's mutex.
func (n *node) conflictWith(operands []plan.Operand) client.Conflict {
	var conflict client.Conflict
	if n.progress >= done {
		return conflict
	}
	mayNeverEnd := client.MayNeverEnd(n.task)
	for i := range n.operands {
		conflict.Add(n.operands[i].Use, mayNeverEnd, operands)
	}
	return conflict
}

// waitsOnlyFor reports whether a node is device work that nothing but an earlier node, which
// it follows, keeps from starting.
func (n *node) waitsOnlyFor(earlier *node) bool {
	if n.observable {
		return false
	}
	if earlier.progress < n.awaits(earlier) {
		return n.waiting == 1
	}
	return n.waiting == 0
}

// BacklogOf implements [client.Client]. It goes through the nodes from the latest to the earliest,
// and works out the progress that each must make. A kernel needs only the copy that a Read takes,
// so it does not wait for the function; another host function waits for all of it.
func (f *Flow) BacklogOf(w client.Work) client.Backlog {
	f.mu.Lock()
	defer f.mu.Unlock()
	var elsewhere []client.Work
	needed := map[int]progress{} // by position, for the nodes that have not got so far
	for _, n := range slices.Backward(f.nodesUpTo(w)) {
		need := n.progressAsPartOf(w)
		for _, later := range n.next {
			switch laterNeed := needed[later.position]; {
			case laterNeed == settled:
				need = settled
			case laterNeed != queued:
				need = max(need, later.awaits(n), done)
			}
		}
		if need <= n.progress {
			continue
		}
		needed[n.position] = need
		elsewhere = n.signals.AppendAwaited(elsewhere)
		for _, l := range n.links {
			if l.end != nil {
				elsewhere = append(elsewhere, l.Work)
			}
		}
	}
	includes := func(caller client.Caller) bool { return needed[caller.Work().Position] != queued }
	return client.Backlog{Includes: includes, Elsewhere: elsewhere}
}

// nodesUpTo returns, in order, the unsettled nodes that do not come after some work. It needs f.mu.
func (f *Flow) nodesUpTo(w client.Work) []*node {
	var nodes []*node
	for position, n := range f.nodes {
		if w.Record != nil || position <= w.Position {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, func(a, b *node) int { return a.position - b.position })
	return nodes
}

// progressAsPartOf returns the progress that a wait for some work needs of the node if
// the node is itself that work, and otherwise queued.
func (n *node) progressAsPartOf(w client.Work) progress {
	switch {
	case n.signals.Makes(w.Record):
		return done
	case w.Record != nil:
		return queued
	case w.Position == client.Everything:
		return settled
	case w.Position == n.position:
		return done
	}
	return queued
}
