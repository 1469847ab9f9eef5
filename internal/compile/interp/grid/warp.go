package grid

// This file runs the operations in which the lanes of a warp take part together.
//
// Lanes are independent threads, as they are from sm_70 on. Those that an operation names need not
// come to the same instruction: they meet if they come to the same kind, with the same lanes.
//
// A GPU waits for no lane that has exited. Only ballots and shuffles from a named lane may rely on that here.

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A laneSet has a bit for each of some lanes of a warp.
type laneSet uint32

func (s laneSet) has(lane uint64) bool { return s>>lane&1 != 0 }

// all yields the lanes in order.
func (s laneSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros32(uint32(rest))) {
				return
			}
		}
	}
}

type warp struct {
	lanes     []thread
	meetings  []meeting // that some lanes have come to, and others not yet
	gathering laneSet   // those that wait at an ActiveLanes
	exited    laneSet
}

type meeting struct {
	purpose
	arrived laneSet
}

// A purpose is what lanes must agree on to meet.
type purpose struct {
	op     ir.Op
	isWide bool // it shuffles 64 bits, which takes a GPU two shuffles
	lanes  laneSet
}

func purposeOf(t *thread, in *instruction) purpose {
	lanes := t.registers[in.args[len(in.args)-1]]
	return purpose{op: in.value.Op, isWide: in.size == 8, lanes: laneSet(lanes)}
}

// meetLanes has a thread wait for the lanes that its instruction names. The last to come gives all their results.
func (m *machine) meetLanes(t *thread, in *instruction) {
	w := t.warp
	p := purposeOf(t, in)
	if !p.lanes.has(uint64(t.lane())) {
		m.fail(t, ErrAbsentLane, "the lanes %#x lack the thread's own", p.lanes)
	}
	i := slices.IndexFunc(w.meetings, func(other meeting) bool { return other.purpose == p })
	if i < 0 {
		i = len(w.meetings)
		w.meetings = append(w.meetings, meeting{purpose: p})
	}
	w.meetings[i].arrived |= 1 << t.lane()
	m.finishIfComplete(w, i)
}

// leaveWarp notes that a thread has exited, which may be all that a meeting has waited for.
func (m *machine) leaveWarp(t *thread) {
	w := t.warp
	w.exited |= 1 << t.lane()
	for i := len(w.meetings) - 1; i >= 0; i-- {
		m.finishIfComplete(w, i)
	}
}

// finishIfComplete ends a warp's meeting number i, unless it still waits for some lane.
func (m *machine) finishIfComplete(w *warp, i int) {
	p := w.meetings[i].purpose
	if p.op == ir.VoteBallot || p.op == ir.ShuffleFrom {
		p.lanes &^= w.exited
	}
	if w.meetings[i].arrived == p.lanes {
		w.meetings = slices.Delete(w.meetings, i, i+1)
		m.finishMeeting(w, p)
		m.wakeLanes(w, p.lanes)
	}
}

func (m *machine) finishMeeting(w *warp, p purpose) {
	if p.op == ir.SyncWarp {
		if m.races != nil {
			m.races.synchroniseLanes(w, p.lanes)
		}
		return
	}
	var offered [ir.WarpSize]uint64 // the first argument of each lane
	var ballot laneSet
	for lane := range p.lanes.all() {
		t := &w.lanes[lane]
		offered[lane] = t.registers[m.current(t).x]
		ballot |= laneSet(offered[lane]&1) << lane
	}
	for lane := range p.lanes.all() {
		t := &w.lanes[lane]
		in := m.current(t)
		var result uint64
		switch p.op {
		case ir.VoteBallot:
			result = uint64(ballot)
		case ir.VoteAll:
			result = fromBool(ballot == p.lanes)
		case ir.VoteAny:
			result = fromBool(ballot != 0)
		case ir.MatchLanes:
			result = uint64(matching(&offered, offered[lane]) & p.lanes)
		case ir.ShuffleFrom:
			source := t.registers[in.y]
			if !p.lanes.has(source) {
				m.fail(t, ErrAbsentLane, "lane %d is not among %#x", source, p.lanes)
			}
			result = offered[source]
		case ir.ShuffleDown:
			result = m.shuffledDown(&offered, p.lanes, lane, t.registers[in.y])
		}
		t.registers[in.result] = in.canonical(result)
	}
}

// matching returns the lanes that have offered x.
func matching(offered *[ir.WarpSize]uint64, x uint64) (lanes laneSet) {
	for lane, other := range offered {
		if other == x {
			lanes |= 1 << lane
		}
	}
	return lanes
}

func (m *machine) shuffledDown(offered *[ir.WarpSize]uint64, lanes laneSet, lane int, distance uint64) uint64 {
	source := uint64(lane) + distance
	switch {
	case source >= ir.WarpSize:
		return offered[lane]
	case lanes.has(source):
		return offered[source]
	}
	return m.random.Uint64()
}

// activeLanes has a thread wait for whichever lanes come to the same instruction in this round.
// In a style whose lanes stray, it may go on alone instead.
func (m *machine) activeLanes(t *thread, in *instruction) {
	w := t.warp
	own := laneSet(1) << t.lane()
	if m.style.lanesStray && m.random.IntN(2) == 0 {
		t.registers[in.result] = uint64(own)
		m.wakeLanes(w, own)
		return
	}
	if w.gathering == 0 && !slices.Contains(m.gathering, w) {
		m.gathering = append(m.gathering, w)
	}
	w.gathering |= own
	if bits.OnesCount32(uint32(w.gathering)) == len(w.lanes) {
		m.releaseGathered(w)
	}
}

// releaseGathered tells each lane that waits at an ActiveLanes which others wait at the same one.
func (m *machine) releaseGathered(w *warp) {
	for w.gathering != 0 {
		first := &w.lanes[bits.TrailingZeros32(uint32(w.gathering))]
		var together laneSet
		for lane := range w.gathering.all() {
			if w.lanes[lane].next == first.next {
				together |= 1 << lane
			}
		}
		for lane := range together.all() {
			w.lanes[lane].registers[m.current(first).result] = uint64(together)
		}
		w.gathering &^= together
		m.wakeLanes(w, together)
	}
}

func (m *machine) wakeLanes(w *warp, lanes laneSet) {
	first := len(m.ready)
	for lane := range lanes.all() {
		m.ready = append(m.ready, &w.lanes[lane])
	}
	m.arrange(m.ready[first:])
}
