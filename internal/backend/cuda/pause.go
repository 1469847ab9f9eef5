package cuda

// This file suspends the loops that run on a GPU.
//
// Some driver calls wait until the whole GPU is idle, and hold up every other
// call meanwhile: loading or unloading a module, making a stream, destroying a graph
// that has conditional nodes, and giving up page-locked or plain memory. Beside a long
// loop they would stall the process, so loops are suspended while they are made:
//
//  1. The caller sets Pause in the mailbox of every queue that is running a loop.
//  2. Each loop sees that between two passes, sets Suspended, and ends its graph's launch.
//  3. The queue's goroutine sees the launch end and leaves the pauser. It blocks as it enters again.
//  4. When all have left, the caller makes its call. The queues then launch their graphs again.

import (
	"sync"
	"sync/atomic"
)

// A pauser is shared by all the devices that are open on one GPU.
type pauser struct {
	running sync.RWMutex // read-locked by each launch of a graph with loops, and locked during a pause

	mu      sync.Mutex
	waiting uint32          // how many calls want loops suspended
	looping map[*queue]bool // the queues that have entered
}

// pause makes a call while no loop is running.
func (p *pauser) pause(call func() error) error {
	p.update(func() { p.waiting++ })
	p.running.Lock()
	defer p.running.Unlock()
	defer p.update(func() { p.waiting-- })
	return call()
}

// enter must come before a queue launches a graph with loops. It waits for any pause to end.
func (p *pauser) enter(q *queue) {
	p.running.RLock()
	p.update(func() { p.looping[q] = true })
}

// leave follows the end of that launch.
func (p *pauser) leave(q *queue) {
	p.update(func() { delete(p.looping, q) })
	p.running.RUnlock()
}

// update makes a change under the lock, and then tells every loop whether to suspend itself.
func (p *pauser) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	for q := range p.looping {
		atomic.StoreUint32(&q.mailbox.Pause, p.waiting)
	}
}
