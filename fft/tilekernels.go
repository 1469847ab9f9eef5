package fft

// This file has the kernels for tiles, and what a thread does for one butterfly. File tile.go says which butterflies it takes.
//
// The radices are arguments, so that all lengths share two kernels for each precision.
// One is for powers of two, and the other for any radices up to 10.

import "github.com/braid-gpu/braid/kernel"

// A workspace is the memory that butterflies use.
type workspace[F float] struct {
	dst, src  kernel.Vol[pair[F]]
	tile      []pair[F]
	direction direction[F]
}

// do takes a butterfly through v, whose length is the radix.
func (w workspace[F]) do(j job, seeds *seedRoots[F], v []pair[F]) {
	// The rows of src and dst are always the radices of the first and last stage. Testing that, and
	// clamping the slots, proves the checks of these indices for every launch alike, so all share one program.
	slotOf := func(r int) uint32 { return min(j.slot+uint32(r)*j.slotStride, uint32(len(w.tile)-1)) }
	if j.isFirst && w.src.Rows() >= len(v) {
		load(v, w.src, j.from, w.direction)
	} else {
		for r := range v {
			v[r] = w.tile[slotOf(r)]
		}
	}
	if j.hasTwiddles {
		twiddle(v, seeds)
	}
	butterfly(v)
	if j.isLast && w.dst.Rows() >= len(v) {
		store(w.dst, j.to, v, w.direction)
	} else {
		for r := range v {
			w.tile[slotOf(r)] = v[r]
		}
	}
}

// seedRoots has the twiddles of a butterfly's rows 1, 2, 4 and 8, of which the others are products.
// That is faster than a table, and far more accurate than the powers of one root.
type seedRoots[F float] [4]pair[F]

func seedRootsOf[F float](radix uint32, j job) (seeds seedRoots[F]) {
	if !j.hasTwiddles {
		return seeds
	}
	for i := range seeds {
		if 1<<i < radix {
			seeds[i] = root[F](j.angle << i)
		}
	}
	return seeds
}

// twiddle multiplies each row of v by its twiddle.
func twiddle[F float](v []pair[F], seeds *seedRoots[F]) {
	var roots [largestRadix]pair[F]
	power, seed := 1, 0 // the greatest power of two up to r, and its number
	for r := 1; r < len(v); r++ {
		if r == 2*power {
			power = r
			seed++
		}
		roots[r] = seeds[seed]
		if r > power {
			roots[r] = roots[r].times(roots[r-power])
		}
		v[r] = v[r].times(roots[r])
	}
}

// doPowerOfTwo and doMixed give each radix its own code, in which the butterfly is in registers.
func (w workspace[F]) doPowerOfTwo(radix uint32, j job) {
	seeds := seedRootsOf[F](radix, j)
	switch radix {
	case 16:
		w.do(j, &seeds, make([]pair[F], 16))
	case 8:
		w.do(j, &seeds, make([]pair[F], 8))
	case 4:
		w.do(j, &seeds, make([]pair[F], 4))
	case 2:
		w.do(j, &seeds, make([]pair[F], 2))
	}
}

func (w workspace[F]) doMixed(radix uint32, j job) {
	seeds := seedRootsOf[F](radix, j)
	switch radix {
	case 10:
		w.do(j, &seeds, make([]pair[F], 10))
	case 9:
		w.do(j, &seeds, make([]pair[F], 9))
	case 8:
		w.do(j, &seeds, make([]pair[F], 8))
	case 7:
		w.do(j, &seeds, make([]pair[F], 7))
	case 6:
		w.do(j, &seeds, make([]pair[F], 6))
	case 5:
		w.do(j, &seeds, make([]pair[F], 5))
	case 4:
		w.do(j, &seeds, make([]pair[F], 4))
	case 3:
		w.do(j, &seeds, make([]pair[F], 3))
	case 2:
		w.do(j, &seeds, make([]pair[F], 2))
	}
}

// The size of shared memory cannot depend on a type parameter, so each precision has its own kernels.

//braid:kernel fma
func powerOfTwoTiles32(t kernel.Thread, dst, src kernel.Vol[pair[float32]], p tiling, d direction[float32], tile *kernel.Shared[[tileSlots32]pair[float32]]) {
	forEachJob(t, &p, workspace[float32]{dst, src, tile.Data[:], d}.doPowerOfTwo)
}

//braid:kernel fma
func powerOfTwoTiles64(t kernel.Thread, dst, src kernel.Vol[pair[float64]], p tiling, d direction[float64], tile *kernel.Shared[[tileSlots64]pair[float64]]) {
	forEachJob(t, &p, workspace[float64]{dst, src, tile.Data[:], d}.doPowerOfTwo)
}

//braid:kernel fma
func mixedTiles32(t kernel.Thread, dst, src kernel.Vol[pair[float32]], p tiling, d direction[float32], tile *kernel.Shared[[tileSlots32]pair[float32]]) {
	forEachJob(t, &p, workspace[float32]{dst, src, tile.Data[:], d}.doMixed)
}

//braid:kernel fma
func mixedTiles64(t kernel.Thread, dst, src kernel.Vol[pair[float64]], p tiling, d direction[float64], tile *kernel.Shared[[tileSlots64]pair[float64]]) {
	forEachJob(t, &p, workspace[float64]{dst, src, tile.Data[:], d}.doMixed)
}
