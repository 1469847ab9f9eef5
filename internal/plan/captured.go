package plan

// This file decides what a Temp means in a graph that holds captured calls of Do. Run
// directly, each Do would have had a zeroed array of its own; as nodes of one graph they
// would all share one. The captured program must never silently differ from the direct one:
//
//   - A Do that reads what an earlier one left for it gets that value. Directly it would fail.
//   - A Do that plainly counts on zeros, where an earlier one has written, fails.
//   - A Do that probably overwrites all that it reads gets zeros, to be safe.
//
// Users that pass values to each other form a group, which must stay on one buffer. Where
// two groups may run at once, as on forked streams, one of them moves to a twin of the buffer.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
)

// A tempUser is a captured Do, or a node that was added by hand, as a user of one temporary.
type tempUser struct {
	*tempUse
	byHand bool
	nodes  []int // that use the temporary, in order
	writes []int // those of them that write it

	sources []*tempUser // the nearest earlier writers, along every path
	after   tempState
	asked   int   // the calls of joinForOthers
	open    bool  // whether it reads the values that the graph starts with
	zeroes  cover // to do first
	group   *tempGroup
}

// A tempState is what some users, and those before them, have done to a temporary.
type tempState struct {
	left    []leftover
	written cover
	// shared says that the program already passes values from one user to another, which
	// it could not do directly. It then has no direct meaning to keep to.
	shared bool
}

// SeparateTemps takes a graph, and for each node a number for the captured Do that
// it came from, or 0. It returns the tasks that must take the place of some nodes' own.
func SeparateTemps(g *Graph, dos []int) (replaced map[int]Task, err error) {
	var paths *ancestry
	replaced = map[int]Task{}
	for _, users := range usersOfTemps(g, dos) {
		isCaptured := func(u *tempUser) bool { return !u.byHand }
		if len(users) < 2 || users[0].buffer.Capture != 0 || !slices.ContainsFunc(users, isCaptured) {
			continue
		}
		if paths == nil {
			paths = newAncestry(g)
		}
		s := &separation{graph: g, paths: paths, users: users, replaced: replaced}
		if err := s.connect(); err != nil {
			return nil, err
		}
		if err := s.separate(); err != nil {
			return nil, err
		}
	}
	return replaced, nil
}

// usersOfTemps returns, for each temporary, its users in the order of their first nodes.
func usersOfTemps(g *Graph, dos []int) (byTemp [][]*tempUser) {
	var (
		submissions = map[int]*TempUses{} // by Do, or for a node added by hand by its negated position
		users       = map[*tempUse]*tempUser{}
		position    = map[*Buffer]int{}
		node        int
	)
	touched := func(use *tempUse, writes bool) {
		u := users[use]
		if u == nil {
			u = &tempUser{tempUse: use, byHand: dos[node] == 0}
			u.group = &tempGroup{members: []*tempUser{u}}
			users[use] = u
			if _, known := position[use.buffer]; !known {
				position[use.buffer] = len(byTemp)
				byTemp = append(byTemp, nil)
			}
			byTemp[position[use.buffer]] = append(byTemp[position[use.buffer]], u)
		}
		u.nodes = appendOnce(u.nodes, node)
		if writes {
			u.writes = appendOnce(u.writes, node)
		}
	}
	for node = range g.Nodes {
		key := cmp.Or(dos[node], -node)
		if submissions[key] == nil {
			submissions[key] = &TempUses{touched: touched}
		}
		submissions[key].add(g.Nodes[node].Task, true)
	}
	for _, s := range submissions {
		s.finish()
	}
	return byTemp
}

// appendOnce appends a node to a list unless it is already the last.
func appendOnce(nodes []int, node int) []int {
	if len(nodes) > 0 && nodes[len(nodes)-1] == node {
		return nodes
	}
	return append(nodes, node)
}

func (u *tempUser) first() int { return u.nodes[0] }
func (u *tempUser) last() int  { return u.nodes[len(u.nodes)-1] }

// A separation is the work on one temporary.
type separation struct {
	graph    *Graph
	paths    *ancestry
	users    []*tempUser
	writers  map[int][]*tempUser // by node, the nearest at or before it
	replaced map[int]Task
}

// connect decides where each user's values come from.
func (s *separation) connect() error {
	s.writers = map[int][]*tempUser{}
	for _, u := range s.users {
		self := []*tempUser{u}
		for _, node := range u.writes {
			s.writers[node] = self
		}
	}
	for _, u := range s.users {
		if !u.startsAfresh() {
			u.sources = s.sourcesOf(u)
		}
		before := stateAfter(u.sources)
		_, _, expects := u.expected(before.left)
		shares := u.byHand || len(u.needs) > 0 && (before.shared || expects || !u.hasWriter)
		onZeros := u.needs
		switch {
		case shares:
			onZeros, u.open = nil, len(u.sources) == 0
			u.joinSources(u.needed())
		case u.onlyAddsTo(before.left):
			onZeros = slices.DeleteFunc(slices.Clone(u.needs), func(n need) bool { return n.addsOnly })
			u.joinSources(u.needed())
		}
		if err := s.startFromZeros(u, onZeros, before.written); err != nil {
			return err
		}
		passesOn := before.shared || u.byHand || shares && len(u.sources) > 0
		u.after = tempState{left: u.leaves(before.left), written: before.written, shared: passesOn}
		for _, box := range u.written {
			u.after.written = u.after.written.withAtLeast(box)
		}
	}
	return nil
}

