package v1

import "github.com/braid-gpu/braid/kernel"

// Exchange needs blocks of 64 threads. It writes a row for each thread.
//
//braid:kernel
func Exchange(t kernel.Thread, out kernel.Mat[int], s *kernel.Shared[[64]int], total *kernel.Sum[int]) {
	local, block, size, grid := t.Local(), t.Block(), t.BlockSize(), t.GridSize()
	number := (block.Z*grid.Y+block.Y)*grid.X + block.X
	s.Data[t.Rank()] += 100*number + t.Rank()
	t.Barrier()
	copy(out.Row(64*number+t.Rank()), []int{
		local.X, local.Y, local.Z, size.X, size.Y, size.Z, grid.Z,
		s.Data[63-t.Rank()], kernel.ShuffleXor(t, t.Rank(), 1), int(t.Ballot(t.Lane() < 3)),
	})
	total.Add(1)
}

//braid:kernel
func Atomics(i kernel.Index, x []int32, wide *uint64, sum *float64) {
	v := int32(i)
	kernel.AtomicAdd(&x[0], v)
	kernel.AtomicMin(&x[1], -v)
	kernel.AtomicMax(&x[2], v)
	kernel.AtomicAnd(&x[3], ^v)
	kernel.AtomicOr(&x[4], v)
	kernel.AtomicXor(&x[5], v)
	if kernel.AtomicCompareAndSwap(&x[6], 0, 1) {
		kernel.AtomicAdd(wide, 1<<40+uint64(kernel.AtomicSwap(&x[7], kernel.AtomicLoad(&x[8]))))
	}
	kernel.AtomicAdd(sum, 0.5)
}
