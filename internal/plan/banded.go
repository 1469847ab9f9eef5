package plan

// This file holds the task that runs several others band by band. Package banding says what that is.

import (
	"errors"
	"fmt"
	"iter"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// A Banded runs one round: some passes of a loop, of which it is the whole body, or else one chain of tasks.
// It does what its steps would do one after another. None of them can fault.
//
// The rows of all steps lie on a ring. A piece is consecutive rows of that ring, and each step of a round
// can run for all of a piece but its [Lag] without anything from outside the piece.
type Banded struct {
	// Phases holds the steps of a pass, for each arrangement of the buffers. A chain has one.
	Phases [][]BandStep
	// Lags holds, for a round that starts in each phase, the lag of each step of [Banded.Round].
	Lags [][]Lag
	// Passes is the most in one round.
	Passes int

	// Rows is the size of the ring, and BandRows how many a step runs before the next step has its turn.
	Rows, BandRows int
	// Pieces is how many the ring is cut into, beside the pilot of a loop that has a condition.
	Pieces int

	// Count is how many passes all rounds have together, unless Cond is set.
	Count int
	// Cond is nil, or the loop's condition. One step of each phase reduces into it with a kernel.Any.
	Cond *View
	// Progress holds a [BandProgress], which starts zeroed. It is nil for a chain.
	Progress *View
}

// A BandStep is a Launch that has no parts, a Copy or a Fill.
type BandStep struct {
	Task Task
	Site errs.Site
	// The step has Rows rows, each of RowSize consecutive indices or elements. The first is row First of the ring.
	First, Rows, RowSize int
}

// A Lag is how many rows at the start and at the end of a piece a step must leave for later.
type Lag struct{ Start, End int }

// BandProgress is what one round of a loop leaves for the next.
type BandProgress struct {
	Phase  int64 // that of the next pass; it comes first, so that a view of it has no offset
	Passes int64 // how many have ended
	// PilotRow is the first row of a band in which the latest pass added true to the condition.
	PilotRow int64
}

// BandProgressBytes is the size of a [BandProgress].
const BandProgressBytes = int(unsafe.Sizeof(BandProgress{}))

func (*Banded) isTask() {}

// Round yields the steps of the longest round that starts in a phase, in order, each with its pass from 0.
func (b *Banded) Round(phase int) iter.Seq2[int, *BandStep] {
	return func(yield func(int, *BandStep) bool) {
		for pass := range b.Passes {
			steps := b.Phases[(phase+pass)%len(b.Phases)]
			for i := range steps {
				if !yield(pass, &steps[i]) {
					return
				}
			}
		}
	}
}

// Gap returns the greatest lags of any step. No piece may have fewer rows than their sum.
func (b *Banded) Gap() (gap Lag) {
	for _, lags := range b.Lags {
		for _, lag := range lags {
			gap.Start = max(gap.Start, lag.Start)
			gap.End = max(gap.End, lag.End)
		}
	}
	return gap
}

// PilotRows returns the size of the piece that runs first, to find out how many passes
// are certain. Even its last step has a whole band. Without a condition there is none.
func (b *Banded) PilotRows() int {
	if b.Cond == nil {
		return 0
	}
	gap := b.Gap()
	return gap.Start + b.BandRows + gap.End
}

// CondParam returns the parameter through which a task reduces into the loop's condition, if it does.
func (b *Banded) CondParam(t Task) (param int, found bool) {
	OwnUses(t, func(u Use) {
		if b.Cond != nil && u.Reduces && u.View.SameElement(b.Cond) {
			param, found = u.param, true
		}
	})
	return param, found
}

// tasks yields that of each step of each phase.
func (b *Banded) tasks() iter.Seq[Task] {
	return func(yield func(Task) bool) {
		for _, steps := range b.Phases {
			for _, s := range steps {
				if !yield(s.Task) {
					return
				}
			}
		}
	}
}

// firstUser returns the first task that uses a buffer, or nil.
func (b *Banded) firstUser(buffer *Buffer) Task {
	for t := range b.tasks() {
		if UsesAny(t, func(used *Buffer) bool { return used == buffer }) {
			return t
		}
	}
	return nil
}

// uses tells of the views that the task accesses apart from its steps.
func (b *Banded) uses(use func(*View, ir.Access)) { use(b.Progress, ir.Reads|ir.Writes) }

func (b *Banded) verify() error {
	if len(b.Phases) == 0 || len(b.Lags) != len(b.Phases) || b.Passes < 1 || b.BandRows < 1 || b.Pieces < 1 {
		return errors.New("it has no phase, pass, band or piece")
	}
	if gap := b.Gap(); (b.Rows-b.PilotRows())/b.Pieces < max(gap.Start+gap.End, 1) {
		return errors.New("its pieces are narrower than the gaps between them")
	}
	for phase, steps := range b.Phases {
		inRound := 0
		for range b.Round(phase) {
			inRound++
		}
		if inRound != len(b.Lags[phase]) {
			return errors.New("it does not have a lag for each step")
		}
		for i, s := range steps {
			if err := s.verify(b.Rows); err != nil {
				return fmt.Errorf("step %d: %w", i, err)
			}
		}
	}
	return verifyViews(b)
}

func (s BandStep) verify(ringRows int) error {
	size := 0
	switch t := s.Task.(type) {
	case *Launch:
		size = t.Range.Size()
	case *Copy:
		size = t.Dst.Len()
	case *Fill:
		size = t.Dst.Len()
	}
	if size == 0 || s.Rows*s.RowSize != size {
		return errors.New("its rows are not the indices of a launch, or the elements of a copy or fill")
	}
	if s.First < 0 || s.First >= ringRows || s.Rows > ringRows {
		return errors.New("its rows do not fit on the ring")
	}
	return verifyNode(Node{Task: s.Task}, 0)
}
