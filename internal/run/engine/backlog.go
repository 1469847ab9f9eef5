package engine

// This file says what must end before an item of a stream or a node of a flow can.
// hostcall.go follows the answers from one stream or flow to the next.

import (
	"math"
	"slices"
)

// everything is the position that stands for all the work of a stream or flow.
const everything = math.MaxInt

func (s *Stream) backlogOf(w work) backlog {
	var (
		elsewhere []work
		launches  = map[*Exec]uint64{} // the latest ticket of each
		last      = -1
	)
	s.eachUnfinished(func(it *item) bool {
		if w.record == nil && it.position > w.position {
			return false
		}
		last = it.position
		elsewhere = it.signals.appendAwaited(elsewhere)
		if it.exec != nil {
			launches[it.exec] = it.ticket
		}
		return !it.signals.makes(w.record)
	})
	if w.record != nil && w.record.Done() {
		return backlog{holds: func(*hostCall) bool { return false }}
	}
	if len(launches) > 0 {
		elsewhere = s.appendEarlierLaunches(elsewhere, launches)
	}
	holds := func(c *hostCall) bool {
		if w.record != nil && c.work.position == last {
			return c.precedes(w.record)
		}
		return c.work.position <= last
	}
	return backlog{holds, elsewhere}
}

// appendEarlierLaunches adds the items of other streams whose turn at an executable comes before a ticket.
func (s *Stream) appendEarlierLaunches(list []work, tickets map[*Exec]uint64) []work {
	for _, c := range s.device.activeClients() {
		other, isStream := c.(*Stream)
		if !isStream || other == s {
			continue
		}
		latest := work{position: -1}
		other.eachUnfinished(func(it *item) bool {
			if it.ticket < tickets[it.exec] {
				latest = work{client: other, position: it.position}
			}
			return true
		})
		if latest.client != nil {
			list = append(list, latest)
		}
	}
	return list
}

// backlogOf goes through the nodes from the latest to the earliest, and works out the
// stage that each must reach. A kernel needs only the copy that a Read takes, so it
// does not wait for the function; another host function waits for all of it.
func (f *Flow) backlogOf(w work) backlog {
	f.mu.Lock()
	defer f.mu.Unlock()
	var elsewhere []work
	needed := map[int]stage{} // of the nodes that have not got there
	for _, n := range slices.Backward(f.nodesUpTo(w)) {
		id := n.id
		need := n.neededFor(w)
		for _, later := range n.next {
			switch {
			case needed[later.id] == settled:
				need = settled
			case needed[later.id] != queued:
				need = max(need, later.awaits(n), done)
			}
		}
		if need <= n.stage {
			continue
		}
		needed[id] = need
		elsewhere = n.signals.appendAwaited(elsewhere)
		for _, l := range n.links {
			if l.end != nil {
				elsewhere = append(elsewhere, l.work)
			}
		}
	}
	return backlog{func(c *hostCall) bool { return needed[c.work.position] != queued }, elsewhere}
}

// nodesUpTo returns, in order, the unsettled nodes that do not come after some work. It needs f.mu.
func (f *Flow) nodesUpTo(w work) (nodes []*node) {
	for id, n := range f.nodes {
		if w.record != nil || id <= w.position {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, func(a, b *node) int { return a.id - b.id })
	return nodes
}

// neededFor returns the stage that the node must reach if it is itself the work that is awaited, and otherwise queued.
func (n *node) neededFor(w work) stage {
	switch {
	case w.record != nil && n.signals.makes(w.record):
		return done
	case w.record != nil:
		return queued
	case w.position == everything:
		return settled
	case w.position == n.id:
		return done
	}
	return queued
}

// makes reports whether r, which may be nil, is one of the records to make.
func (s *signals) makes(r *Record) bool {
	if s == nil || r == nil {
		return false
	}
	for _, made := range s.made {
		if made == r {
			return true
		}
	}
	return false
}

// appendAwaited adds the work that makes each awaited record.
func (s *signals) appendAwaited(list []work) []work {
	if s != nil {
		for e, r := range s.awaited {
			list = r.appendMaker(list, e.Device)
		}
	}
	return list
}

// appendMaker adds the work of a device that makes the record, unless that has ended.
func (r *Record) appendMaker(list []work, d *Device) []work {
	if r.Done() {
		return list
	}
	if maker := d.activeClient(r.maker); maker != nil {
		list = append(list, work{client: maker, record: r})
	}
	return list
}
