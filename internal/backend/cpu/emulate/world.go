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
	*simt.Thread
	chunk  *plan.Chunk
	kernel *ir.Kernel
	memory [][]byte // by parameter
	totals []uint64 // by parameter: the accumulators of scalar reductions, which may be wider than their results
}

// newWorld starts the reductions of a chunk that k is to run.
func newWorld(k *ir.Kernel, c *plan.Chunk) *world {
	w := &world{chunk: c, kernel: k, memory: make([][]byte, len(k.Params)), totals: make([]uint64, len(k.Params))}
	for i, p := range k.Params {
		switch {
		case p.Role == ir.Array:
			w.memory[i] = c.Launch.Args[i].View.Host()
		case p.Role == ir.Shared:
			w.memory[i] = make([]byte, p.Bytes)
		case p.Role == ir.Scalar && p.Type == ir.Void:
			w.memory[i] = unsafe.Slice((*byte)(unsafe.Pointer(&c.Launch.Values[c.Launch.Args[i].Bits])), p.Bytes)
		case p.Role == ir.Reduction:
			w.memory[i] = c.Result(i)
			p.SetIdentity(w.memory[i])
			w.totals[i] = ir.Converted(p.Accumulator(), p.Type, p.Type.Decode(w.memory[i]))
		}
	}
	return w
}

// of returns the same world as a thread sees it.
func (w *world) of(thread *simt.Thread) *world {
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
		view := w.chunk.Launch.Args[param].View
		if i >= uint64(view.Extents[dim]) {
			panic(fmt.Sprintf("a check was wrongly removed: index %v of %s", operands, view.Shape()))
		}
		start += int(i) * view.Strides[dim]
	}
	end := start + p.Size()
	if p.Type == ir.Void {
		start += int(operands[p.Rank])
	}
	return w.memory[param][start:end:end]
}

// Address returns that of the scalar that the operands locate, which need not be in range.
func (w *world) Address(param int, operands []uint64) uint64 {
	address := uint64(uintptr(unsafe.Pointer(unsafe.SliceData(w.memory[param]))))
	for dim, i := range operands {
		if dim < w.kernel.Params[param].Rank {
			i *= uint64(w.chunk.Launch.Args[param].View.Strides[dim])
		}
		address += i
	}
	return address
}

var atomics sync.Mutex

// Atomically calls update while no other atomic operation runs.
func (*world) Atomically(update func()) {
	atomics.Lock()
	defer atomics.Unlock()
	update()
}

// Reduce adds a value to the chunk's part of a reduction.
func (w *world) Reduce(param int, parts []uint64) {
	p, total := w.kernel.Params[param], w.memory[param]
	if p.Combiner != nil {
		combine(p, total, parts)
		return
	}
	wide := p.Accumulator()
	w.totals[param] = ir.Apply(p.Combine, wide, w.totals[param], ir.Converted(wide, p.Type, parts[0]))
	p.Type.Encode(total, ir.Converted(p.Type, wide, w.totals[param]))
}

// combine adds the fields of a value to the total of a reduction of an aggregate.
func combine(p ir.Param, total []byte, fields []uint64) {
	for i, bits := range interp.Call(p.Combiner, append(fieldsOf(p, total), fields...)) {
		p.Fields[i].Type.Encode(total[p.Fields[i].Offset:], bits)
	}
}

func fieldsOf(p ir.Param, value []byte) (fields []uint64) {
	for _, f := range p.Fields {
		fields = append(fields, f.Type.Decode(value[f.Offset:]))
	}
	return fields
}

// Place returns what an [ir.Place] reads.
func (w *world) Place(place int) int {
	b := w.Block
	return [...][3]int{w.Index, b.Index, b.Size, b.Grid}[place/3][place%3]
}

// Print writes a line where println would.
func (*world) Print(line string) { fmt.Fprint(os.Stderr, line) }
