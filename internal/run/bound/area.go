package bound

// This file compares parts of Go slices by their addresses, whatever their shapes and types.

import (
	"unsafe"

	"github.com/braid-gpu/braid/internal/plan"
)

// An Area is Go memory in runs of one length, such as a column of a matrix.
type Area struct {
	memory []byte // from the start of the first run on
	run    int    // in bytes

	// The runs are in planes, each of which has rows.
	planes      int
	planeStride int // in bytes
	rows        int
	rowStride   int // in bytes
}

// Whole returns the area of a slice.
func Whole(memory []byte) Area {
	return Area{memory: memory, run: len(memory), planes: 1, rows: min(1, len(memory))}
}

// areaOf returns the part of a slice that a view, which is not empty, stands for.
func areaOf(memory []byte, v *plan.View) Area {
	memory = memory[v.Offset:]
	if v.Contiguous() {
		return Whole(memory[:v.Len()*v.Elem])
	}
	last := v.Rank - 1
	a := Area{memory: memory, run: v.Extents[last] * v.Elem, planes: 1, rows: v.Extents[last-1], rowStride: v.Strides[last-1]}
	if v.Rank == 3 {
		a.planes = v.Extents[0]
		a.planeStride = v.Strides[0]
	}
	return a
}

func addressOf(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }

func (a Area) runs() int { return a.planes * a.rows }

// at returns a run. Later runs have higher addresses.
func (a Area) at(i int) []byte {
	plane, row := i/a.rows, i%a.rows
	start := plane*a.planeStride + row*a.rowStride
	return a.memory[start : start+a.run]
}

// hull returns the memory from the first run to the last.
func (a Area) hull() []byte {
	if a.runs() == 0 {
		return nil
	}
	last := a.at(a.runs() - 1)
	return a.memory[:endOf(last)-addressOf(a.memory)]
}

func endOf(memory []byte) uintptr { return addressOf(memory) + uintptr(len(memory)) }

// meet reports whether two slices have a byte in common.
func meet(a, b []byte) bool { return max(addressOf(a), addressOf(b)) < min(endOf(a), endOf(b)) }

// Overlaps reports whether two areas have a byte in common.
func (a Area) Overlaps(b Area) bool {
	if !meet(a.hull(), b.hull()) {
		return false
	}
	origin := min(addressOf(a.memory), addressOf(b.memory))
	first, second := a.viewFrom(origin), b.viewFrom(origin)
	return first.Overlaps(&second)
}

// viewFrom returns the area as a view of the memory that starts at an address, in which each run is one element.
func (a Area) viewFrom(origin uintptr) plan.View {
	v := plan.View{Offset: int(addressOf(a.memory) - origin), Elem: a.run, Rank: 2}
	v.Extents[0], v.Strides[0] = a.planes, a.planeStride
	v.Extents[1], v.Strides[1] = a.rows, a.rowStride
	return v
}
