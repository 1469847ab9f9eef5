package grid

// This file decides which thread runs next.
//
// A launch runs in rounds. In each, the threads that are ready take turns, until every one has
// exited, waits for others, or has been postponed to the next round. A thread is postponed when it
// polls an address in vain, or has run for long. So every thread gets on, and a spin on an atomic ends.
//
// Within a round the order is as unfair as the launch's style likes.

import (
	"math/rand/v2"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

const (
	// jumpsPerRound is how many jumps a thread may take before it is postponed.
	jumpsPerRound = 2000
	// turnsPerPoll is how many turns pass between two calls of Launch.Poll.
	turnsPerPoll = 1024
	// maxResident is the most blocks that are resident in a launch that is not cooperative.
	maxResident = 3
)

// A style is a way of interleaving threads.
type style struct {
	pick picking
	// reverses is set if threads that become ready together run in the opposite of the usual order.
	reverses bool
	// switchesAtAccess is set if a turn may end after any access to memory that threads share.
	switchesAtAccess bool
	// lanesStray is set if the lanes of a warp do not wait for each other unless they must.
	lanesStray bool
}

// A picking says which of the ready threads runs next.
type picking uint8

const (
	// pickNewest has one thread, warp or block run as far ahead of the others as it can.
	pickNewest picking = iota
	// pickOldest keeps all threads abreast.
	pickOldest
	// pickAny picks at random.
	pickAny
)

var styles = []style{
	{pick: pickNewest},
	{pick: pickNewest, reverses: true},
	{pick: pickOldest},
	{pick: pickOldest, reverses: true, switchesAtAccess: true},
	{pick: pickAny},
	{pick: pickAny, switchesAtAccess: true},
}

func chooseStyle(random *rand.Rand) style {
	s := styles[random.IntN(len(styles))]
	s.lanesStray = random.IntN(3) == 0
	return s
}

// A blockOrder goes through the numbers of a grid's blocks, a fixed stride apart and wrapping round.
type blockOrder struct {
	blocks, left   int
	number, stride int
}

// chooseBlockOrder returns an order that is ascending, descending or scattered.
func chooseBlockOrder(random *rand.Rand, blocks int) blockOrder {
	order := blockOrder{blocks: blocks, left: blocks, stride: 1}
	switch random.IntN(3) {
	case 1:
		order.number = blocks - 1
		order.stride = blocks - 1
	case 2:
		order.number = random.IntN(blocks)
		order.stride = random.IntN(blocks)
		for greatestCommonDivisor(order.stride, blocks) != 1 { // or else it would miss some blocks
			order.stride++
		}
	}
	return order
}

func (o *blockOrder) next() (number int, ok bool) {
	if o.left == 0 {
		return 0, false
	}
	number = o.number
	o.left--
	o.number = (o.number + o.stride) % o.blocks
	return number, true
}

func greatestCommonDivisor(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// run starts the first blocks, and gives turns until no thread can take one.
func (m *machine) run() error {
	resident := m.order.blocks
	if !m.Cooperative {
		resident = min(resident, 1+m.random.IntN(maxResident))
	}
	for range resident {
		m.startNextBlock(m.addBlock())
	}
	for turn := 1; len(m.ready) > 0 || m.startRound(); turn++ {
		m.takeTurn(m.pick())
		if turn%turnsPerPoll == 0 && m.Poll != nil {
			if err := m.Poll(); err != nil {
				return err
			}
		}
	}
	m.checkAllExited()
	return nil
}

// startRound reports whether any thread is ready for another round.
func (m *machine) startRound() bool {
	for _, w := range m.gathering {
		m.releaseGathered(w)
	}
	m.gathering = m.gathering[:0]
	m.ready = append(m.ready, m.postponed...)
	m.postponed = m.postponed[:0]
	return len(m.ready) > 0
}

// pick removes a thread from those that are ready.
func (m *machine) pick() *thread {
	last := len(m.ready) - 1
	i := last
	switch m.style.pick {
	case pickOldest:
		t := m.ready[0]
		m.ready = m.ready[1:]
		return t
	case pickAny:
		i = m.random.IntN(len(m.ready))
	}
	t := m.ready[i]
	m.ready[i] = m.ready[last]
	m.ready = m.ready[:last]
	return t
}

// arrange orders threads that have become ready together.
func (m *machine) arrange(threads []*thread) {
	if m.style.reverses {
		slices.Reverse(threads)
	}
}

func (m *machine) postpone(t *thread) {
	t.jumpsLeft = jumpsPerRound
	m.postponed = append(m.postponed, t)
}

// A poll is an atomic read. A thread that makes the same one twice running is likely to be waiting for another.
type poll struct {
	at             *instruction
	address, found uint64
}

// afterAccess follows a Read, Write or Modify, and reports whether the thread's turn goes on.
func (m *machine) afterAccess(t *thread, in *instruction) (goesOn bool) {
	memory := in.value.Memory
	if memory.Order.IsAtomic() && in.value.Type != ir.Void {
		previous := t.lastPoll
		t.lastPoll = poll{at: in, address: t.registers[in.x], found: t.registers[in.result]}
		if t.lastPoll == previous {
			m.postpone(t)
			return false
		}
	}
	if m.style.switchesAtAccess && isSharedByThreads(memory) && m.random.IntN(2) == 0 {
		m.ready = append(m.ready, t)
		return false
	}
	return true
}

// isSharedByThreads reports whether one thread may write the memory of an access while another uses it.
func isSharedByThreads(memory ir.Memory) bool {
	return memory.Space == ir.SharedSpace || memory.Space == ir.GlobalSpace && memory.Order != ir.ReadOnly
}

// checkAllExited follows the last round, when any thread that has not exited waits for ever.
func (m *machine) checkAllExited() {
	for _, b := range m.resident {
		if b.running == 0 {
			continue
		}
		// A barrier is kept waiting only by lanes that are stuck themselves, so those are the cause.
		for _, w := range b.warps {
			for _, stuck := range w.meetings {
				for lane := range stuck.arrived.all() {
					m.fail(&w.lanes[lane], ErrDeadlock, "the lanes %#x never come", stuck.lanes&^stuck.arrived)
				}
			}
		}
	}
}
