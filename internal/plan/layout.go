package plan

// This file gives memory to a plan's temporaries, and zeroes them.
//
// One takes over the memory of another if the graph's edges already put all its uses after
// the other's, so sharing never keeps work from running side by side. In
//
//	t = f(a) ── b = g(t) ── u += h(b) ── c = g(u)
//
// t and u share a slot. t is overwritten by its first use, but u is not, so a Fill of u
// goes between the last use of t and the first of u.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Slot is memory that temporaries have in turn.
type Slot struct {
	Bytes int
	Temps []*Buffer
}

// A lifetime is the nodes of the outermost graph that use a temporary.
type lifetime struct {
	temp   *Buffer
	users  []int // in ascending order
	firsts []int // the users that do not directly follow another
	lasts  []int // the users that no other directly follows
	slot   int

	mayStartDirty bool  // its memory may not be zero when it starts
	zeroAfter     []int // the nodes that zeroing it must follow
}

func (l *lifetime) start() int { return l.users[0] }
func (l *lifetime) end() int   { return l.users[len(l.users)-1] }

// Layout returns the memory that the plan's temporaries need, and its graph with
// nodes that zero those that are not simply overwritten. If the memory will be
// fresh, a slot's first temporary needs no such node.
func (p *Plan) Layout(fresh bool) (*Graph, []Slot) {
	if len(p.Temps) == 0 {
		return p.Graph, nil
	}
	var (
		lifetimes = p.Graph.lifetimes(p.Temps)
		slots     []Slot
		endingAt  = map[int][]*lifetime{} // by node
		ended     []*lifetime             // whose slots nothing has taken over, in the order of their ends
		node      int                     // all that end before it are in ended
	)
	for _, l := range lifetimes {
		for ; node < l.start(); node++ {
			ended = append(ended, endingAt[node]...)
		}
		if i := p.Graph.bestPredecessor(l, ended, slots); i != none {
			l.slot = ended[i].slot
			l.mayStartDirty = true
			l.zeroAfter = ended[i].lasts
			ended = slices.Delete(ended, i, i+1)
		} else {
			l.slot = len(slots)
			l.mayStartDirty = !fresh
			slots = append(slots, Slot{})
		}
		slot := &slots[l.slot]
		slot.Bytes = max(slot.Bytes, l.temp.Bytes)
		slot.Temps = append(slot.Temps, l.temp)
		endingAt[l.end()] = append(endingAt[l.end()], l)
	}
	return p.Graph.withZeroing(lifetimes), slots
}

// bestPredecessor returns the position of the ended lifetime whose slot l should take over, or none.
// It tries only the latest few, and of those that precede l picks the one whose slot is nearest in size.
func (g *Graph) bestPredecessor(l *lifetime, ended []*lifetime, slots []Slot) int {
	const maxTried = 16
	misfit := func(i int) int {
		difference := slots[ended[i].slot].Bytes - l.temp.Bytes
		return max(difference, -difference)
	}
	best := none
	for i := max(0, len(ended)-maxTried); i < len(ended); i++ {
		fitsBetter := best == none || misfit(i) < misfit(best)
		if fitsBetter && g.AllPrecede(ended[i].lasts, l.firsts) {
			best = i
		}
	}
	return best
}

// Renewing returns g with nodes that zero some temporaries, so that each run of it
// within a larger graph is like a launch. A temporary is zeroed as late as can
// be without holding up any of its users, which lets it take over memory.
func (g *Graph) Renewing(temps []*Buffer) *Graph {
	lifetimes := g.lifetimes(temps)
	for _, l := range lifetimes {
		l.mayStartDirty = true
		for _, d := range g.Nodes[l.start()].Deps {
			if g.AllPrecede([]int{d}, l.firsts[1:]) {
				l.zeroAfter = append(l.zeroAfter, d)
			}
		}
	}
	return g.withZeroing(lifetimes)
}

