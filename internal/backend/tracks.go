package backend

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// TrackCount is the number of a queue's tracks. CUDA's driver spreads streams over eight hardware
// queues. It is a constant, not a threshold of the target, because it sets the length of arrays.
const TrackCount = 8

// Tracks lets the queue of a [Compiler] run tasks side by side, with no help from the host to order them.
//
// A track is a sequence of tasks that run in order; on CUDA it is a stream. The methods of [Queue]
// concern track 0 only. A mark is a small number, chosen by the caller, for a point on a track;
// on CUDA it is an event. To run a and b side by side, and then c:
//
//	IssueOn(0, a)
//	IssueOn(1, b)
//	Mark(1, m)
//	Follow(0, m)
//	IssueOn(0, c)
type Tracks interface {
	// IssueOn is Issue for any track. All tracks share one first fault.
	IssueOn(track int, t plan.Task, site errs.Site) error
	// LaunchOn is a compiled graph's Launch for any track. The graph has no loops. It may be
	// updated and launched again while it is busy, and its launches run in turn.
	LaunchOn(track int, compiled CompiledGraph) error
	// Mark moves a mark to the end of what has been issued on a track.
	Mark(track, mark int) error
	// Follow makes a track's later tasks wait for all that comes before the place where a mark is at this moment.
	Follow(track, mark int) error
	// Join makes the later tasks of track 0, and Wait, wait for what has been issued on all tracks.
	Join() error

	// Reached reports whether the tasks before a mark have ended, well or not.
	Reached(mark int) (bool, error)
	// NeedsWait reports whether Wait may have something to deliver, such as a fault or printed lines.
	NeedsWait() bool
}
