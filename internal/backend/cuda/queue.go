package cuda

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A queue is a CUDA stream and the memory through which its kernels report.
type queue struct {
	encoder
	tracks
	priority int
	owned    *account // shared with its tracks

	stream  driver.Stream
	wakeup  driver.Event
	mailbox *ptx.Mailbox
	claim   uint64

	workspace      plan.Memory // for reductions
	workspaceBytes int
	looping        *program         // that is running, if it has loops
	broken         error            // for Wait to return
	printing       bool             // the log may have lines
	printers       map[*module]bool // held until their lines are read; shared with its tracks
	mayFault       bool             // a kernel that can fault has been started since the stream was last waited for
	risks          int              // how many times mayFault has been set
	stamps         stampLog

	gateMu  sync.Mutex
	gate    *backend.Gate
	unwatch func() bool
}

// status is a queue's page-locked memory.
type status struct {
	mailbox ptx.Mailbox
	link    ptx.Link // the source of the copies in device memory
}

const linkBytes = int(unsafe.Sizeof(ptx.Link{}))

// NewQueue implements [backend.Device].
func (d *Device) NewQueue(priority int) (backend.Queue, error) {
	q := &queue{encoder: encoder{device: d}, priority: priority, owned: &account{ledger: &d.owned}, printers: map[*module]bool{}}
	if err := q.open(); err != nil {
		q.Close()
		return nil, err
	}
	return q, nil
}

func (q *queue) open() error {
	d := q.device
	host, err := d.allocHost(q.owned, int(unsafe.Sizeof(status{})))
	if err != nil {
		return err
	}
	if q.link, err = d.allocFor(q.owned, linkBytes+claimsBytes); err != nil {
		return err
	}
	s := (*status)(unsafe.Pointer(&host[0]))
	q.mailbox, q.claim = &s.mailbox, q.link+uint64(linkBytes)
	s.link = ptx.Link{Claim: q.claim, Mailbox: driver.Address(host)}
	q.owned.add(func() error {
		q.watch(nil)
		q.dropPrinters()
		return nil
	})
	if err := q.openStream(true); err != nil {
		return err
	}
	return errors.Join(d.ctx.Copy(q.link, driver.Address(host[unsafe.Offsetof(s.link):]), linkBytes, q.stream), d.ctx.Sync(q.stream))
}

// openStream gives a queue or one of its tracks a stream, and an event to wait for it with.
func (q *queue) openStream(sleeps bool) (err error) {
	d := q.device
	if q.wakeup, err = d.newEvent(q.owned, sleeps); err != nil {
		return err
	}
	return d.card.pausedWithRoom(func() (err error) {
		if q.stream, err = d.ctx.NewStream(d.leastPriority - q.priority); err != nil {
			return err
		}
		d.queues[q] = true
		q.owned.add(func() error {
			delete(d.queues, q)
			d.owned.release(q.workspace.Ticket)
			return d.ctx.DestroyStream(q.stream)
		})
		return nil
	})
}

// Close gives up all that an idle queue has.
func (q *queue) Close() {
	q.device.bury(q.device.owned.add(func() error {
		q.owned.releaseAll()
		return nil
	}))
}

func (q *queue) Issue(t plan.Task, site errs.Site) error {
	if err := q.device.awaitZeros(t); err != nil {
		return site.Wrap(err)
	}
	switch t := t.(type) {
	case *plan.Foreign:
		return site.Wrap(q.issueForeign(t))
	case *plan.Stamp:
		return site.Wrap(q.issueStamp(t))
	}
	var one [1]*plan.Launch
	for _, l := range plan.Kernels(one[:0], t) {
		if err := q.issueKernel(l, site); err != nil {
			return site.Wrap(err)
		}
	}
	return nil
}

func (q *queue) issueKernel(l *plan.Launch, site errs.Site) error {
	launch, m, err := q.encode(l, site, q.growWorkspace)
	if err != nil {
		return err
	}
	defer m.drop()
	if err := q.expectLinesOf(m); err != nil {
		return err
	}
	q.noteRisk(m.mayFault)
	return q.launchKernel(launch)
}

func (q *queue) launchKernel(launch *driver.Launch) error {
	return q.device.card.withRoom(func() error { return q.device.ctx.Launch(launch, q.stream) })
}

