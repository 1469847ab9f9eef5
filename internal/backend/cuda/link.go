package cuda

// This file keeps a compiled graph's copy of its queue's link up to date.
//
// A kernel learns whether its stream has failed from the state that follows its link.
// The kernels of a compiled graph have its own link in their arguments, and they keep that
// state themselves while they run. So it must be copied from the queue when other work
// could have changed it, and only then, as a copy takes as long as a short kernel.

import "github.com/braid-gpu/braid/internal/compile/schedule"

// A linkVersion says when a compiled graph's link was last up to date.
type linkVersion struct {
	queue        *queue // that it leads to
	faultChances int    // the queue's count of them
	faultsTaken  uint32 // how many faults the host had taken from the queue
}

// noteFaultChance takes whether some work that the queue's later work comes after can fault.
func (q *queue) noteFaultChance(mayFault bool) {
	if mayFault {
		q.mayFault = true
		q.faultChances++
	}
}

// mayHaveFailed is false if the work given to the queue is known to leave no fault.
func (q *queue) mayHaveFailed() bool { return q.mayFault || q.mailboxHasFault() }

// linkTo must come directly before each launch of the compiled graph.
func (cg *compiledGraph) linkTo(q *queue) error {
	hasMoved := cg.linked.queue != q
	faultWasCleared := cg.linked.faultsTaken != q.mailbox.Taken
	couldMissFault := cg.linked.faultChances != q.faultChances && q.mayHaveFailed()
	if hasMoved || faultWasCleared || couldMissFault {
		if err := cg.device.ctx.Copy(cg.link, q.link, schedule.LinkedBytes, q.stream); err != nil {
			return err
		}
	}
	q.noteFaultChance(cg.mayFault)
	cg.linked = linkVersion{queue: q, faultChances: q.faultChances, faultsTaken: q.mailbox.Taken}
	return nil
}
