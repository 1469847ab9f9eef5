package kernel

import (
	"fmt"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
)

// Dim3 is a position or a size. X varies fastest between neighbouring threads.
type Dim3 struct{ X, Y, Z int }

// Thread is the leading parameter of a kernel that is launched as a grid of
// blocks, whose threads can share memory and wait for each other.
//
// The zero Thread is the only one of its grid. [RunBlock] makes others for tests.
type Thread simt.Handle

// Shared is memory that the threads of a block have in common. A kernel takes a
// pointer to it, and finds it zeroed.
type Shared[T any] struct{ Data T }

// WarpSize is the number of threads in a warp: those of a block that are
// consecutive when counted along X, then Y, then Z.
const WarpSize = simt.WarpSize

func dim3(p [3]int) Dim3 { return Dim3{p[0], p[1], p[2]} }

func (d Dim3) array() [3]int { return [3]int{d.X, d.Y, d.Z} }

func (t Thread) state() *simt.Thread { return simt.Handle(t).Thread() }

// Local returns the thread's position in its block.
func (t Thread) Local() Dim3 { return dim3(t.state().Index) }

// Block returns the block's position in the grid.
func (t Thread) Block() Dim3 { return dim3(t.state().Block.Index) }

// BlockSize returns the threads of a block.
func (t Thread) BlockSize() Dim3 { return dim3(t.state().Block.Size) }

// GridSize returns the blocks of the grid.
func (t Thread) GridSize() Dim3 { return dim3(t.state().Block.Grid) }

// Global returns the thread's position among all those of the grid.
func (t Thread) Global() Dim3 {
	block, size, local := t.Block(), t.BlockSize(), t.Local()
	return Dim3{block.X*size.X + local.X, block.Y*size.Y + local.Y, block.Z*size.Z + local.Z}
}

// Rank returns the thread's number within its block.
func (t Thread) Rank() int {
	size, local := t.BlockSize(), t.Local()
	return (local.Z*size.Y+local.Y)*size.X + local.X
}

// Lane returns the thread's number within its warp.
func (t Thread) Lane() int { return t.Rank() & (WarpSize - 1) }

// Barrier waits until every thread of the block is at a barrier or has returned.
// Each then sees all that the others have written.
func (t Thread) Barrier() { t.state().Barrier() }

// Ballot returns a bit for each lane that takes part and votes true.
//
// Like every vote and shuffle, it waits until each thread of the warp has
// returned or is at a barrier, vote or shuffle. Those at a vote take part.
func (t Thread) Ballot(vote bool) uint32 { return t.state().Ballot(vote) }

// Any reports whether some lane that takes part votes true.
func (t Thread) Any(vote bool) bool { return t.Ballot(vote) != 0 }

// All reports whether every lane that takes part votes true.
func (t Thread) All(vote bool) bool { return t.Ballot(!vote) == 0 }

// Shuffle returns the v of a lane of the warp, or its own if there is no such
// lane or that one is not shuffling too.
//
// T must be plain data: a number, a bool, or a struct or array of those.
// It takes one exchange for each eight bytes.
func Shuffle[T any](t Thread, v T, lane int) T {
	var word uint64
	bytesOfWord := unsafe.Slice((*byte)(unsafe.Pointer(&word)), unsafe.Sizeof(word))
	rest := unsafe.Slice((*byte)(unsafe.Pointer(&v)), unsafe.Sizeof(v))
	for len(rest) > 0 {
		n := copy(bytesOfWord, rest)
		word = t.state().Shuffle(word, n, lane)
		copy(rest, bytesOfWord)
		rest = rest[n:]
	}
	return v
}

// ShuffleDown is [Shuffle] from the lane that is n higher.
func ShuffleDown[T any](t Thread, v T, n int) T { return Shuffle(t, v, t.Lane()+n) }

// ShuffleUp is [Shuffle] from the lane that is n lower.
func ShuffleUp[T any](t Thread, v T, n int) T { return Shuffle(t, v, t.Lane()-n) }

// ShuffleXor is [Shuffle] from the lane whose number differs in the bits of mask.
func ShuffleXor[T any](t Thread, v T, mask int) T { return Shuffle(t, v, t.Lane()^mask) }

// RunBlock calls body for each thread of one block, so that a unit test can run
// a kernel without a device. It panics unless every size is at least 1, the block
// is in the grid, and it has at most 1,024 threads.
func RunBlock(block, gridSize, blockSize Dim3, body func(Thread)) {
	room := simt.MaxThreads
	for axis, size := range blockSize.array() {
		if at := block.array()[axis]; size < 1 || size > room || at < 0 || at >= gridSize.array()[axis] {
			panic(fmt.Sprintf("kernel.RunBlock: there is no block %v of size %v in a grid of size %v", block, blockSize, gridSize))
		}
		room /= size
	}
	b := simt.NewBlock(gridSize.array(), blockSize.array(), true)
	defer b.Close()
	b.Run(block.array(), func(h simt.Handle) { body(Thread(h)) })
}
