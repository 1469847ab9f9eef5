package dataflow

// This file says when a node may start. A node is issued, then done, then settled, and each
// edge waits for one of those. That is what lets kernels queue up on the device behind unfinished
// ones, and lets the device go on while a host function looks at its copy of an array, yet
// keeps all that Go code can see in order:
//
//	f.Do(bump(x))     // 1
//	f.Do(bump(x))     // 2 starts when 1 is issued, since the device keeps their order
//	f.Do(Read(x, fn)) // 3 starts when 2 has settled, so fn never runs after a fault in 1 or 2
//	f.Do(bump(x))     // 4 starts when 3 is done, which is once it has its copy; fn may still be running
//
// All the methods of Flow here need f.mu.

import "slices"

// A progress says how far a node has got. Later ones are greater.
type progress uint8

const (
	queued  progress = iota
	issued           // the issuer has it, and will hand it to the device before any that it takes later
	done             // it has no more use for its arrays
	settled          // it has ended, and so has all that it follows
)

// awaits returns the progress that an earlier node must make before n can start.
func (n *node) awaits(earlier *node) progress {
	switch {
	case n.observable:
		return settled
	case n.pool == issuerPool && earlier.pool == issuerPool:
		return issued
	}
	return done
}

// insert adds n to the graph after the nodes at some positions, and returns its own.
func (f *Flow) insert(n *node, deps []int) int {
	n.position = f.nextPosition
	f.nextPosition++
	f.nodes[n.position] = n
	n.unsettled = 1
	n.next = n.firstNext[:0]
	n.after = n.firstAfter[:0]
	for _, position := range deps {
		if earlier := f.nodes[position]; earlier != nil { // or else it has settled
			n.follow(earlier)
		}
	}
	if n.waiting == 0 {
		f.makeReady(n)
	}
	return n.position
}

// insertJoin adds a node that does nothing, for the tracker to merge edges behind.
func (f *Flow) insertJoin(deps []int) int { return f.insert(f.kernelNode(nil, 0), deps) }

// follow adds an edge from a node that has not settled.
func (n *node) follow(earlier *node) {
	earlier.next = append(earlier.next, n)
	n.unsettled++
	awaited := n.awaits(earlier)
	if earlier.progress < awaited {
		n.waiting++
	}
	if awaited == issued {
		n.after = append(n.after, earlier)
	}
}

// advance brings n to a progress, unless it is there already, and readies the nodes that
// were waiting only for that. It must not skip a progress that any edge awaits.
func (f *Flow) advance(n *node, to progress) {
	if n.progress >= to {
		return
	}
	n.progress = to
	if to == done && n.watcher != nil {
		n.watcher.Finish(f.gate)
	}
	for _, later := range n.next {
		if later.awaits(n) != to {
			continue
		}
		later.waiting--
		if later.waiting == 0 {
			f.makeReady(later)
		}
	}
}

// end notes that a node has ended, and settles all that this allows.
func (f *Flow) end(ended *node) {
	f.advance(ended, done)
	ended.forgetWork()

	// Each entry is a node with one thing fewer to wait for before it settles.
	stack := append(f.settling, ended)
	for len(stack) > 0 {
		top := len(stack) - 1
		n := stack[top]
		stack[top] = nil
		stack = stack[:top]

		n.unsettled--
		if n.unsettled == 0 {
			f.advance(n, settled)
			stack = append(stack, n.next...)
			f.retire(n)
		}
	}
	f.settling = stack
}

// retire takes a node that has settled out of the graph.
func (f *Flow) retire(n *node) {
	n.next = nil
	n.firstNext[0] = nil
	delete(f.nodes, n.position)

	if n.position == f.FirstUnfinished() {
		first := n.position + 1
		for first < f.nextPosition && f.nodes[first] == nil {
			first++
		}
		f.firstUnsettled.Store(int64(first))
	}
	if len(f.nodes) == nodeLimit/2 { // waking submitters for each node would cost more than the node
		f.room.Broadcast()
	}
	for i := len(f.waiters) - 1; i >= 0; i-- {
		w := &f.waiters[i]
		if n.position >= w.before {
			continue
		}
		w.remaining--
		if w.remaining == 0 {
			f.answer(w.result)
			f.waiters = slices.Delete(f.waiters, i, i+1)
		}
	}
}
