package plan

// This file describes memory: the buffers behind arrays, and the storage that a device gives them.

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/braid-gpu/braid/internal/errs"
)

// Memory is a back end's allocation: bytes on the host, or an address on a device.
type Memory struct {
	Host   []byte
	Device uint64
	Ticket int // the back end's own number for the allocation, by which it frees it
}

// Storage gives a buffer its memory by the time that a back end sees it.
type Storage interface{ Memory() Memory }

// Memory lets an allocation serve as its own Storage.
func (m Memory) Memory() Memory { return m }

// HostBytes returns n zeroed bytes, aligned for any element.
func HostBytes(n int) []byte {
	words := make([]uint64, (n+7)/8)
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), n)
}

// A Buffer is the memory behind an array and its views.
type Buffer struct {
	Bytes int
	// Shape is the indices of the whole array that the buffer was made for. Every
	// box of the buffer's own elements, such as [View.Bounds], is in these indices.
	Shape Box
	Made  errs.Site
	// Storage is nil for a temporary. Each plan replaces one with a buffer of its own, and gives that storage.
	Storage Storage

	// Two kinds of array are temporaries only because they belong to a graph.
	Capture  uint64 // the ID of the capture during which MakeOn made the array, or 0
	Recorded bool   // a recorded flow made the array, and its graph has a twin in its place

	// NeedsNoZeros is set for a temporary of the optimiser that writes each element before any is read.
	NeedsNoZeros bool
	// IsScratch is set for a temporary that one op of Braid's library keeps to itself. That counts
	// neither on zeros nor on earlier values, so the rules for a user's temporaries leave it out.
	IsScratch bool

	name atomic.Pointer[string]
	left atomic.Pointer[leftovers] // what submissions have left unread in a temporary; see leftover.go
}

// IsTemp reports whether the buffer is a temporary.
func (b *Buffer) IsTemp() bool { return b.Storage == nil }

// SetName names the buffer in errors.
func (b *Buffer) SetName(name string) { b.name.Store(&name) }

// Name returns the buffer's name, or "" if it has none.
func (b *Buffer) Name() string {
	if name := b.name.Load(); name != nil {
		return *name
	}
	return ""
}

func (b *Buffer) String() string {
	if name := b.Name(); name != "" {
		return fmt.Sprintf("the array %q made at %v", name, b.Made)
	}
	return "the array made at " + b.Made.String()
}

// Twin returns a new temporary with the size, shape and name of b.
func (b *Buffer) Twin() *Buffer {
	twin := &Buffer{Bytes: b.Bytes, Shape: b.Shape, Made: b.Made, IsScratch: b.IsScratch}
	twin.name.Store(b.name.Load())
	return twin
}

// elementBytes returns the size of one of the buffer's own elements, of which it must have some.
func (b *Buffer) elementBytes() int { return b.Bytes / b.Shape.Size() }

// Part returns the view of a box of the buffer's own elements. The box must lie within its Shape, and not be empty.
func (b *Buffer) Part(box Box) *View {
	return new(b.part(box)) // this is short enough to be inlined, so the view need not be on the heap
}

func (b *Buffer) part(box Box) View {
	part := View{Buffer: b, Elem: b.elementBytes(), Rank: box.Rank}
	stride := part.Elem
	for dim := box.Rank - 1; dim >= 0; dim-- {
		part.Offset += box.Lo[dim] * stride
		part.Extents[dim] = box.Extent(dim)
		part.Strides[dim] = stride
		stride *= b.Shape.Hi[dim]
	}
	return part
}