// expectLinesOf must be called before a module that the caller holds is launched.
func (q *queue) expectLinesOf(m *module) (err error) {
	if !m.prints {
		return nil
	}
	if q.mailbox.Log == 0 {
		if q.mailbox.Log, err = q.device.allocFor(q.owned, logBytes); err != nil {
			return err
		}
	}
	if !q.printers[m] {
		q.printers[m] = q.device.modules.hold(m)
	}
	q.printing = true
	return nil
}

func (q *queue) dropPrinters() {
	for m := range q.printers {
		m.drop()
	}
	clear(q.printers)
}

// growWorkspace returns scratch memory that all the queue's kernels share, as they run in turn.
func (q *queue) growWorkspace(bytes int) (uint64, error) {
	if bytes > q.workspaceBytes {
		bytes = max(2*bytes, 64<<10)
		if q.workspaceBytes > 0 {
			if err := q.device.ctx.Await(q.wakeup, q.stream); err != nil {
				return 0, err
			}
		}
		larger, err := q.device.allocZeroed(bytes)
		if err != nil {
			return 0, err
		}
		q.device.Free(q.workspace)
		q.workspace, q.workspaceBytes = larger, bytes
	}
	return q.workspace.Device, nil
}

// Idle also resumes a program that has suspended itself.
func (q *queue) Idle() bool { return !q.device.ctx.Busy(q.stream) && !q.resume() }

// start launches a program, which the queue must then wait for if it has loops.
func (q *queue) start(p *program) error {
	card, ctx := q.device.card, q.device.ctx
	return card.withRoom(func() error {
		if !p.loops {
			return ctx.LaunchExec(p.exec, q.stream)
		}
		card.loops.enter(q)
		if err := ctx.LaunchExec(p.exec, q.stream); err != nil {
			card.loops.leave(q)
			return err
		}
		q.looping = p
		return nil
	})
}

// resume follows the end of the stream's work, and reports whether it has started more.
func (q *queue) resume() bool {
	p := q.looping
	if p == nil {
		return false
	}
	q.looping = nil
	q.device.card.loops.leave(q)
	if atomic.SwapUint32(&q.mailbox.Suspended, 0) == 0 || q.broken != nil {
		return false
	}
	q.broken = q.start(p)
	return true
}

// drain waits for the stream, and resumes its program for as long as that is suspended.
func (q *queue) drain() (err error) {
	for more := true; more; more = q.resume() {
		if q.device.ctx.Busy(q.stream) {
			q.broken = errors.Join(q.broken, q.device.ctx.Await(q.wakeup, q.stream))
		} else {
			q.broken = errors.Join(q.broken, q.device.ctx.Sync(q.stream))
		}
	}
	err, q.broken = q.broken, nil
	return err
}

func (q *queue) Wait() error {
	if err := q.drain(); err != nil {
		return err
	}
	q.mayFault = false
	if q.printing {
		defer q.dropPrinters()
	}
	if err := q.flushLines(); err != nil {
		return err
	}
	return q.takeFault()
}

func (q *queue) Obey(gate *backend.Gate) {
	if gate != q.gate {
		q.watch(gate)
	}
}

// watch makes the shutting of this gate, and of no earlier one, stop the queue's loops.
func (q *queue) watch(gate *backend.Gate) {
	q.gateMu.Lock()
	defer q.gateMu.Unlock()
	if q.gate != nil {
		q.unwatch()
	}
	q.gate = gate
	atomic.StoreUint32(&q.mailbox.Cancelled, 0)
	if gate != nil {
		q.unwatch = context.AfterFunc(gate.Context(), func() {
			q.gateMu.Lock()
			defer q.gateMu.Unlock()
			if q.gate == gate {
				atomic.StoreUint32(&q.mailbox.Cancelled, 1)
			}
		})
	}
}

func (q *queue) Clock() (time.Duration, error) {
	launch, err := q.device.control(ptx.EntryClock, uint64(uintptr(unsafe.Pointer(q.mailbox))))
	if err == nil {
		err = errors.Join(q.launchKernel(launch), q.device.ctx.Sync(q.stream))
	}
	return time.Duration(q.mailbox.Clock), err
}
