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

// Precedents implements [client.Client]. It returns the nodes that conflict with a new task.
//
// It leaves out those whose wait would add nothing. If kernels A and B both conflict, and B
// waits for nothing but A, then waiting for B is waiting for A too, so only B is returned.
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

// BacklogOf implements [client.Client]. It finds what must still happen before some work of the flow can end.
//
// Needs pass from each node to those that it follows, so it goes from the latest node to the
// earliest. Take a wait for kernel C, where B is a Read of the array that C overwrites:
//
//	A: kernel  ──▶  B: Read  ──▶  C: kernel
//	be done         be done       be done
//
// B is done once it has its copy, so its function is not in the backlog. If C were a
// host function, B would have to be settled, and so would all that it follows.
func (f *Flow) BacklogOf(w client.Work) client.Backlog {
	f.mu.Lock()
	defer f.mu.Unlock()
	var elsewhere []client.Work
	outstanding := map[int]progress{} // by position: how far each node must get, if it has not yet
	for _, n := range slices.Backward(f.nodesUpTo(w)) {
		need := max(n.progressAsPartOf(w), n.progressForFollowers(outstanding))
		if n.progress >= need {
			continue
		}
		outstanding[n.position] = need
		elsewhere = n.appendAwaitedElsewhere(elsewhere)
	}
	includes := func(caller client.Caller) bool {
		_, isOutstanding := outstanding[caller.Work().Position]
		return isOutstanding
	}
	return client.Backlog{Includes: includes, Elsewhere: elsewhere}
}

// progressForFollowers returns how far the node must get for those that follow it to make their
// outstanding progress. If none has any to make, that is queued, which every node has reached.
func (n *node) progressForFollowers(outstanding map[int]progress) progress {
	need := queued
	for _, later := range n.next {
		laterNeed, isOutstanding := outstanding[later.position]
		if laterNeed == settled {
			return settled
		}
		if isOutstanding {
			need = max(need, later.awaits(n), done)
		}
	}
	return need
}

// appendAwaitedElsewhere appends the work of other clients that the node waits for.
func (n *node) appendAwaitedElsewhere(work []client.Work) []client.Work {
	work = n.signals.AppendAwaited(work)
	for _, wait := range n.waits {
		if wait.end != nil {
			work = append(work, wait.Work)
		}
	}
	return work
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
