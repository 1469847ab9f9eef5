package cuda

// This file reads what kernels report: the first fault, and printed lines.

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// takeFault returns an idle queue's fault, if it has one, and clears it.
func (q *queue) takeFault() error {
	box := q.mailbox
	if box.Faulted == 0 {
		return nil
	}
	box.Faulted = 0
	box.Taken++
	m := q.device.moduleByID(box.Module)
	site := m.sites[box.Site]
	code := m.codes[site.Stage]
	k := code.IR
	fault := code.Fault(site.Value, site.Reason(box.X, box.Y))
	fault.Pass = int(box.Pass)
	fault.Index = make([]int, k.Rank)
	if k.Threaded {
		fault.Index = make([]int, 3)
	}
	for dim := range fault.Index {
		fault.Index[dim] = int(box.Index[dim]) + site.Offset[dim]
	}
	if err := errors.Join(q.device.ctx.Zero(q.claim, 4, q.stream), q.device.ctx.Sync(q.stream)); err != nil {
		return err
	}
	return errs.Site(box.Origin).Wrap(fault)
}

const logBytes = int(unsafe.Sizeof(ptx.Log{}))

// flushLines writes an idle queue's printed lines where Go's println does.
func (q *queue) flushLines() error {
	if !q.printing {
		return nil
	}
	q.printing = false
	address := q.mailbox.Log
	used, err := q.readWords(address, 1)
	if err != nil || used[0] == 0 {
		return err
	}
	capacity := uint64(len(ptx.Log{}.Words))
	words, err := q.readWords(address+8, int(min(used[0], capacity)))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stderr)
	for rest := words; len(rest) > 0 && rest[0] != 0; {
		site := q.device.moduleByID(rest[0] >> 32).sites[uint32(rest[0])]
		_, _ = out.WriteString(site.Line(rest[1:]))
		rest = rest[1+len(site.Args):]
	}
	if used[0] > capacity {
		_, _ = fmt.Fprintf(out, "braid: kernels printed more than %d values between two waits; the rest is lost\n", capacity)
	}
	_ = out.Flush() // println ignores errors too
	return errors.Join(q.device.ctx.Zero(address, 8+8*len(words), q.stream), q.device.ctx.Sync(q.stream))
}

func (q *queue) readWords(address uint64, n int) ([]uint64, error) {
	bytes := plan.HostBytes(8 * n)
	err := q.stage(address, bytes, true, func(access func()) error { access(); return nil })
	return unsafe.Slice((*uint64)(unsafe.Pointer(&bytes[0])), n), err
}
