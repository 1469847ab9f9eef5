package plan

// This file gives memory to a plan's temporaries. One takes over the memory of
// another if the graph's edges already put all its uses after the other's, so
// sharing never costs any overlap.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Slot is memory that temporaries have in turn.
type Slot struct {
	Bytes int
	Temps []*Buffer
}

// maxCandidates bounds the slots that are tried for each temporary.
const maxCandidates = 16

// A life is the nodes of the outermost graph that use a temporary.
type life struct {
	temp   *Buffer
	users  []int
	firsts []int // the users that do not directly follow another
	lasts  []int // the users that no other directly follows
	slot   int

	dirty bool  // whether its memory may not be zero when it starts
	after []int // the nodes that zeroing it must follow
}

// Layout returns the memory that the plan's temporaries need, and its graph with
// nodes that zero those that are not simply overwritten. If the memory will be
// fresh, a slot's first temporary needs no such node.
func (p *Plan) Layout(fresh bool) (*Graph, []Slot) {
	if len(p.Temps) == 0 {
		return p.Graph, nil
	}
	var (
		lives  = p.Graph.lives(p.Temps)
		slots  []Slot
		ended  []*life // whose memory nothing has taken over, in the order of their last use
		ending = map[int][]*life{}
		now    int
	)
	for _, l := range lives {
		for ; now < l.users[0]; now++ {
			ended = append(ended, ending[now]...)
		}
		best := -1
		for i := max(0, len(ended)-maxCandidates); i < len(ended); i++ {
			better := best < 0 || misfit(slots[ended[i].slot], l) < misfit(slots[ended[best].slot], l)
			if better && p.Graph.AllPrecede(ended[i].lasts, l.firsts) {
				best = i
			}
		}
		if best < 0 {
			l.slot, l.dirty, slots = len(slots), !fresh, append(slots, Slot{})
		} else {
			l.slot, l.dirty, l.after = ended[best].slot, true, ended[best].lasts
			ended = slices.Delete(ended, best, best+1)
		}
		s, last := &slots[l.slot], l.users[len(l.users)-1]
		s.Bytes, s.Temps, ending[last] = max(s.Bytes, l.temp.Bytes), append(s.Temps, l.temp), append(ending[last], l)
	}
	return p.Graph.zeroing(lives), slots
}

// Renewing returns g with nodes that zero some temporaries, so that each run of it
// within a larger graph is like a launch. A temporary is zeroed as late as can
// be without holding up any of its users, which lets it take over memory.
func (g *Graph) Renewing(temps []*Buffer) *Graph {
	lives := g.lives(temps)
	for _, l := range lives {
		l.dirty = true
		for _, d := range g.Nodes[l.users[0]].Deps {
			if g.AllPrecede([]int{d}, l.firsts[1:]) {
				l.after = append(l.after, d)
			}
		}
	}
	return g.zeroing(lives)
}

func misfit(s Slot, l *life) int { return max(s.Bytes-l.temp.Bytes, l.temp.Bytes-s.Bytes) }

// lives returns those of the temporaries that some node uses, in the order of their first use.
func (g *Graph) lives(temps []*Buffer) (lives []*life) {
	byTemp := make(map[*Buffer]*life, len(temps))
	for _, b := range temps {
		byTemp[b] = &life{temp: b}
	}
	for i, n := range g.Nodes {
		Uses(n.Task, func(u Use) {
			switch l := byTemp[u.View.Buffer]; {
			case l == nil:
			case len(l.users) == 0:
				l.users, lives = []int{i}, append(lives, l)
			case l.users[len(l.users)-1] != i:
				l.users = append(l.users, i)
			}
		})
	}
	for _, l := range lives {
		followed := make([]bool, len(l.users))
		for _, user := range l.users {
			first := true
			for _, d := range g.Nodes[user].Deps {
				if at, uses := slices.BinarySearch(l.users, d); uses {
					followed[at], first = true, false
				}
			}
			if first {
				l.firsts = append(l.firsts, user)
			}
		}
		for at, user := range l.users {
			if !followed[at] {
				l.lasts = append(l.lasts, user)
			}
		}
	}
	return lives
}

// zeroing returns g with a Fill at the start of each life that needs one.
func (g *Graph) zeroing(lives []*life) *Graph {
	out := new(Graph)
	position, zeroed := make([]int, len(g.Nodes)), map[int][]int{}
	moved := func(nodes []int) (positions []int) {
		for _, n := range nodes {
			positions = append(positions, position[n])
		}
		return positions
	}
	for i, n := range g.Nodes {
		for ; len(lives) > 0 && lives[0].users[0] == i; lives = lives[1:] {
			l := lives[0]
			if !l.dirty || l.temp.NeedsNoZeros || len(l.firsts) == 1 && replaces(n.Task, l.temp) {
				continue
			}
			fill := out.append(Zero(l.temp), moved(l.after), l.temp.Made)
			for _, first := range l.firsts {
				zeroed[first] = append(zeroed[first], fill...)
			}
		}
		position[i] = out.append(n.Task, append(moved(n.Deps), zeroed[i]...), n.Site)[0]
	}
	return out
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

// Touch returns a task that fills none of a buffer's elements.
func Touch(b *Buffer) *Fill { return &Fill{Dst: &View{Buffer: b, Elem: 1, Rank: 1}} }
