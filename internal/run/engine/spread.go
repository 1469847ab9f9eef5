package engine

// This file spreads kernels over the tracks of one queue. A task goes behind one
// that it follows if it can, and otherwise on a track that is idle or has rested
// longest. Marks and waits cost about as much as a launch, so each track
// remembers how much of the others it already follows, and a chain has none.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// marksPerTrack is how many marks are told apart. Beyond that, a later one stands for the oldest.
const marksPerTrack = 128

// A place is that of a task among those of its track, from 1.
type place struct{ track, number int }

// A predecessor is a task that another must follow.
type predecessor struct {
	place
	sole bool // no other task is expected to follow it
}

type spreader struct {
	queue  backend.Tracks
	tracks [backend.TrackCount]track
	clock  int
}

type track struct {
	issued, ended int
	usedAt        int
	follows       [backend.TrackCount]int // the latest task of each track that its next will come after
	marked        []int                   // the tasks with a mark after them, which may not have been reached
	retired       int                     // how many marks came before those
}

func (s *spreader) markID(track, i int) int {
	return (s.tracks[track].retired+i)%marksPerTrack*backend.TrackCount + track
}

// mark makes sure that there is a mark after a track's last task, unless that has ended.
func (s *spreader) mark(track int) error {
	t := &s.tracks[track]
	if t.issued == t.ended || len(t.marked) > 0 && t.marked[len(t.marked)-1] == t.issued {
		return nil
	}
	if len(t.marked) == marksPerTrack {
		t.marked, t.retired = t.marked[1:], t.retired+1
	}
	err := s.queue.Mark(track, s.markID(track, len(t.marked)))
	if err == nil {
		t.marked = append(t.marked, t.issued)
	}
	return err
}

// choose returns a track, and whether the task there can do without a mark.
func (s *spreader) choose(after []predecessor) (best int, unmarked bool) {
	best = -1
	for _, p := range after {
		if t := &s.tracks[p.track]; p.number == t.issued && p.number > t.ended && (best < 0 || t.usedAt > s.tracks[best].usedAt) {
			best, unmarked = p.track, p.sole
		}
	}
	if best >= 0 {
		return best, unmarked
	}
	for i := range s.tracks {
		if t := &s.tracks[i]; t.issued == t.ended {
			return i, true
		} else if best < 0 || t.usedAt < s.tracks[best].usedAt {
			best = i
		}
	}
	return best, false
}

// issue starts a Launch, Copy, Fill or empty task after others.
func (s *spreader) issue(task plan.Task, site errs.Site, after []predecessor) (place, error) {
	at, err := s.reserve(after)
	if err == nil && task != nil {
		err = s.queue.IssueOn(at.track, task, site)
	}
	return at, err
}

// reserve returns the place for what the caller issues next, which will follow others.
func (s *spreader) reserve(after []predecessor) (_ place, err error) {
	track, unmarked := s.choose(after)
	if !unmarked {
		err = s.mark(track)
	}
	for i := len(after) - 1; i >= 0 && err == nil; i-- {
		err = s.follow(track, after[i].place)
	}
	t := &s.tracks[track]
	s.clock++
	t.issued, t.usedAt = t.issued+1, s.clock
	return place{track, t.issued}, err
}

func (s *spreader) follow(track int, p place) error {
	t, other := &s.tracks[track], &s.tracks[p.track]
	if p.track == track || p.number <= max(other.ended, t.follows[p.track]) {
		return nil
	}
	if n := len(other.marked); n == 0 || other.marked[n-1] < p.number {
		if err := s.mark(p.track); err != nil {
			return err
		}
	}
	i, _ := slices.BinarySearch(other.marked, p.number)
	t.follows[p.track] = other.marked[i]
	return s.queue.Follow(track, s.markID(p.track, i))
}

// poll finds out which tasks have ended.
func (s *spreader) poll() error {
	for track := range s.tracks {
		if err := s.mark(track); err != nil {
			return err
		}
		reached, err := s.countReached(track)
		if err != nil {
			return err
		}
		if reached > 0 {
			t := &s.tracks[track]
			t.ended = t.marked[reached-1]
			t.marked = t.marked[reached:]
			t.retired += reached
		}
	}
	return nil
}

// countReached returns how many of a track's marks have been reached.
//
// Asking about a mark costs about half as much as a launch, and wide work has a mark
// after every task. But a track reaches its marks in order, so a binary search will do:
// if the fifth of nine has been reached, so have the four before it.
func (s *spreader) countReached(track int) (int, error) {
	low, high := 0, len(s.tracks[track].marked)
	for low < high {
		middle := (low + high) / 2
		reached, err := s.queue.Reached(s.markID(track, middle))
		if err != nil {
			return 0, err
		}
		if reached {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, nil
}

// drained notes that every task has ended.
func (s *spreader) drained() {
	for i := range s.tracks {
		t := &s.tracks[i]
		t.ended, t.marked, t.retired = t.issued, nil, 0
	}
}

// issueGraph starts a graph of kernels, after the lane's earlier work and before its later work.
func (l *lane) issueGraph(g *plan.Graph, site errs.Site) {
	followers, chain := make([]int, len(g.Nodes)), true
	for i, n := range g.Nodes {
		chain = chain && (i == 0 || slices.Contains(n.Deps, i-1))
		for _, d := range n.Deps {
			followers[d]++
		}
	}
	if chain {
		for i := 0; i < len(g.Nodes) && l.gate.Err() == nil; i++ {
			l.perform(&step{task: g.Nodes[i].Task, site: g.Nodes[i].Site})
		}
		return
	}
	if !l.borrow(site) {
		return
	}
	var (
		s      = spreader{queue: l.queue.(backend.Tracks)}
		places = make([]place, len(g.Nodes))
		after  []predecessor
		err    error
	)
	if l.busy {
		s.tracks[0].issued = 1
	}
	earlier := predecessor{place: place{0, s.tracks[0].issued}}
	for i := 0; i < len(g.Nodes) && err == nil && l.gate.Err() == nil; i++ {
		n := g.Nodes[i]
		if after = after[:0]; len(n.Deps) == 0 {
			after = append(after, earlier)
		}
		for _, d := range n.Deps {
			after = append(after, predecessor{places[d], followers[d] == 1})
		}
		places[i], err = s.issue(n.Task, n.Site, after)
		err = n.Site.Wrap(err)
	}
	l.busy = true
	l.check(site, s.queue.Join())
	l.check(site, err)
}
