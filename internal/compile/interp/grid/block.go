package grid

// This file starts and ends blocks, and runs their barriers.

import (
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A thread is a plain state machine: all its state is here, so any can run next.
type thread struct {
	block  *block
	warp   *warp
	number int // within its block

	next      int32 // the index of the instruction to run next
	registers []uint64
	local     []byte

	jumpsLeft int  // before it must let the others run
	lastPoll  poll // what its latest atomic read found
	clock     uint32
}

func (t *thread) lane() int { return t.number % ir.WarpSize }

// A block is a place for one resident block. When that has ended, the grid's next block takes the place.
type block struct {
	number  int
	threads []thread
	warps   []warp
	shared  []byte

	running int       // how many threads have not exited
	waiting []*thread // at a barrier, in the order in which they came

	// All the threads' registers and local memory are parts of these.
	registers []uint64
	local     []byte
}

// spareBlocks saves allocating and zeroing registers for each launch.
var spareBlocks = sync.Pool{New: func() any { return new(block) }}

// addBlock makes room for one more resident block.
func (m *machine) addBlock() *block {
	p := m.program
	threads := m.threadsPerBlock
	b := spareBlocks.Get().(*block)
	b.threads = resized(b.threads, threads)
	b.warps = resized(b.warps, (threads+ir.WarpSize-1)/ir.WarpSize)
	b.shared = resized(b.shared, p.sharedBytes)
	b.registers = resized(b.registers, threads*p.registers)
	b.local = resized(b.local, threads*p.localBytes)
	b.waiting = b.waiting[:0]
	for i := range b.warps {
		first := i * ir.WarpSize
		b.warps[i] = warp{lanes: b.threads[first:min(first+ir.WarpSize, threads)], meetings: b.warps[i].meetings[:0]}
	}
	for i := range b.threads {
		t := &b.threads[i]
		t.block = b
		t.warp = &b.warps[i/ir.WarpSize]
		t.number = i
		t.registers = b.registers[i*p.registers:][:p.registers]
		t.local = b.local[i*p.localBytes:][:p.localBytes]
		copy(t.registers, m.commonRegisters)
		setPlace(t.registers[ir.PlaceThread:], i, m.Block)
		t.registers[ir.PlaceLane] = uint64(t.lane())
	}
	m.resident = append(m.resident, b)
	return b
}

func (m *machine) recycleBlocks() {
	for _, b := range m.resident {
		spareBlocks.Put(b)
	}
}

// resized returns a slice of n elements with unspecified contents, in the memory of s if that is large enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// setPlace sets three registers to the x, y and z of the item that has some number in a box of some size.
func setPlace(registers []uint64, number int, size [3]int) {
	if number < size[0] { // which is the usual case, and needs no division
		registers[0], registers[1], registers[2] = uint64(number), 0, 0
		return
	}
	for axis, extent := range size {
		registers[axis] = uint64(number % extent)
		number /= extent
	}
}

// startNextBlock starts the grid's next block in the place b, unless all have started.
func (m *machine) startNextBlock(b *block) {
	number, ok := m.order.next()
	if !ok {
		return
	}
	b.number = number
	b.running = len(b.threads)
	clock := m.random.Uint32()
	m.fillWithGarbage(b.shared)
	m.fillWithGarbage(b.local)
	for i := range b.warps {
		b.warps[i].exited = 0
	}

	first := len(m.ready)
	for i := range b.threads {
		t := &b.threads[i]
		t.next = 0
		t.jumpsLeft = jumpsPerRound
		t.lastPoll = poll{}
		t.clock = clock
		setPlace(t.registers[ir.PlaceBlock:], number, m.Grid)
		m.ready = append(m.ready, t)
	}
	m.arrange(m.ready[first:])
}

// exit ends a thread. A barrier waits only for the threads that have not exited.
func (m *machine) exit(t *thread) {
	b := t.block
	m.leaveWarp(t)
	b.running--
	switch b.running {
	case 0:
		m.startNextBlock(b)
	case len(b.waiting):
		m.releaseBarrier(b)
	}
}

// syncBlock has a thread wait at a SyncBlock or a SyncBlockAny. The others may come to different instructions of that kind.
func (m *machine) syncBlock(t *thread, in *instruction) {
	b := t.block
	if len(b.waiting) > 0 {
		first := b.waiting[0]
		if other := m.current(first).value; other.Op != in.value.Op {
			m.fail(t, ErrMixedBarriers, "thread %d is at `%v`", first.number, other)
		}
	}
	if in.value.Op == ir.SyncBlockAny {
		m.checkResultIsSafe(t, in)
	}
	b.waiting = append(b.waiting, t)
	if len(b.waiting) == b.running {
		m.releaseBarrier(b)
	}
}

// checkResultIsSafe compares a thread's SyncBlockAny with that of the first lane of its warp to wait. If they
// differ, a GPU runs the machine code of one of them for both, which puts the result in the wrong register for the other.
func (m *machine) checkResultIsSafe(t *thread, in *instruction) {
	waiting := t.block.waiting
	first := slices.IndexFunc(waiting, func(other *thread) bool { return other.warp == t.warp })
	if first < 0 {
		return
	}
	if other := m.current(waiting[first]); other.value != in.value && other.used|in.used != 0 {
		m.fail(t, ErrSplitWarp, "thread %d is at `%v`", waiting[first].number, other.value)
	}
}

func (m *machine) releaseBarrier(b *block) {
	if m.current(b.waiting[0]).value.Op == ir.SyncBlockAny {
		var anyVote uint64
		for _, t := range b.waiting {
			anyVote |= t.registers[m.current(t).x]
		}
		for _, t := range b.waiting {
			t.registers[m.current(t).result] = anyVote
		}
	}
	if m.races != nil {
		m.races.synchronise(b.threads)
	}
	first := len(m.ready)
	m.ready = append(m.ready, b.waiting...)
	m.arrange(m.ready[first:])
	b.waiting = b.waiting[:0]
}