// lifetimes returns those of the temporaries that some node uses, in the order of their starts.
func (g *Graph) lifetimes(temps []*Buffer) (used []*lifetime) {
	byTemp := make(map[*Buffer]*lifetime, len(temps))
	for _, b := range temps {
		byTemp[b] = &lifetime{temp: b}
	}
	for i, n := range g.Nodes {
		Uses(n.Task, func(u Use) {
			l := byTemp[u.View.Buffer]
			if l == nil {
				return
			}
			if len(l.users) == 0 {
				used = append(used, l)
			}
			l.users = appendOnce(l.users, i)
		})
	}
	for _, l := range used {
		l.findFirstsAndLasts(g)
	}
	return used
}

// appendOnce appends a node to a list unless it is already the last.
func appendOnce(nodes []int, node int) []int {
	if len(nodes) > 0 && nodes[len(nodes)-1] == node {
		return nodes
	}
	return append(nodes, node)
}

func (l *lifetime) findFirstsAndLasts(g *Graph) {
	followed := make([]bool, len(l.users))
	for _, user := range l.users {
		followsAUser := false
		for _, d := range g.Nodes[user].Deps {
			if i, isUser := slices.BinarySearch(l.users, d); isUser {
				followed[i] = true
				followsAUser = true
			}
		}
		if !followsAUser {
			l.firsts = append(l.firsts, user)
		}
	}
	for i, user := range l.users {
		if !followed[i] {
			l.lasts = append(l.lasts, user)
		}
	}
}

// withZeroing returns g with a Fill at the start of each lifetime that needs one. The lifetimes are in the order of their starts.
func (g *Graph) withZeroing(lifetimes []*lifetime) *Graph {
	out := new(Graph)
	positions := make([]int, len(g.Nodes)) // in out
	fillsBefore := map[int][]int{}         // the new nodes of out that each node of g must follow
	moved := func(nodes []int) (inOut []int) {
		for _, n := range nodes {
			inOut = append(inOut, positions[n])
		}
		return inOut
	}
	for i, n := range g.Nodes {
		for len(lifetimes) > 0 && lifetimes[0].start() == i {
			l := lifetimes[0]
			lifetimes = lifetimes[1:]
			if !l.needsZeroing(g) {
				continue
			}
			fill := out.addNode(Zero(l.temp), moved(l.zeroAfter), l.temp.Made)
			for _, first := range l.firsts {
				fillsBefore[first] = append(fillsBefore[first], fill)
			}
		}
		positions[i] = out.addNode(n.Task, append(moved(n.Deps), fillsBefore[i]...), n.Site)
	}
	return out
}

// needsZeroing reports whether a user could otherwise see what the memory held before.
func (l *lifetime) needsZeroing(g *Graph) bool {
	if !l.mayStartDirty || l.temp.NeedsNoZeros || l.temp.IsScratch {
		return false
	}
	startsByOverwriting := len(l.firsts) == 1 && overwritesBuffer(g.Nodes[l.start()].Task, l.temp)
	return !startsByOverwriting
}

// overwritesBuffer reports whether t itself overwrites all of a buffer and reads none of it.
func overwritesBuffer(t Task, b *Buffer) bool {
	if banded, isBanded := t.(*Banded); isBanded { // it does what its steps would do in order
		t = banded.firstUser(b)
	}
	var overwritesAll, reads bool
	OwnUses(t, func(u Use) {
		if u.View.Buffer != b {
			return
		}
		isWhole := u.View.Len()*u.View.Elem == b.Bytes
		overwritesAll = overwritesAll || isWhole && u.Overwrites()
		reads = reads || u.Reads() && !u.WritesAll
	})
	return overwritesAll && !reads
}

// Zero returns the task that zeroes a whole buffer.
func Zero(b *Buffer) *Fill {
	bytes := &View{Buffer: b, Elem: 1, Rank: 1, Extents: [ir.MaxRank]int{b.Bytes}, Strides: [ir.MaxRank]int{1}}
	return &Fill{Dst: bytes, Value: []byte{0}, Implicit: true}
}

// Declare returns a task that does nothing, but says that a buffer from MakeOn belongs to the graph that holds the task.
func Declare(b *Buffer) *Fill {
	declaration := Touch(b)
	declaration.Implicit = true
	return declaration
}

// Touch returns a task that fills none of a buffer's elements. It counts as a use, so the buffer has memory when it runs.
func Touch(b *Buffer) *Fill { return &Fill{Dst: &View{Buffer: b, Elem: 1, Rank: 1}} }
