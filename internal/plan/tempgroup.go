package plan

// This file is the second half of captured.go: it gives groups of users that
// could run at the same time a buffer each.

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

// A tenure is how strong a group's claim to the temporary's own buffer is. The work around
// the graph knows only that buffer, and may both fill it beforehand and read it afterwards.
type tenure int

const (
	// Nodes added by hand, and readers that lack a writer, keep the buffer whoever else has
	// it. If they are not ordered, an edge is missing, and the search for races says so.
	unmoving    tenure = iota
	addsToTotal        // as forks may do together, with atomics
	readsFirstValues
	leavesValues
	usesScratch
)

func (g *tempGroup) tenure() tenure {
	var byHand, hasWriter, isPlain, open bool
	for _, u := range g.members {
		byHand = byHand || u.byHand
		hasWriter = hasWriter || u.hasWriter
		isPlain = isPlain || u.hasReader || u.hasPlainWriter
		open = open || u.open
	}
	switch {
	case byHand || !hasWriter:
		return unmoving
	case open && !isPlain:
		return addsToTotal
	case open:
		return readsFirstValues
	case len(g.members[len(g.members)-1].unread) > 0:
		return leavesValues
	}
	return usesScratch
}

// groups returns the groups that use any elements, by tenure, the latest first.
func (s *separation) groups() (byTenure [usesScratch + 1][]*tempGroup) {
	for _, u := range s.users {
		u.group.members = nil
	}
	for _, u := range s.users {
		u.group.members = append(u.group.members, u) // so that they are in order
	}
	for _, u := range slices.Backward(s.users) {
		g := u.group
		if g.members[0] != u {
			continue
		}
		var used cover
		for _, member := range g.members {
			used = append(used, member.used...)
		}
		if len(used) == 0 {
			continue
		}
		g.hull = used[0]
		for _, box := range used {
			g.hull = g.hull.Hull(box)
		}
		byTenure[g.tenure()] = append(byTenure[g.tenure()], g)
	}
	return byTenure
}

// separate moves each group that has a rival with a stronger claim, and adds the zeroing that users need.
func (s *separation) separate() error {
	for _, u := range s.users {
		s.zeroFirst(u)
	}
	groups := s.groups()
	holders := groups[addsToTotal] // those of a stronger tenure
	for t := readsFirstValues; t <= usesScratch; t++ {
		var kept []*tempGroup
		var peers rivals
		for _, g := range groups[t] {
			rival := cmp.Or(s.rivalOf(g, holders), s.rivalAmong(g, &peers))
			switch {
			case rival == nil:
				kept = append(kept, g)
				s.addPeer(&peers, g)
			case t != usesScratch && rival.tenure() <= readsFirstValues:
				reader := rival.members[slices.IndexFunc(rival.members, func(u *tempUser) bool { return u.open })]
				return s.notZero(reader, reader.needs[0].use, "a forked stream")
			default:
				s.moveToTwin(g)
			}
		}
		holders = append(holders, kept...)
	}
	return nil
}

// rivals holds those groups that an earlier one must be compared with.
type rivals struct {
	groups []*tempGroup
	hull   Box
}

func (s *separation) rivalAmong(g *tempGroup, peers *rivals) *tempGroup {
	if len(peers.groups) == 0 || !peers.hull.Overlaps(g.hull) {
		return nil
	}
	return s.rivalOf(g, peers.groups)
}

// addPeer adds a group that has no rival. It stands for the later groups that it
// covers and precedes, since a rival of theirs that is earlier still is its rival too.
func (s *separation) addPeer(peers *rivals, g *tempGroup) {
	if len(peers.groups) == 0 {
		peers.hull = g.hull
	} else if peers.hull.Overlaps(g.hull) {
		peers.groups = slices.DeleteFunc(peers.groups, func(later *tempGroup) bool { return g.hull.Contains(later.hull) })
	}
	peers.groups, peers.hull = append(peers.groups, g), peers.hull.Hull(g.hull)
}

// rivalOf returns a group that may use the same elements as g at the same time, or nil.
func (s *separation) rivalOf(g *tempGroup, others []*tempGroup) *tempGroup {
	for _, other := range others {
		if g.hull.Overlaps(other.hull) && !s.allPrecede(g, other) && !s.allPrecede(other, g) {
			return other
		}
	}
	return nil
}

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

func (s *separation) taskOf(node int) Task {
	if t, ok := s.replaced[node]; ok {
		return t
	}
	return s.graph.Nodes[node].Task
}

func (s *separation) zeroFirst(u *tempUser) {
	if len(u.zeroes) == 0 {
		return
	}
	var seq Seq
	for _, box := range u.zeroes {
		part := u.buffer.Part(box)
		seq = append(seq, &Fill{Dst: part, Value: make([]byte, part.Elem), Implicit: true})
	}
	s.replaced[u.first()] = append(seq, s.taskOf(u.first()))
}

func (s *separation) moveToTwin(g *tempGroup) {
	b := g.members[0].buffer
	twin := b.Twin()
	for _, u := range g.members {
		for _, node := range u.nodes {
			s.replaced[node] = Rebind(s.taskOf(node), func(v *View) *View {
				if v == nil || v.Buffer != b {
					return v
				}
				return v.On(twin)
			})
		}
	}
}
