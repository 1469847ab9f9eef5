package plan

// This file catches programs that expect a Temp to keep a value from one Do or launch to the next:
//
//	s.Do(braid.Fill(t, 5))                     // nothing reads the 5
//	s.Do(incrementOp(t), braid.Download(x, t)) // would start from 0
//
// The buffer remembers what the latest submissions left unread, and one that would read
// zeros in its place fails. Had the first Do read its 5, it would have been using t as
// scratch space, and the second could count on zeros.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
)

// leftovers is what submissions have left unread in one temporary. It is never changed.
type leftovers struct {
	list     []leftover
	byLaunch bool // the latest submission was the launch of an executable
}

var noLeftovers leftovers

// earlier returns what the submissions before this one have left in the temporary.
func (u *tempUse) earlier() *leftovers {
	if left := u.buffer.left.Load(); left != nil {
		return left
	}
	return &noLeftovers
}

// findExpected returns a value among those left by earlier work that the submission
// seems to count on, and the read that shows it.
func (u *tempUse) findExpected(earlier []leftover) (leftover, exposedRead, bool) {
	for _, l := range earlier {
		// If this submission leaves a value from the same line, it is that code run again.
		isRerun := slices.ContainsFunc(u.unread, func(own leftover) bool { return own.made == l.made })
		for _, read := range u.exposedReads {
			if read.box.Overlaps(l.box) && read.expects(l, isRerun) {
				return l, read, true
			}
		}
	}
	return leftover{}, exposedRead{}, false
}

// expects reports whether a read seems to count on a value that an earlier submission left in the same elements.
func (read exposedRead) expects(l leftover, isRerun bool) bool {
	switch {
	case read.doubtful:
		// It may never see the value, so the earlier submission must have had no other purpose than to leave it.
		return l.writeOnly && !isRerun
	case read.addsOnly:
		// A count that nobody wants is harmless, and a task that does want it has an exposed read of its own.
		return !isRerun && !writesElsewhere(read.use.task, read.use.View.Buffer)
	}
	// A loop leaves a value for a pass that never comes. When it runs again, it is meant to start from zeros.
	return !l.forNextPass || !isRerun
}

// leftAfter returns, in a new list, what is unread after the submission: its own
// leftovers, and the parts of earlier ones that it does not write.
func (u *tempUse) leftAfter(earlier []leftover) (list []leftover) {
	for _, l := range earlier {
		for _, part := range u.written.outside(l.box) {
			l.box = part
			list = withLeftover(list, l)
		}
	}
	for _, l := range u.unread {
		list = withLeftover(list, l)
	}
	return list
}

// check returns an error if the submission would read zeros where it expects a value.
func (u *tempUse) check(earlier []leftover) error {
	isOutsideItsGraph := u.buffer.Capture != 0 && !u.declared
	if isOutsideItsGraph && len(u.exposedReads) > 0 {
		return errs.Invalid("%v came from MakeOn during a capture, so it has values only within a launch of that graph; make it before BeginCapture", u.exposedReads[0].use)
	}
	l, read, found := u.findExpected(earlier)
	if !found || !u.hasWriter { // Lower refuses a reader without a writer
		return nil
	}
	return errs.Invalid("%v is a Temp, so it does not have the value that the op at %v left for it in an earlier Do or launch; "+
		"use MakeOn for an array that keeps its values, or Fill it first", read.use, l.made)
}

// Submit notes a Do that is not captured. It returns an error if the Do must not run.
func (s *TempUses) Submit() error {
	for _, u := range s.list {
		if err := u.check(u.earlier().list); err != nil {
			return err
		}
	}
	for _, u := range s.list {
		left := &noLeftovers
		if list := u.leftAfter(u.earlier().list); list != nil {
			left = &leftovers{list: list}
		}
		u.buffer.left.Store(left)
	}
	return nil
}

// A TempLaunch is TempUses for work that is launched many times.
type TempLaunch struct {
	uses []*tempUse
	left []leftovers // what each launch leaves, for each of uses
}

// ForLaunch prepares all that launches need, so that they allocate nothing.
func (s *TempUses) ForLaunch() TempLaunch {
	l := TempLaunch{uses: s.list, left: make([]leftovers, len(s.list))}
	for i, u := range s.list {
		l.left[i] = leftovers{list: u.unread, byLaunch: true}
	}
	return l
}

// Submit notes a launch. What one launch leaves means nothing to another, since each executable has its own temporaries.
func (l TempLaunch) Submit() error {
	for _, u := range l.uses {
		earlier := u.earlier()
		if earlier.byLaunch {
			earlier = &noLeftovers
		}
		if err := u.check(earlier.list); err != nil {
			return err
		}
	}
	for i, u := range l.uses {
		u.buffer.left.Store(&l.left[i])
	}
	return nil
}

// A TempRecording follows the calls of Do of a recorded flow, which run nothing yet.
// The zero value is ready to use.
type TempRecording struct{ left map[*Buffer][]leftover }

// Submit notes a Do, and returns an error if it must not be recorded. It also
// returns the temporaries that need zeroing first, as an earlier Do used them.
//
// A value that only the host has read counts as left for the next Do. A running total that is
// downloaded after each step therefore fails here, as it does in a capture.
func (r *TempRecording) Submit(s *TempUses) (reused []*Buffer, err error) {
	if r.left == nil {
		r.left = map[*Buffer][]leftover{}
	}
	for _, u := range s.list {
		if u.buffer.Recorded {
			continue
		}
		earlier, known := r.left[u.buffer]
		if !known {
			earlier = u.earlier().list
		}
		if !u.hasWriter && u.firstRead.View != nil {
			return nil, Unwritten(u.firstRead)
		}
		if err := u.check(earlier); err != nil {
			return nil, err
		}
		if known && !u.startsAfresh() {
			reused = append(reused, u.buffer)
		}
		r.left[u.buffer] = append(u.leftAfter(earlier), u.readByHost...)
	}
	return reused, nil
}
