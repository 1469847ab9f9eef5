package atomics

// A GPU combines the operands of the lanes that reach a narrow atomic together, and one lane swaps for
// them. Here the lanes of a warp reach it in several groups, which overtake each other during the swaps.

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// noTicket is what an index gets that leaves before the atomic.
const noTicket = -1

// queueAfterDetour has a way out in the middle of its branches, so NVIDIA's assembler does not reunite the warp after them.
func queueAfterDetour(route uint8, counter *uint16, ticket *int32, total *kernel.Sum[int]) {
	work := 0
	for step := range int(route >> 5) {
		if step == int(route&15) {
			*ticket = noTicket
			return
		}
		work = 3*work + step + 1
	}
	*ticket = int32(kernel.AtomicAdd(counter, 1))
	total.Add(work)
}

//braid:kernel
func queueAtAny(i kernel.Index, routes []uint8, counters []uint16, tickets []int32, total *kernel.Sum[int]) {
	queueAfterDetour(routes[i], &counters[i%len(counters)], &tickets[i], total)
}

// queueAtFirst lets the assembler see that all lanes have the same address.
//
//braid:kernel
func queueAtFirst(i kernel.Index, routes []uint8, counters []uint16, tickets []int32, total *kernel.Sum[int]) {
	queueAfterDetour(routes[i], &counters[0], &tickets[i], total)
}

type queueOp func(braid.Range, *braid.Array[uint8], *braid.Array[uint16], *braid.Array[int32], *braid.Array[int]) braid.Op

func checkQueues(t *testing.T, dev *braid.Device, op queueOp, queues int) {
	random := rand.New(rand.NewPCG(3, 4))
	routes := Sequence(1000, func(int) uint8 { return uint8(random.Uint32()) })
	counters := Zeros[uint16](t, dev, queues)
	tickets := Zeros[int32](t, dev, len(routes))
	total := Zeros[int](t, dev)
	OK(t, Run(t, dev, op(tickets.Range(), Array(t, dev, routes), counters, tickets, total)))

	var wantTotal kernel.Sum[int]
	wantCounters := make([]uint16, queues)
	wantTickets := make([]int32, len(routes))
	for i := range routes {
		queueAtAny(i, routes, wantCounters, wantTickets, &wantTotal)
	}
	Holds(t, dev, total, wantTotal.Value())
	Holds(t, dev, counters, wantCounters...)
	gotTickets := Get(t, dev, tickets)
	for queue := range queues {
		Equal(t, sortedTickets(gotTickets, queue, queues), sortedTickets(wantTickets, queue, queues))
	}
}

// sortedTickets returns those of the indices that go to one of several queues.
func sortedTickets(all []int32, queue, queues int) (own []int32) {
	for i := queue; i < len(all); i += queues {
		own = append(own, all[i])
	}
	slices.Sort(own)
	return own
}

func TestLanesThatComeToANarrowAtomicByDifferentRoutes(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, queues := range []int{1, 2, 7, 61} {
			checkQueues(t, dev, queueAtAnyOp, queues)
		}
	})
}

func TestLanesThatComeToOneCounterByDifferentRoutes(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) { checkQueues(t, dev, queueAtFirstOp, 1) })
}
