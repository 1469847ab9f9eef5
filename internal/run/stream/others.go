package stream

// This file relates a stream's unfinished items to the work of other streams and flows.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/gate"
)

// Precedents implements [client.Client].
//
// Items end in order, so of those that conflict behind one gate, the last stands for all. But a
// flow does not follow work that waits for a running host function. So the last conflicting item
// before any that may wait for one is a precedent as well.
func (s *Stream) Precedents(operands []plan.Operand) []client.Precedent {
	var (
		list     []client.Precedent
		compared *plan.Plan      // of the previous item; an executable's launches repeat one
		conflict client.Conflict // of the previous item
		mayWait  bool            // some item since the last precedent can wait for a host function
	)
	s.eachUnfinished(func(it *item) bool {
		if it.plan == nil || it.plan != compared {
			compared = it.plan
			conflict = it.conflictWith(operands)
		}
		mayWait = mayWait || it.mayWaitForHost()
		if !conflict.Found {
			return true
		}
		p := client.Precedent{Work: s.workAt(it.position), Gate: it.gate, Needed: conflict.Needed}
		last := len(list) - 1
		if last >= 0 && list[last].Gate == p.Gate && !mayWait {
			p.Needed = p.Needed || list[last].Needed
			list[last] = p
		} else {
			list = append(list, p)
		}
		mayWait = false
		return true
	})
	return list
}

func (s *Stream) workAt(position int) client.Work {
	return client.Work{Client: s, Position: position}
}

// conflictWith says how the item bears on a new task with some operands.
func (it *item) conflictWith(operands []plan.Operand) client.Conflict {
	var conflict client.Conflict
	mayNeverEnd := client.MayNeverEnd(it.work())
	it.eachUse(func(u plan.Use) { conflict.Add(u, mayNeverEnd, operands) })
	return conflict
}

// stoppingGates returns the gates of others' stopped work that may still touch some operands.
func (s *Stream) stoppingGates(operands []plan.Operand) []*gate.Gate {
	var gates []*gate.Gate
	for _, other := range s.device.Memory.OtherUsers(s.id, operands) {
		for _, p := range other.Precedents(operands) {
			if p.Gate.IsStopping() && !slices.Contains(gates, p.Gate) {
				gates = append(gates, p.Gate)
			}
		}
	}
	return gates
}

// BacklogOf implements [client.Client]. The backlog of an item is itself and the items before it,
// with the records that those wait for and the launches whose turn comes before theirs.
func (s *Stream) BacklogOf(w client.Work) client.Backlog {
	var elsewhere []client.Work
	tickets := map[*Exec]uint64{} // the latest of the backlog at each executable
	last := -1                    // the position of the item that w stands for
	s.eachUnfinished(func(it *item) bool {
		if w.Record == nil && it.position > w.Position {
			return false
		}
		last = it.position
		elsewhere = it.signals.AppendAwaited(elsewhere)
		if it.exec != nil {
			tickets[it.exec] = it.ticket
		}
		return !it.signals.Makes(w.Record)
	})
	if w.Record != nil && w.Record.Done() {
		return client.Backlog{}
	}
	if len(tickets) > 0 {
		elsewhere = s.appendEarlierLaunches(elsewhere, tickets)
	}

	includes := func(caller client.Caller) bool {
		position := caller.Work().Position
		if w.Record != nil && position == last { // a graph may record an event beside a host function
			return caller.Precedes(w.Record)
		}
		return position <= last
	}
	return client.Backlog{Includes: includes, Elsewhere: elsewhere}
}

// appendEarlierLaunches adds, for each other stream, its last item whose turn at an
// executable comes before the ticket for that executable.
func (s *Stream) appendEarlierLaunches(list []client.Work, tickets map[*Exec]uint64) []client.Work {
	for _, c := range s.device.Clients.AllActive() {
		other, isStream := c.(*Stream)
		if !isStream || other == s {
			continue
		}
		latest := -1
		other.eachUnfinished(func(it *item) bool {
			if it.ticket < tickets[it.exec] {
				latest = it.position
			}
			return true
		})
		if latest >= 0 {
			list = append(list, other.workAt(latest))
		}
	}
	return list
}
