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
	byHand bool  // it is a node that was added by hand
	nodes  []int // that use the temporary, in order
	writes []int // those of them that write it

	sources []*tempUser // the nearest earlier writers, along every path
	after   tempState   // what it and the users before it have done
	group   *tempGroup

	readsInitial bool    // it reads the values that the graph starts with
	toZero       ViewSet // the elements that must be zeroed before it runs
	timesAsked   int     // counts the calls of joinSourcesForLater
}

// A tempState is what some users, and those before them, have done to a temporary.
type tempState struct {
	left    []leftover // the values that they have left unread
	written cover      // the elements that may no longer be zero
	// shared says that the program already passes values from one user to another, which
	// it could not do directly. It then has no direct meaning to keep to.
	shared bool
}

// SeparateTemps takes a graph, and for each node a number for the captured Do that
// it came from, or 0. It returns the tasks that must take the place of some nodes' own.
func SeparateTemps(g *Graph, dos []int) (replaced map[int]Task, err error) {
	var paths *ancestry
	replaced = separateScratch(g, dos)
	for _, users := range usersOfTemps(g, dos) {
		if !mayNeedSeparating(users) {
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

// mayNeedSeparating reports whether the users of a temporary share it only because they were captured
// into one graph. An array from MakeOn is meant to be shared, and so is a Temp among nodes added by hand.
func mayNeedSeparating(users []*tempUser) bool {
	isFromMakeOn := users[0].buffer.Capture != 0
	isCaptured := func(u *tempUser) bool { return !u.byHand }
	return len(users) >= 2 && !isFromMakeOn && slices.ContainsFunc(users, isCaptured)
}

// usersOfTemps returns, for each temporary, its users in the order of their first nodes.
func usersOfTemps(g *Graph, dos []int) (byTemp [][]*tempUser) {
	var (
		submissions = map[int]*TempUses{} // by Do, or for a node added by hand by its negated position
		users       = map[*tempUse]*tempUser{}
		position    = map[*Buffer]int{} // in byTemp
		node        int                 // the one that is being added
	)
	onAccess := func(use *tempUse, writes bool) {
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
			submissions[key] = &TempUses{onAccess: onAccess}
		}
		submissions[key].add(g.Nodes[node].Task, true)
	}
	for _, s := range submissions {
		s.finish()
	}
	return byTemp
}

func (u *tempUser) first() int { return u.nodes[0] }
func (u *tempUser) last() int  { return u.nodes[len(u.nodes)-1] }

// A separation is the work on one temporary.
type separation struct {
	graph    *Graph
	paths    *ancestry
	users    []*tempUser
	writers  map[int][]*tempUser // by node, the nearest writers at or before it
	replaced map[int]Task        // by node, the task that takes the place of its own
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
		if err := s.connectUser(u); err != nil {
			return err
		}
	}
	return nil
}

// connectUser decides whether a user reads the values of earlier ones, whose group it then joins, or zeros.
func (s *separation) connectUser(u *tempUser) error {
	if !u.startsAfresh() {
		u.sources = s.sourcesOf(u)
	}
	before := stateAfter(u.sources)
	takesValues := u.takesValues(before)
	readsOfZeros := u.exposedReads
	switch {
	case takesValues:
		readsOfZeros = nil
		u.readsInitial = len(u.sources) == 0
		u.joinSources(u.exposed())
	case u.onlyAddsTo(before.left):
		readsOfZeros = slices.DeleteFunc(slices.Clone(u.exposedReads), func(read exposedRead) bool { return read.addsOnly })
		u.joinSources(u.exposed())
	}
	if err := s.startFromZeros(u, readsOfZeros, before.written); err != nil {
		return err
	}

	u.after = tempState{
		left:    u.leftAfter(before.left),
		written: before.written,
		shared:  before.shared || u.byHand || takesValues && len(u.sources) > 0,
	}
	for _, box := range u.written {
		u.after.written = u.after.written.withAtLeast(box)
	}
	return nil
}

// takesValues reports whether a user is meant to read what is in the temporary, and not zeros of its own.
func (u *tempUser) takesValues(before tempState) bool {
	if u.byHand {
		return true
	}
	if len(u.exposedReads) == 0 {
		return false
	}
	_, _, expectsLeftover := u.findExpected(before.left)
	return before.shared || expectsLeftover || !u.hasWriter
}

// onlyAddsTo reports whether the user adds to values that were left, and looks at none of them.
func (u *tempUse) onlyAddsTo(earlier []leftover) (adds bool) {
	for _, read := range u.exposedReads {
		if !slices.ContainsFunc(earlier, func(l leftover) bool { return l.box.Overlaps(read.box) }) {
			continue
		}
		if !read.addsOnly {
			return false
		}
		adds = true
	}
	return adds
}

// startFromZeros takes reads that would find zeros if the user ran directly, and the elements that
// may not be zero before it. Where the two meet, a doubtful read gets its zeros, and any other is an error.
func (s *separation) startFromZeros(u *tempUser, reads []exposedRead, written cover) error {
	for _, read := range reads {
		switch {
		case !written.overlaps(read.box):
			u.readsInitial = u.readsInitial || !read.doubtful
		case read.doubtful && read.inexact: // the rest of the box may hold values for a later user
			u.toZero = u.toZero.With(read.use.View)
		case read.doubtful:
			u.toZero.Boxes = u.toZero.Boxes.With(read.box)
		default:
			return s.notZero(u, read.use, "an earlier Do")
		}
	}
	return nil
}

// notZero returns the error for a use that counts on zeros where some writer has been.
func (s *separation) notZero(u *tempUser, use Use, writer string) error {
	err := fmt.Errorf("%w: %v is a Temp that this Do reads before it overwrites it, and that %s of the capture writes; "+
		"use MakeOn for an array that keeps its values, or Fill it first in each Do", errs.ErrCapture, use, writer)
	return SiteOf(use.task, s.graph.Nodes[u.first()].Site).Wrap(err)
}

// sourcesOf returns the nearest other writers on the paths to any node of a user.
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

// writersUpTo is writersBefore, but a node that writes counts itself.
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

// stateAfter returns what some users, and those before them, have done between them.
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
		var older cover // the wanted elements that w does not surely overwrite
		for _, box := range wanted {
			for _, part := range w.overwritten.outside(box) {
				older = older.withAtLeast(part)
			}
		}
		w.joinSourcesForLater(older)
	}
}

// joinSourcesForLater is joinSources on behalf of a later user. To bound the work it answers
// only a few calls, and the last of those asks for every element.
func (u *tempUser) joinSourcesForLater(wanted cover) {
	const maxCalls = 4
	if len(wanted) == 0 || u.timesAsked == maxCalls {
		return
	}
	u.timesAsked++
	if u.timesAsked == maxCalls {
		wanted = cover{u.buffer.Shape}
	}
	u.joinSources(wanted)
}

// exposed returns the elements of all the exposed reads.
func (u *tempUse) exposed() (all cover) {
	for _, read := range u.exposedReads {
		all = all.withAtLeast(read.box)
	}
	return all
}
