package atomics

import (
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// A mutex is a lock made of compare-and-swap.
type mutex struct{ held atomic.Bool }

func (m *mutex) lock() {
	for !m.held.CompareAndSwap(false, true) {
		runtime.Gosched()
	}
}

func (m *mutex) unlock() { m.held.Store(false) }

type account struct {
	lock         int32
	count, total int
}

//braid:kernel
func deposit(i kernel.Index, accounts []account) {
	a := &accounts[i%len(accounts)]
	for !atomic.CompareAndSwapInt32(&a.lock, 0, 1) {
	}
	a.count++
	a.total += i
	atomic.StoreInt32(&a.lock, 0)
}

func deposited(indices, accounts int) []account {
	want := make([]account, accounts)
	for i := range indices {
		want[i%accounts].count++
		want[i%accounts].total += i
	}
	return want
}

func TestUpdatesUnderLocks(t *testing.T) {
	// The first is small enough for the simulated GPU's race detector, and in the last a whole warp wants one lock.
	sizes := []struct{ indices, accounts int }{{200, 7}, {32768, 251}, {100, 1}}
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, size := range sizes {
			if testing.Short() && dev.Info().Name == Interpreter {
				size.indices = min(size.indices, 1000)
			}
			accounts := Zeros[account](t, dev, size.accounts)
			OK(t, Run(t, dev, depositOp(braid.Span(0, size.indices), accounts)))
			Holds(t, dev, accounts, deposited(size.indices, size.accounts)...)
		}
	})
}

// addUnderTicket keeps its lock apart from the data.
//
//braid:kernel
func addUnderTicket(i kernel.Index, next, serving *atomic.Uint32, sums []int) {
	ticket := next.Add(1) - 1
	for serving.Load() != ticket {
	}
	sums[0] += i
	sums[1]++
	serving.Add(1)
}

func TestUnorderedNodesMayShareDataUnderALock(t *testing.T) {
	const n = 40
	Each(t, func(t *testing.T, dev *braid.Device) {
		next, serving, sums := Zeros[atomic.Uint32](t, dev), Zeros[atomic.Uint32](t, dev), Zeros[int](t, dev, 2)
		g := braid.NewGraph(dev)
		g.Add(addUnderTicketOp(braid.Span(0, n), next, serving, sums))
		g.Add(addUnderTicketOp(braid.Span(0, n), next, serving, sums))
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
		Holds(t, dev, sums, n*(n-1), 2*n)
	})
}

type signal struct {
	arrivals atomic.Int64
	ready    atomic.Bool
}

// publish has the first index to arrive write a table, and all the others wait for it.
//
//braid:kernel
func publish(i kernel.Index, s *signal, table, out []int32) {
	if s.arrivals.Add(1) == 1 {
		for j := range table {
			table[j] = int32(j * j)
		}
		s.ready.Store(true)
	}
	for !s.ready.Load() {
	}
	out[i] = table[i%len(table)]
}

func TestAFlagPublishesData(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range []int{300, largeOnGPU(dev, 1000)} {
			out := Zeros[int32](t, dev, n)
			OK(t, Run(t, dev, publishOp(out.Range(), Zeros[signal](t, dev), Zeros[int32](t, dev, 50), out)))
			Holds(t, dev, out, Sequence(n, func(i int) int32 { return int32(i % 50 * (i % 50)) })...)
		}
	})
}

// largeOnGPU returns n, or for a real GPU a number of indices that fills it.
func largeOnGPU(dev *braid.Device, n int) int {
	if IsGPU(dev) {
		return 1 << 19
	}
	return n
}

//braid:kernel
func lastOneSums(i kernel.Index, done *uint64, parts []int, total *int) {
	parts[i] += i
	if atomic.AddUint64(done, 1)%uint64(len(parts)) != 0 {
		return
	}
	for _, part := range parts {
		*total += part
	}
}

//braid:kernel
func double(i kernel.Index, x []int) { x[i] *= 2 }

func TestTheLastIndexSeesTheWorkOfAll(t *testing.T) {
	const passes = 20
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			n := min(largeOnGPU(dev, 150), 1<<15)
			done, parts, total := Zeros[uint64](t, dev), Zeros[int](t, dev, n), Zeros[int](t, dev)
			loop := braid.Repeat(passes, doubleOp(parts.Range(), parts), lastOneSumsOp(parts.Range(), done, parts, total))
			OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, loop)), 1))
			// After pass p, element i holds i×(2ᵖ−1).
			Holds(t, dev, total, n*(n-1)/2*(2<<passes-2-passes))
		})
	})
}

type guarded struct {
	mutex
	sum int
}

//braid:kernel
func sumInBlocks(t kernel.Thread, total *guarded, block *kernel.Shared[guarded]) {
	block.Data.lock()
	block.Data.sum += t.Global().X
	block.Data.unlock()
	t.Barrier()
	if t.Rank() == 0 {
		total.lock()
		total.sum += block.Data.sum
		total.unlock()
	}
}

func TestLocksInSharedMemory(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		total := Zeros[guarded](t, dev)
		OK(t, Run(t, dev, sumInBlocksOp(braid.Blocks(3).Threads(40), total)))
		Equal(t, []int{Get(t, dev, total)[0].sum}, []int{120 * 119 / 2})
	})
}

type everyType struct {
	on      atomic.Bool
	i32     atomic.Int32
	i64     atomic.Int64
	u32     atomic.Uint32
	u64     atomic.Uint64
	address atomic.Uintptr
	plain   uint32
	wide    int64
}

func oneIf(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func (e *everyType) callAll() [20]int64 {
	e.i32.Store(-5)
	e.u64.Store(1 << 40)
	atomic.StoreInt64(&e.wide, -1)
	add := e.i64.Add
	return [...]int64{
		oneIf(e.on.Swap(true)), oneIf(e.on.CompareAndSwap(false, false)), oneIf(e.on.Load()),
		int64(e.i32.Add(2)), int64(e.i32.And(0x7e)), int64(e.i32.Or(-256)), int64(e.i32.Load()),
		add(-7), e.i64.Swap(1 << 50), oneIf(e.i64.CompareAndSwap(1<<50, 3)), e.i64.Load(),
		int64(e.u32.Add(^uint32(0))), int64(e.u64.Or(1)), int64(e.address.Add(8)),
		int64(atomic.OrUint32(&e.plain, 6)), int64(atomic.SwapUint32(&e.plain, 9)), int64(atomic.LoadUint32(&e.plain)),
		atomic.AndInt64(&e.wide, 12), oneIf(atomic.CompareAndSwapInt64(&e.wide, 11, 0)), atomic.AddInt64(&e.wide, 1),
	}
}

//braid:kernel
func callAll(inMemory *everyType, results [][20]int64) {
	var local everyType
	results[0] = inMemory.callAll()
	results[1] = local.callAll()
}

func TestEveryFunctionOfSyncAtomicGivesGosResult(t *testing.T) {
	want := new(everyType).callAll()
	Each(t, func(t *testing.T, dev *braid.Device) {
		results := Zeros[[20]int64](t, dev, 2)
		OK(t, Run(t, dev, callAllOp(Zeros[everyType](t, dev), results)))
		Holds(t, dev, results, slices.Repeat([][20]int64{want}, 2)...)
	})
}
