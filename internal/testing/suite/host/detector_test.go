package host

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// increase lets data decide whether it stores. Braid would refuse a launch whose race is certain.
func increase(count *int, by int) {
	if *count >= 0 {
		*count += by
	}
}

//braid:kernel
func racyCount(i kernel.Index, count *int) { increase(count, 1) }

//braid:kernel
func racyPair(i kernel.Index, count *int, first, second int) {
	if i == first || i == second {
		increase(count, 1)
	}
}

//braid:kernel
func racyCells(i, j kernel.Index, count *int) { increase(count, 1+i*j) }

//braid:kernel
func racyBesideSum(i kernel.Index, count *int, sum *kernel.Sum[float32]) {
	increase(count, 1)
	sum.Add(0.1)
}

//braid:kernel
func racyBlocks(t kernel.Thread, count *int) {
	t.Barrier()
	if t.Rank() == 0 {
		*count++
	}
}

//braid:kernel
func racyThreads(t kernel.Thread, count *int) { *count++ }

//braid:kernel
func racyShared(t kernel.Thread, count *int, s *kernel.Shared[[4]int]) {
	s.Data[t.Rank()%4]++
	t.Barrier()
	if t.Rank() == 0 {
		*count = s.Data[0]
	}
}

//braid:kernel
func racyWithoutBarrier(t kernel.Thread, count *int, s *kernel.Shared[[64]int]) {
	s.Data[t.Rank()] = 1
	kernel.AtomicAdd(count, s.Data[63-t.Rank()])
}

func TestDetectorFindsRacesWithinALaunch(t *testing.T) {
	if !simt.DetectsRaces {
		t.Skip("needs -race")
	}
	type array = *braid.Array[int]
	launches := map[string]func(count array) braid.Op{
		"two":        func(count array) braid.Op { return racyCountOp(braid.Span(0, 2), count) },
		"hundred":    func(count array) braid.Op { return racyCountOp(braid.Span(0, 100), count) },
		"million":    func(count array) braid.Op { return racyCountOp(braid.Span(0, 1e6), count) },
		"neighbours": func(count array) braid.Op { return racyPairOp(braid.Span(0, 100), count, 41, 42) },
		"ends":       func(count array) braid.Op { return racyPairOp(braid.Span(0, 1000), count, 0, 999) },
		"cells":      func(count array) braid.Op { return racyCellsOp(braid.Box(braid.Span(0, 2), braid.Span(0, 1)), count) },
		"sum":        func(count array) braid.Op { return racyBesideSumOp(braid.Span(0, 2), count, braid.Temp[float32]()) },
		"blocks":     func(count array) braid.Op { return racyBlocksOp(braid.Blocks(2).Threads(32), count) },
		"threads":    func(count array) braid.Op { return racyThreadsOp(braid.Blocks(1).Threads(2), count) },
		"shared":     func(count array) braid.Op { return racySharedOp(braid.Blocks(1).Threads(256), count) },
		"barrier":    func(count array) braid.Op { return racyWithoutBarrierOp(braid.Blocks(1).Threads(64), count) },
		"later": func(count array) braid.Op {
			return braid.Seq(racyPairOp(braid.Span(0, 100), count, 0, 0), racyPairOp(braid.Span(0, 100), count, 0, 50))
		},
	}
	for name, launch := range launches {
		t.Run(name, func(t *testing.T) {
			if isChild() {
				dev := openCPU(t)
				OK(t, Run(t, dev, launch(Zeros[int](t, dev))))
				return
			}
			out, _ := runInChild(t, "GOMAXPROCS=1", "GORACE=halt_on_error=1")
			if !strings.Contains(out, "DATA RACE") || strings.Count(out, "host.racy") < 2 {
				t.Errorf("the detector did not find the kernel's race:\n%s", out)
			}
		})
	}
}

//braid:kernel
func takeTicket(i kernel.Index, next *int, tickets []int, sum *kernel.Sum[float64]) {
	tickets[i] = kernel.AtomicAdd(next, 1)
	sum.Add(1 / float64(i+1))
}

// This holds with -race and without.
func TestDetectorChangesNoResult(t *testing.T) {
	const n, chunk = 100, 13
	var want float64
	for first := 0; first < n; first += chunk {
		var part float64
		for i := first; i < min(first+chunk, n); i++ {
			part += 1 / float64(i+1)
		}
		want += part
	}
	dev := openCPU(t)
	for range 2 { // the first launch gets a closer look
		tickets, sum := Zeros[int](t, dev, n), Zeros[float64](t, dev)
		OK(t, Run(t, dev, takeTicketOp(tickets.Range(), Zeros[int](t, dev), tickets, sum)))
		Holds(t, dev, sum, want)
		Holds(t, dev, tickets, Sequence(n, func(i int) int { return i })...)
	}
}

//braid:kernel
func mirroredSums(t kernel.Thread, x []int, s *kernel.Shared[[64]int]) {
	s.Data[t.Rank()] = x[t.Global().X]
	t.Barrier()
	v := s.Data[63-t.Rank()]
	if t.Any(v >= 0) {
		x[t.Global().X] = v + kernel.ShuffleXor(t, v, 1)
	}
}

// With -race, a false report fails this test.
func TestDetectorAcceptsBarriersAndShuffles(t *testing.T) {
	dev := openCPU(t)
	x := Array(t, dev, Sequence(64*40, func(i int) int { return i % 64 }))
	OK(t, Run(t, dev, mirroredSumsOp(braid.Blocks(40).Threads(64), x)))
	Holds(t, dev, x, Sequence(x.Len(), func(i int) int { return 126 - i%64 - (i%64 ^ 1) })...)
}
