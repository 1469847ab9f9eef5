package backend

import (
	"time"

	"github.com/braid-gpu/braid/internal/plan"
)

// StampCapacity is how many stamps a queue can log between two calls of ClearStamps.
const StampCapacity = 1 << 17

// A Stamp is the word of a [plan.Stamp], and the time by the queue's Clock when it ran.
type Stamp struct {
	Word uint64
	Time time.Duration
}

// Stamps lets the queue of a [Compiler] log when it comes to each stamp, for tracing.
type Stamps interface {
	// StartStamps makes the log. The queue, its tracks and its compiled graphs can then run a [plan.Stamp].
	StartStamps() error
	// Prepare does the slow part of a first Issue of t, such as compiling. Issue reports any error.
	Prepare(t plan.Task)
	// ReadStamps appends the stamps that it has not yet returned, without waiting for any.
	ReadStamps(to []Stamp) []Stamp
	// ClearStamps empties the log of an idle queue, all of which has been read.
	ClearStamps() error
}
