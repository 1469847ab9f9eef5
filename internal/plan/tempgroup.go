package plan

// This file is the second half of captured.go: it gives groups of users that could run
// at the same time a buffer each. Two forked streams that each use t as scratch space
//
//	t = f(a) ── b = g(t)      become      t = f(a) ── b = g(t)
//	t = f(c) ── d = g(t)                  t′ = f(c) ── d = g(t′)

import (
	"cmp"
	"slices"
)

// A tempGroup is users that pass values to each other through a temporary.
type tempGroup struct {
	members []*tempUser
	hull    Box // of all that they use
}

// absorb makes two groups one.
func (g *tempGroup) absorb(other *tempGroup) {
	if g == other {
		return
	}
	if len(g.members) < len(other.members) {
		g, other = other, g
	}
	for _, u := range other.members {
		u.group = g
	}
	g.members = append(g.members, other.members...)
}

// A groupRole is what a group does with a temporary, which decides whether it keeps the
// temporary's own buffer. The work around the graph knows only that buffer, and may both fill
// it beforehand and read it afterwards.
type groupRole int

// The roles, from the one that needs the buffer most.
const (
	// Nodes added by hand, and readers that lack a writer, keep the buffer whoever else has
	// it. If they are not ordered, an edge is missing, and the search for races says so.
	neverMoves groupRole = iota
	// It only adds to the initial values with atomics, as forks may do together.
	addsToTotal
	// It reads the values that the graph starts with.
	readsInitialValues
	// It leaves values unread, which later work may want.
	leavesValues
	// It writes all that it reads, and reads all that it writes.
	usesAsScratch

	roleCount
)

func (g *tempGroup) role() groupRole {
	var byHand, hasWriter, isPlain, readsInitial bool
	for _, u := range g.members {
		byHand = byHand || u.byHand
		hasWriter = hasWriter || u.hasWriter
		isPlain = isPlain || u.hasReader || u.hasPlainWriter
		readsInitial = readsInitial || u.readsInitial
	}
	switch {
	case byHand || !hasWriter:
		return neverMoves
	case readsInitial && !isPlain:
		return addsToTotal
	case readsInitial:
		return readsInitialValues
	case len(g.members[len(g.members)-1].unread) > 0:
		return leavesValues
	}
	return usesAsScratch
}

// firstReaderOfInitial returns the first member that reads the values that the graph starts with, or nil.
func (g *tempGroup) firstReaderOfInitial() *tempUser {
	for _, u := range g.members {
		if u.readsInitial {
			return u
		}
	}
	return nil
}

// groupsByRole returns the groups that use any elements, the latest first. It sets their hulls.
func (s *separation) groupsByRole() (byRole [roleCount][]*tempGroup) {
	// Absorbing has left the members of a group in any order.
	for _, u := range s.users {
		u.group.members = nil
	}
	for _, u := range s.users {
		u.group.members = append(u.group.members, u)
	}
	for _, u := range slices.Backward(s.users) {
		g := u.group
		if g.members[0] != u {
			continue
		}
		var used []Box
		for _, member := range g.members {
			used = append(used, member.used...)
		}
		if len(used) > 0 {
			g.hull = BoxSet(used).Hull()
			role := g.role()
			byRole[role] = append(byRole[role], g)
		}
	}
	return byRole
}

// separate adds the zeroing that users need, and moves each group to a twin if it could
// run beside one that needs the buffer more. Among groups of one role, the latest keeps the buffer.
func (s *separation) separate() error {
	for _, u := range s.users {
		s.zeroFirst(u)
	}
	groups := s.groupsByRole()
	keepers := groups[addsToTotal] // the groups of earlier roles that keep the buffer
	for _, role := range []groupRole{readsInitialValues, leavesValues, usesAsScratch} {
		var kept []*tempGroup
		var peers groupSet // those of kept that the next group must be compared with
		for _, g := range groups[role] {
			other := cmp.Or(s.concurrentWith(g, keepers), s.concurrentInSet(g, &peers))
			if other == nil {
				kept = append(kept, g)
				peers.add(g)
				continue
			}
			// Only scratch space can move unnoticed from beside a group that counts on the initial values.
			if reader := other.firstReaderOfInitial(); reader != nil && role != usesAsScratch {
				return s.notZero(reader, reader.exposedReads[0].use, "a forked stream")
			}
			s.moveToTwin(g)
		}
		keepers = append(keepers, kept...)
	}
	return nil
}

// A groupSet is groups of which no two can use an element at the same time.
type groupSet struct {
	groups []*tempGroup
	hull   Box // of all that they use
}

// add takes a group that starts before those in the set, and precedes all that it overlaps. It stands for
// those that it covers, since a still earlier group that could run beside one of them could run beside it too.
func (set *groupSet) add(g *tempGroup) {
	if len(set.groups) == 0 {
		set.hull = g.hull
	} else if set.hull.Overlaps(g.hull) {
		set.groups = slices.DeleteFunc(set.groups, func(later *tempGroup) bool { return g.hull.Contains(later.hull) })
	}
	set.groups = append(set.groups, g)
	set.hull = set.hull.Hull(g.hull)
}

// concurrentInSet is concurrentWith for a set, whose hull often saves the search.
func (s *separation) concurrentInSet(g *tempGroup, set *groupSet) *tempGroup {
	if len(set.groups) == 0 || !set.hull.Overlaps(g.hull) {
		return nil
	}
	return s.concurrentWith(g, set.groups)
}

// concurrentWith returns one of some other groups that may use the same elements as g at the same time, or nil.
func (s *separation) concurrentWith(g *tempGroup, others []*tempGroup) *tempGroup {
	for _, other := range others {
		if g.hull.Overlaps(other.hull) && !s.allPrecede(g, other) && !s.allPrecede(other, g) {
			return other
		}
	}
	return nil
}

// allPrecede reports whether every member of one group ends before any of another starts.
func (s *separation) allPrecede(early, late *tempGroup) bool {
	for _, second := range late.members {
		for _, first := range early.members {
			if !s.paths.precedes(first.last(), second.first()) {
				return false
			}
		}
	}
	return true
}

// taskOf returns the task of a node, with the changes so far.
func (s *separation) taskOf(node int) Task {
	if t, ok := s.replaced[node]; ok {
		return t
	}
	return s.graph.Nodes[node].Task
}

// zeroFirst puts the fills that a user needs before the task of its first node.
func (s *separation) zeroFirst(u *tempUser) {
	if u.toZero.Len() == 0 {
		return
	}
	var seq Seq
	for _, part := range u.toZero.Views(u.buffer) {
		seq = append(seq, &Fill{Dst: part, Value: make([]byte, part.Elem), Implicit: true})
	}
	s.replaced[u.first()] = append(seq, s.taskOf(u.first()))
}

// moveToTwin gives a group a temporary of its own.
func (s *separation) moveToTwin(g *tempGroup) {
	b := g.members[0].buffer
	twin := map[*Buffer]*Buffer{b: b.Twin()}
	for _, u := range g.members {
		for _, node := range u.nodes {
			s.replaced[node] = withBuffers(s.taskOf(node), twin)
		}
	}
}