// onlyAddsTo reports whether the user adds to values that were left, and looks at none of them.
func (u *tempUse) onlyAddsTo(earlier []leftover) (adds bool) {
	for _, n := range u.needs {
		if slices.ContainsFunc(earlier, func(l leftover) bool { return l.box.Overlaps(n.box) }) {
			if !n.addsOnly {
				return false
			}
			adds = true
		}
	}
	return adds
}

// startFromZeros takes needs that would find zeros if the user ran directly, and the elements that may not be zero before it.
func (s *separation) startFromZeros(u *tempUser, needs []need, written cover) error {
	for _, n := range needs {
		switch {
		case !written.overlaps(n.box):
			u.open = u.open || !n.doubtful
		case n.doubtful:
			u.zeroes = u.zeroes.with(n.box)
		default:
			return s.notZero(u, n.use, "an earlier Do")
		}
	}
	return nil
}

func (s *separation) notZero(u *tempUser, use Use, writer string) error {
	err := fmt.Errorf("%w: %v is a Temp that this Do reads before it overwrites it, and that %s of the capture writes; "+
		"use MakeOn for an array that keeps its values, or Fill it first in each Do", errs.ErrCapture, use, writer)
	return SiteOf(use.task, s.graph.Nodes[u.first()].Site).Wrap(err)
}

func (s *separation) sourcesOf(u *tempUser) []*tempUser {
	var sources []*tempUser
	for _, node := range u.nodes {
		sources = append(sources, s.writersBefore(node)...)
	}
	return s.nearest(slices.DeleteFunc(sources, func(w *tempUser) bool { return w == u }))
}

// writersBefore returns the nearest writers on the paths to a node. The caller must not change the list.
func (s *separation) writersBefore(node int) []*tempUser {
	deps := s.graph.Nodes[node].Deps
	if len(deps) == 1 {
		return s.writersUpTo(deps[0])
	}
	var all []*tempUser
	for _, d := range deps {
		all = append(all, s.writersUpTo(d)...)
	}
	return s.nearest(all)
}

func (s *separation) writersUpTo(node int) []*tempUser {
	writers, known := s.writers[node]
	if !known && node > s.users[0].first() {
		writers = s.writersBefore(node)
		s.writers[node] = writers
	}
	return writers
}

// nearest leaves out repeats, and the writers that one of the latest few follows.
// Any that it misses only make a group larger.
func (s *separation) nearest(writers []*tempUser) []*tempUser {
	const few = 4
	slices.SortFunc(writers, func(a, b *tempUser) int { return b.first() - a.first() })
	var kept []*tempUser
	for _, w := range slices.Compact(writers) {
		follows := func(later *tempUser) bool { return s.paths.precedes(w.writes[len(w.writes)-1], later.writes[0]) }
		if !slices.ContainsFunc(kept[:min(len(kept), few)], follows) {
			kept = append(kept, w)
		}
	}
	return kept
}

func stateAfter(users []*tempUser) (state tempState) {
	if len(users) == 1 {
		return users[0].after
	}
	for _, u := range users {
		for _, l := range u.after.left {
			state.left = withLeftover(state.left, l)
		}
		for _, box := range u.after.written {
			state.written = state.written.withAtLeast(box)
		}
		state.shared = state.shared || u.after.shared
	}
	return state
}

// joinSources puts the user in one group with the earlier ones that could have written some elements last.
func (u *tempUser) joinSources(wanted cover) {
	for _, w := range u.sources {
		u.group.absorb(w.group)
		var older cover // what w does not hide
		for _, box := range wanted {
			for _, part := range w.overwritten.outside(box) {
				older = older.withAtLeast(part)
			}
		}
		w.joinForOthers(older)
	}
}

// joinForOthers is joinSources on behalf of a later user. To bound the work, the last
// call that it heeds asks for every element.
func (u *tempUser) joinForOthers(wanted cover) {
	const heeded = 4
	if len(wanted) == 0 || u.asked == heeded {
		return
	}
	u.asked++
	if u.asked == heeded {
		wanted = cover{u.buffer.Shape}
	}
	u.joinSources(wanted)
}

func (u *tempUse) needed() (all cover) {
	for _, n := range u.needs {
		all = all.withAtLeast(n.box)
	}
	return all
}
