package cuda

// This file keeps a program's copy of its queue's link up to date.
//
// A kernel learns whether its stream has failed from the state that follows its link.
// A program's kernels have the program's link in their arguments, and they keep that
// state themselves while they run. So it must be copied from the queue when other work
// could have changed it, and only then, as a copy takes as long as a short kernel.

import (
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/compile/ptx"
)

// A linkState says when a program's link was last up to date.
type linkState struct {
	queue  *queue // that it leads to
	risks  int    // the queue's count of them
	faults uint32 // how many the host had taken from the queue
}

// noteRisk records whether the queue's later work comes after a kernel that can fault.
func (q *queue) noteRisk(mayFault bool) {
	if mayFault {
		q.mayFault = true
		q.risks++
	}
}

// mayHaveFailed is false if the work given to the queue is known to leave no fault.
func (q *queue) mayHaveFailed() bool { return q.mayFault || atomic.LoadUint32(&q.mailbox.Faulted) != 0 }

// linkTo must come directly before each launch of the program.
func (p *program) linkTo(q *queue) error {
	was := p.linked
	isLinked := was.queue == q && was.faults == q.mailbox.Taken
	couldMissFault := was.risks != q.risks && q.mayHaveFailed()
	if !isLinked || couldMissFault {
		if err := p.device.ctx.Copy(p.link, q.link, ptx.LinkedBytes, q.stream); err != nil {
			return err
		}
	}
	q.noteRisk(p.mayFault)
	p.linked = linkState{queue: q, risks: q.risks, faults: q.mailbox.Taken}
	return nil
}
