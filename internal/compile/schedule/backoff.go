package schedule

// This file slows down the threads that keep failing to change one word of global memory.
//
// A compare-and-swap fails if the word has changed since it was read. So however many threads try, about
// one succeeds in the time that a swap takes. If thousands retry at once, their swaps queue in the
// cache and each takes many times as long. A thread that has failed several times therefore waits for
// a random part of a window, which doubles with each further failure:
//
//	failures    1 … 3    4       5       …    12 and more
//	window      none     1024    2048    …    262144 cycles
//
// It watches the clock meanwhile, since a GPU promises too little about when a thread that sleeps will wake.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// promptRetries is how many failures cause no wait. The warp's own lanes, at
// the other bytes of the word, can cause so many when no other thread is near.
const promptRetries = 3

// A backOff is the state of one loop that retries.
type backOff struct {
	*writer
	failures *ir.Var
	window   *ir.Var // in cycles; a power of two
}

// newBackOff must be called before the loop.
func (w *writer) newBackOff() *backOff {
	return &backOff{writer: w, failures: w.newVar(w.u32(0)), window: w.newVar(w.u32(w.tuning.Thread.FirstBackOffCycles))}
}

// fail counts a failure. If there have been too many, it waits and then does something more.
func (b *backOff) fail(afterWaiting func()) {
	b.Set(b.failures, b.plus(b.Get(b.failures), 1))
	b.unless(b.atLeast(b.u32(promptRetries), b.Get(b.failures)), func() {
		window := b.Get(b.window)
		b.waitWithin(window)
		b.Set(b.window, b.Op(ir.Min, ir.U32, b.times(window, 2), b.u32(b.tuning.Thread.MaxBackOffCycles)))
		afterWaiting()
	})
}

// waitWithin waits for a random number of cycles below a power of two. The number is a hash of the time.
func (w *writer) waitWithin(window *ir.Value) {
	const goldenRatio, poorBits = 0x9e3779b9, 12 // the low bits of the product are not well mixed
	start := w.Op(ir.Clock, ir.U32)
	hash := w.shiftRight(w.mul(start, w.Const(ir.U32, goldenRatio)), w.u64(poorBits))
	cycles := w.and(hash, w.plus(window, -1))
	w.rolledLoop(func(wait *region.Label) {
		elapsed := w.sub(w.Op(ir.Clock, ir.U32), start)
		w.breakUnless(w.less(elapsed, cycles), wait)
	})
}
