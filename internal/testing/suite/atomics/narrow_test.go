package atomics

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type narrow interface {
	~int8 | ~uint8 | ~int16 | ~uint16
}

// counterCount is odd, so that the counters of successive groups lie at every place in a word.
const counterCount = 7

// countAll applies to each counter of a group an operation whose result does not depend on order.
func countAll[T narrow](group []T, v T) {
	kernel.AtomicAdd(&group[0], v)
	kernel.AtomicMin(&group[1], v)
	kernel.AtomicMax(&group[2], v)
	kernel.AtomicAnd(&group[3], v|0x55)
	kernel.AtomicOr(&group[4], v&^0x55)
	kernel.AtomicXor(&group[5], v)
	for {
		old := kernel.AtomicLoad(&group[6])
		if kernel.AtomicCompareAndSwap(&group[6], old, old*(v|1)) {
			return
		}
	}
}

//braid:kernel
func count[T narrow](i kernel.Index, counters, values []T) {
	first := i * counterCount % len(counters)
	countAll(counters[first:first+counterCount], values[i])
}

func checkCounters[T narrow](t *testing.T, dev *braid.Device) {
	random := rand.New(rand.NewPCG(1, 2))
	values := Sequence(200, func(int) T { return T(random.Uint32()) })
	start := slices.Repeat([]T{3, 100, 1, ^T(0), 0, 9, 1}, 5) // its last element ends within a word
	want := slices.Clone(start)
	for i := range values {
		count(i, want, values)
	}
	counters := Array(t, dev, start)
	OK(t, Run(t, dev, countOp(braid.Span(0, len(values)), counters, Array(t, dev, values))))
	Holds(t, dev, counters, want...)
}

func TestNarrowAtomicsLoseNoUpdate(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		checkCounters[int8](t, dev)
		checkCounters[uint8](t, dev)
		checkCounters[int16](t, dev)
		checkCounters[uint16](t, dev)
	})
}

type queue struct {
	next   uint8
	others uint8
	baton  int16
}

//braid:kernel
func takeTurns(i kernel.Index, queues []queue, tickets []uint8, handed []int16) {
	q := &queues[i%len(queues)]
	tickets[i] = kernel.AtomicAdd(&q.next, 1)
	handed[i] = kernel.AtomicSwap(&q.baton, int16(-1-i/len(queues)))
}

func TestNarrowAtomicsReturnEachOldValueOnce(t *testing.T) {
	const queueCount, turns = 3, 256
	Each(t, func(t *testing.T, dev *braid.Device) {
		queues := Array(t, dev, slices.Repeat([]queue{{others: 7}}, queueCount))
		tickets := Zeros[uint8](t, dev, queueCount*turns)
		handed := Zeros[int16](t, dev, queueCount*turns)
		OK(t, Run(t, dev, takeTurnsOp(tickets.Range(), queues, tickets, handed)))

		allTickets, allHanded := Get(t, dev, tickets), Get(t, dev, handed)
		for number, q := range Get(t, dev, queues) {
			Equal(t, []uint8{q.next, q.others}, []uint8{0, 7}) // the count has wrapped, and carried nothing over
			own := Sequence(turns, func(turn int) uint8 { return allTickets[turn*queueCount+number] })
			Equal(t, slices.Sorted(slices.Values(own)), Sequence(turns, func(i int) uint8 { return uint8(i) }))
			batons := append(Sequence(turns, func(turn int) int16 { return allHanded[turn*queueCount+number] }), q.baton)
			Equal(t, slices.Sorted(slices.Values(batons)), Sequence(turns+1, func(i int) int16 { return int16(i - turns) }))
		}
	})
}

// addBesideStores has each word's four indices share its first byte, and store to the others.
//
//braid:kernel
func addBesideStores(i kernel.Index, bytes []uint8, rounds int) {
	for range rounds {
		kernel.AtomicAdd(&bytes[i&^3], 1)
		if i&3 != 0 {
			bytes[i]++
		}
	}
}

func TestNarrowAtomicsKeepPlainStoresToNeighbours(t *testing.T) {
	const rounds = 9
	Each(t, func(t *testing.T, dev *braid.Device) {
		bytes := Zeros[uint8](t, dev, 129)
		OK(t, Run(t, dev, addBesideStoresOp(bytes.Range(), bytes, rounds)))
		Holds(t, dev, bytes, append(slices.Repeat([]uint8{4 * rounds, rounds, rounds, rounds}, 32), rounds)...)
	})
}

//braid:kernel
func addFromBeside(i kernel.Index, sum *uint8, addends []uint8) {
	kernel.AtomicAdd(sum, addends[i%len(addends)])
}

func TestANarrowAtomicMayShareItsWordWithAnArrayThatIsOnlyRead(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		bytes := Array(t, dev, []uint8{200, 0, 1, 2, 3})
		OK(t, Run(t, dev, addFromBesideOp(braid.Span(0, 300), bytes.View(braid.Span(1, 2)), bytes.View(braid.Span(2, 5)))))
		Holds(t, dev, bytes, 200, 600%256, 1, 2, 3)
	})
}

type tally struct {
	counts [5]uint8
	least  int16
	most   float32
}

//braid:kernel
func tallyInBlocks(t kernel.Thread, out []tally, shared *kernel.Shared[tally]) {
	s := &shared.Data
	kernel.AtomicAdd(&s.counts[t.Rank()%5], 20)
	kernel.AtomicMin(&s.least, int16(-t.Global().X))
	kernel.AtomicMax(&s.most, float32(kernel.ShuffleXor(t, t.Global().X, 1))/2)
	t.Barrier()
	if t.Rank() == 0 {
		out[t.Block().X] = *s
	}
}

func TestNarrowAndFloatAtomicsOnSharedMemory(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[tally](t, dev, 2)
		OK(t, Run(t, dev, tallyInBlocksOp(braid.Blocks(2).Threads(70), out)))
		const count = 14 * 20 % 256
		counts := [5]uint8{count, count, count, count, count}
		Holds(t, dev, out, tally{counts, -69, 34.5}, tally{counts, -139, 69.5})
	})
}
