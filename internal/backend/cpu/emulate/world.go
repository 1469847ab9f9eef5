package emulate

import (
	"fmt"
	"os"
	"sync"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// A world is the [interp.World] of a chunk: the memory of its launch, its reductions, and one of its threads.
type world struct {
	*simt.Thread // nil unless the kernel takes a thread

	chunk  *plan.Chunk
	kernel *ir.Kernel
	memory [][]byte        // by parameter: from the first element of an array, or all of any other
	totals []*interp.Total // by parameter: what the chunk has added to a reduction
}

// newWorld starts the reductions of a chunk that k is to run.
func newWorld(k *ir.Kernel, c *plan.Chunk) *world {
	w := &world{chunk: c, kernel: k, memory: make([][]byte, len(k.Params)), totals: make([]*interp.Total, len(k.Params))}
	for i, p := range k.Params {
		switch {
		case p.Role == ir.Array:
			w.memory[i] = c.Launch.Args[i].View.Host()
		case p.Role == ir.Shared:
			w.memory[i] = make([]byte, p.Bytes)
		case p.Role == ir.Scalar && p.Type == ir.Void:
			w.memory[i] = c.Launch.BytesOfValue(i)
		case p.Role == ir.Reduction:
			w.totals[i] = interp.NewTotal(&k.Params[i])
		}
	}
	return w
}

// seenBy returns the same world as a thread sees it.
func (w *world) seenBy(thread *simt.Thread) *world {
	seen := *w
	seen.Thread = thread
	return &seen
}

// args returns the launch's arguments as an interpreter takes them.
func (w *world) args() []ir.ArgFacts {
	args := make([]ir.ArgFacts, len(w.chunk.Launch.Args))
	for i, a := range w.chunk.Launch.Args {
		args[i].Bits = a.Bits
		if a.View != nil {
			args[i].Extents = a.View.Extents
		}
	}
	return args
}

// clearShared prepares for the next block.
func (w *world) clearShared() {
	for i, p := range w.kernel.Params {
		if p.Role == ir.Shared {
			clear(w.memory[i])
		}
	}
}

// Memory returns the bytes from the scalar that the operands locate to the end of its element.
func (w *world) Memory(param int, operands []uint64) []byte {
	p := &w.kernel.Params[param]
	start := 0
	for dim, i := range operands[:p.Rank] {
		start += int(i) * w.chunk.Launch.Args[param].View.Strides[dim]
	}
	end := start + p.Size()
	if p.Type == ir.Void { // the last operand is an offset within the aggregate
		start += int(operands[p.Rank])
	}
	return w.memory[param][start:end:end]
}

// Address returns the address of the scalar that the operands locate, which need not be in range.
func (w *world) Address(param int, operands []uint64) uint64 {
	address := uint64(uintptr(unsafe.Pointer(unsafe.SliceData(w.memory[param]))))
	rank := w.kernel.Params[param].Rank
	for dim, i := range operands[:rank] {
		address += i * uint64(w.chunk.Launch.Args[param].View.Strides[dim])
	}
	for _, offset := range operands[rank:] {
		address += offset
	}
	return address
}

// atomics is held during every atomic operation of every emulated kernel.
var atomics sync.Mutex

// Atomically calls update while no other atomic operation runs.
func (*world) Atomically(update func()) {
	atomics.Lock()
	defer atomics.Unlock()
	update()
}

// Reduce adds a value to the chunk's part of a reduction.
func (w *world) Reduce(param int, parts []uint64) {
	panicIfFault(w.kernel, w.totals[param].Add(parts))
}

// yieldTotals hands over the chunk's part of each reduction.
func (w *world) yieldTotals() {
	for i, total := range w.totals {
		if total != nil {
			total.Encode(w.chunk.Result(i))
		}
	}
}

// Place returns what an [ir.Place] reads.
func (w *world) Place(place int) int {
	quantity, axis := ir.SplitPlace(uint64(place))
	switch quantity {
	case ir.PlaceThread:
		return w.Index[axis]
	case ir.PlaceBlock:
		return w.Block.Index[axis]
	case ir.PlaceBlockSize:
		return w.Block.Size[axis]
	}
	return w.Block.Grid[axis]
}

// Print writes a line where println would.
func (*world) Print(line string) { fmt.Fprint(os.Stderr, line) }
