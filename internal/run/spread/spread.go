// Package spread puts kernels on the tracks of one queue, so that those which no edge orders overlap.
//
// A track runs its tasks in order. To follow a task on another track takes a mark after that
// task and a wait for the mark, each of which costs about as much as a launch. So a task goes
// behind one that it follows if it can, and otherwise on a track that is idle or has rested longest.
// Each track remembers how much of the others it already follows, and a chain needs no mark at all.
// For the diamond a→b, a→c, b→d, c→d:
//
//	track 0:  a  mark  b          mark
//	track 1:     follow(a)  c     follow(b)  d
//
// Marks also tell the host which tasks have ended, without waiting for them.
//
// A [Spreader] belongs to one goroutine at a time, and has no lock.
package spread

import (
	"slices"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// marksPerTrack is how many marks are told apart. Beyond that, a later one stands for the oldest.
const marksPerTrack = 128

// A Place is where a task was issued. The zero Place is that of a task that has ended.
type Place struct {
	track  int
	number int // among the tasks of the track, from 1
}

// Track returns the number of the task's track. The tasks of one track end in the order issued.
func (p Place) Track() int { return p.track }

// A Predecessor is a task that another must follow.
type Predecessor struct {
	Place Place
	// OneFollower says that no other task is expected to follow it. If one does after
	// all, it waits for more than it must.
	OneFollower bool
}

// A Spreader issues tasks on the tracks of a queue. The zero Spreader needs only SetQueue.
type Spreader struct {
	queue  backend.Tracks
	tracks [backend.TrackCount]track
	clock  int // counts the tasks of all tracks
}

type track struct {
	issued int // the number of its latest task
	ended  int // the number of the latest task that is known to have ended
	usedAt int // the spreader's clock when the latest task was issued

	// follows holds, for each track, the number of the latest task that this one's next will come after.
	follows [backend.TrackCount]int

	marked  []int // the numbers of the tasks with a mark after them that may not have been reached
	retired int   // how many marks came before those
}

func (t *track) isIdle() bool { return t.issued == t.ended }

// hasMarkAfter reports whether there is a mark after a task, or after a later one.
func (t *track) hasMarkAfter(number int) bool {
	return len(t.marked) > 0 && t.marked[len(t.marked)-1] >= number
}

// SetQueue gives the spreader a queue. All tasks on an earlier queue must have ended.
func (s *Spreader) SetQueue(q backend.Tracks) { s.queue = q }

// NoteEarlierWork says that the queue has work on track 0 from before the spreader's first
// task, and returns a place that stands for all of it.
func (s *Spreader) NoteEarlierWork() Place {
	s.tracks[0].issued = 1
	return Place{track: 0, number: 1}
}

// Issue starts a Launch, Copy, Fill or Foreign after some others. A nil task only takes a place.
// The place is valid even with an error.
func (s *Spreader) Issue(task plan.Task, site errs.Site, after []Predecessor) (Place, error) {
	at, err := s.reserve(after)
	if err == nil && task != nil {
		err = s.queue.IssueOn(at.track, task, site)
	}
	return at, err
}

// Launch is Issue for a compiled graph without loops.
func (s *Spreader) Launch(compiled backend.CompiledGraph, after []Predecessor) (Place, error) {
	at, err := s.reserve(after)
	if err == nil {
		err = s.queue.LaunchOn(at.track, compiled)
	}
	return at, err
}

// reserve returns the place for the next task, on a track that it has made wait for the predecessors.
func (s *Spreader) reserve(after []Predecessor) (Place, error) {
	chosen, needsMark := s.choose(after)
	var err error
	if needsMark {
		err = s.mark(chosen)
	}
	// The latest come first, since following them often covers the earlier ones.
	for i := len(after) - 1; i >= 0 && err == nil; i-- {
		err = s.follow(chosen, after[i].Place)
	}
	s.clock++
	t := &s.tracks[chosen]
	t.issued++
	t.usedAt = s.clock
	return Place{track: chosen, number: t.issued}, err
}

// choose returns the track for the next task. It also reports whether the task that is last
// there needs a mark, so that others can follow that task without following the new one.
func (s *Spreader) choose(after []Predecessor) (best int, needsMark bool) {
	const none = -1

	// The best is to go right behind a predecessor that may still be running, and the latest of those.
	best = none
	for _, p := range after {
		t := &s.tracks[p.Place.track]
		isLastAndRunning := p.Place.number == t.issued && !t.isIdle()
		if isLastAndRunning && (best == none || t.usedAt > s.tracks[best].usedAt) {
			best = p.Place.track
			needsMark = !p.OneFollower
		}
	}
	if best != none {
		return best, needsMark
	}

	for i := range s.tracks {
		t := &s.tracks[i]
		if t.isIdle() {
			return i, false
		}
		if best == none || t.usedAt < s.tracks[best].usedAt {
			best = i
		}
	}
	return best, true
}

// markID returns the back end's number for the mark at an index of a track's marked.
func (s *Spreader) markID(track, index int) int {
	slot := (s.tracks[track].retired + index) % marksPerTrack
	return slot*backend.TrackCount + track
}

// mark makes sure that there is a mark after a track's last task, unless that has ended.
func (s *Spreader) mark(track int) error {
	t := &s.tracks[track]
	if t.isIdle() || t.hasMarkAfter(t.issued) {
		return nil
	}
	if len(t.marked) == marksPerTrack {
		t.retireMarks(1)
	}
	if err := s.queue.Mark(track, s.markID(track, len(t.marked))); err != nil {
		return err
	}
	t.marked = append(t.marked, t.issued)
	return nil
}

// retireMarks forgets so many of the oldest marks, whose numbers can then be used again.
func (t *track) retireMarks(count int) {
	t.marked = t.marked[count:]
	t.retired += count
}

// follow makes a track's later tasks wait for the task at a place, unless they do already.
func (s *Spreader) follow(track int, p Place) error {
	t := &s.tracks[track]
	if p.track == track || s.HasEnded(p) || p.number <= t.follows[p.track] {
		return nil
	}
	other := &s.tracks[p.track]
	if !other.hasMarkAfter(p.number) {
		if err := s.mark(p.track); err != nil {
			return err
		}
	}
	nearest, _ := slices.BinarySearch(other.marked, p.number)
	t.follows[p.track] = other.marked[nearest]
	return s.queue.Follow(track, s.markID(p.track, nearest))
}

// HasEnded reports whether the task at a place had ended by the latest Poll or NoteAllEnded.
func (s *Spreader) HasEnded(p Place) bool { return p.number <= s.tracks[p.track].ended }

// Poll finds out which tasks have ended, without waiting for any.
func (s *Spreader) Poll() error {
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
			t.retireMarks(reached)
		}
	}
	return nil
}

// countReached returns how many of a track's marks have been reached.
//
// Asking about a mark costs about half as much as a launch, and wide work has a mark
// after every task. But a track reaches its marks in order, so a binary search will do:
// if the fifth of nine has been reached, so have the four before it.
func (s *Spreader) countReached(track int) (int, error) {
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

// NoteAllEnded says that the caller has joined the queue's tracks and waited for it.
func (s *Spreader) NoteAllEnded() {
	for i := range s.tracks {
		t := &s.tracks[i]
		t.ended = t.issued
		t.marked = nil
		t.retired = 0
	}
}
