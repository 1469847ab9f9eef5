package plan

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// Memory is a back end's allocation: bytes on the host, or an address on a device.
type Memory struct {
	Host   []byte
	Device uint64
	Ticket int // for the back end to free it by
}

// Storage gives a buffer its memory by the time that a back end sees it.
type Storage interface{ Memory() Memory }

// Memory lets an allocation serve as its own Storage.
func (m Memory) Memory() Memory { return m }

// HostBytes returns n zeroed bytes, aligned for any element.
func HostBytes(n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(make([]uint64, (n+7)/8)))), n)
}

// A Buffer is the memory behind an array and its views.
type Buffer struct {
	Bytes   int
	Shape   Box // of the whole array
	Made    errs.Site
	Storage Storage // nil for a temporary, which each plan replaces with a buffer of its own

	// Two kinds of array are temporaries only because they belong to a graph.
	Capture  uint64 // the ID of the capture during which MakeOn made it, or 0
	Recorded bool   // whether a recorded flow made it; the graph has a twin in its place

	NeedsNoZeros bool // it is a temporary of the optimiser, which writes each element before any is read

	name atomic.Pointer[string]
	left atomic.Pointer[leftovers] // if it is a temporary
}

// SetName names the buffer in errors.
func (b *Buffer) SetName(name string) { b.name.Store(&name) }

// Name returns the buffer's name, if it has one.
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

// Twin returns a buffer like b that has no storage.
func (b *Buffer) Twin() *Buffer {
	twin := &Buffer{Bytes: b.Bytes, Shape: b.Shape, Made: b.Made}
	twin.name.Store(b.name.Load())
	return twin
}

// MaxSize bounds the bytes of an array and the indices of a range, which leaves
// room to round them up.
const MaxSize = 1 << (bits.UintSize - 2)

// A Box is a range of indices, half-open in each of its Rank dimensions.
type Box struct {
	Rank   int
	Lo, Hi [ir.MaxRank]int
}

// Extent returns the number of indices in a dimension, or more than MaxSize.
func (b Box) Extent(dim int) int {
	if b.Hi[dim] <= b.Lo[dim] {
		return 0
	}
	return int(min(uint(b.Hi[dim]-b.Lo[dim]), MaxSize+1))
}

// Size returns the number of indices, or more than MaxSize.
func (b Box) Size() int {
	size := 1
	for dim := range b.Rank {
		size = product(size, b.Extent(dim))
	}
	return size
}

// product multiplies sizes, saturating just above MaxSize.
func product(a, b int) int {
	if high, low := bits.Mul(uint(a), uint(b)); high != 0 || low > MaxSize {
		return MaxSize + 1
	}
	return a * b
}

func (b Box) String() string {
	spans := make([]string, b.Rank)
	for dim := range spans {
		spans[dim] = fmt.Sprintf("%d:%d", b.Lo[dim], b.Hi[dim])
	}
	return "[" + strings.Join(spans, ", ") + "]"
}

// A View is a box of a buffer's elements. Its last dimension is contiguous.
type View struct {
	Buffer  *Buffer
	Offset  int // in bytes, like Elem and Strides
	Elem    int
	Rank    int
	Extents [ir.MaxRank]int
	Strides [ir.MaxRank]int
}

// NewView returns the whole of a new row-major buffer that has no storage.
func NewView(made errs.Site, elem int, extents []int) (*View, error) {
	if len(extents) > ir.MaxRank {
		return nil, errs.Invalid("an array has at most %d extents, not %d", ir.MaxRank, len(extents))
	}
	v := &View{Elem: elem, Rank: len(extents)}
	size := elem
	for dim := v.Rank - 1; dim >= 0; dim-- {
		if extents[dim] < 0 {
			return nil, errs.Invalid("extent %d is negative", extents[dim])
		}
		v.Extents[dim], v.Strides[dim] = extents[dim], size
		size = product(size, extents[dim])
	}
	if size > MaxSize {
		return nil, errs.Invalid("the size of %s elements of %d bytes overflows", v.Shape(), elem)
	}
	v.Buffer = &Buffer{Bytes: size, Shape: v.Box(), Made: made}
	return v, nil
}

// Box returns the view's own indices.
func (v *View) Box() Box { return Box{Rank: v.Rank, Hi: v.Extents} }

// Len returns the number of elements. It makes no Box, since every task asks several times.
func (v *View) Len() int {
	size := 1
	for _, extent := range v.Extents[:v.Rank] {
		size = product(size, extent)
	}
	return size
}

// Shape spells the extents, as in 3×4.
func (v *View) Shape() string {
	if v.Rank == 0 {
		return "scalar"
	}
	extents := make([]string, v.Rank)
	for dim := range extents {
		extents[dim] = strconv.Itoa(v.Extents[dim])
	}
	return strings.Join(extents, "×")
}

// Sub returns the part of v in box.
func (v *View) Sub(box Box) (*View, error) {
	if box.Rank != v.Rank {
		return nil, errs.Invalid("range %v does not have the %d dimensions of the array", box, v.Rank)
	}
	sub := *v
	for dim := range v.Rank {
		sub.Extents[dim] = box.Extent(dim)
		if sub.Extents[dim] > 0 && (box.Lo[dim] < 0 || box.Hi[dim] > v.Extents[dim]) {
			return nil, errs.Invalid("range %v reaches outside the %s array", box, v.Shape())
		}
		sub.Offset += box.Lo[dim] * v.Strides[dim]
	}
	if sub.Len() == 0 {
		sub.Offset = 0
	}
	return &sub, nil
}

// Contiguous reports whether the elements follow each other without gaps.
func (v *View) Contiguous() bool {
	size := v.Elem
	for dim := v.Rank - 1; dim >= 0; dim-- {
		if v.Extents[dim] > 1 && v.Strides[dim] != size {
			return v.Len() == 0
		}
		size *= v.Extents[dim]
	}
	return true
}

// Flat returns a contiguous view as one dimension.
func (v *View) Flat() *View {
	return &View{Buffer: v.Buffer, Offset: v.Offset, Elem: v.Elem, Rank: 1, Extents: [3]int{v.Len()}, Strides: [3]int{v.Elem}}
}

// Packed returns a contiguous view with v's shape, over other storage.
func (v *View) Packed(storage Storage) *View {
	packed, _ := NewView(v.Buffer.Made, v.Elem, v.Extents[:v.Rank]) // no larger than v
	packed.Buffer.Storage = storage
	return packed
}

// Host returns the host memory from the view's first element on.
func (v *View) Host() []byte { return v.Buffer.Storage.Memory().Host[v.Offset:] }

// Device returns the device address of the view's first element.
func (v *View) Device() uint64 { return v.Buffer.Storage.Memory().Device + uint64(v.Offset) }
