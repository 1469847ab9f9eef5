package bound

// This file compares parts of Go slices by their addresses, whatever their shapes and types.

import (
	"iter"
	"unsafe"

	"github.com/braid-gpu/braid/internal/plan"
)

// An Area is Go memory in runs of one length, such as a column of a matrix.
type Area struct {
	memory []byte
	view   plan.View // of the memory, and not of a buffer
	only   bitmap    // if it is not nil, the area has just those bytes of the view whose offsets are in it
}

// Whole returns the area of a slice.
func Whole(memory []byte) Area { return Area{memory: memory, view: plan.View{Elem: len(memory)}} }

// AreaOf returns the part of a host array that a view, which is not empty, stands for.
func AreaOf(host plan.HostArray, v *plan.View) Area {
	return Area{memory: host.Bytes, view: host.Locate(v)}
}

func addressOf(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }

// hull returns the memory from the first run to the last.
func (a Area) hull() []byte { return a.memory[a.view.Offset:][:a.view.Span()] }

func endOf(memory []byte) uintptr { return addressOf(memory) + uintptr(len(memory)) }

// meet reports whether two slices have a byte in common.
func meet(a, b []byte) bool { return max(addressOf(a), addressOf(b)) < min(endOf(a), endOf(b)) }

// Overlaps reports whether two areas have a byte in common.
func (a Area) Overlaps(b Area) bool {
	if !meet(a.hull(), b.hull()) {
		return false
	}
	if b.IsSparse() {
		a, b = b, a
	}
	if a.IsSparse() {
		return a.anyRunOverlaps(b)
	}
	origin := min(addressOf(a.memory), addressOf(b.memory))
	first, second := a.viewFrom(origin), b.viewFrom(origin)
	return first.Overlaps(&second)
}

// IsSparse reports whether the area lacks some bytes of the view that it was made from.
func (a Area) IsSparse() bool { return a.only != nil }

func (a Area) anyRunOverlaps(b Area) bool {
	for _, run := range a.Within(b.hull()) {
		if Whole(run).Overlaps(b) {
			return true
		}
	}
	return false
}

// Within yields each stretch of a sparse area that lies in some memory, after its offset there. The memory must meet the area's hull.
func (a Area) Within(memory []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start := int(addressOf(memory) - addressOf(a.memory)) // negative if the memory starts first
		for from, to := range a.only.runs(max(start, 0), min(start+len(memory), len(a.memory))) {
			if !yield(from-start, a.memory[from:to]) {
				return
			}
		}
	}
}

// viewFrom returns the area as a view of the memory that starts at an address.
func (a Area) viewFrom(origin uintptr) plan.View {
	v := a.view
	v.Offset += int(addressOf(a.memory) - origin)
	return v
}
