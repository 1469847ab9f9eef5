package flow

// This file copies boxes of elements among slices, host copies and the device. Its
// functions that take a worker run on the engine's goroutines.

import (
	"cmp"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/dataflow"
)

// A hostCopy is a box of an array's elements, packed in host memory. It exists from when a task is
// submitted, but gets its elements only when that runs. They do not change once they are there.
type hostCopy struct {
	box    plan.Box
	unsent bool // the device lacks the elements; the flow's mutex guards this

	boundArray *array     // set if the elements are the slice that this array is bound to
	from       *plan.View // set if the elements are to be downloaded from this view

	download sync.Once
	err      error // of the download
	elements []byte
}

// sliceAsCopy returns the bound slice as a host copy. The gaps between its rows count as more columns, which no box of the array has.
func (a *array) sliceAsCopy() *hostCopy {
	box := a.view.Box()
	box.Hi[box.Rank-1] += a.slice.GapBytes / a.view.Elem
	return &hostCopy{box: box, boundArray: a, elements: a.slice.Bytes}
}

// userSlice returns the elements if they are a bound slice, and otherwise nil.
func (h *hostCopy) userSlice() []byte {
	if h.boundArray == nil {
		return nil
	}
	return h.boundArray.slice.Bytes
}

// fetch downloads the elements, unless they come from elsewhere or another task has done so.
func (h *hostCopy) fetch(w *dataflow.Worker, elem int) error {
	h.download.Do(func() {
		if h.from != nil {
			h.elements = plan.HostBytes(h.box.Size() * elem)
			h.err = w.Download(h.elements, h.from)
		}
	})
	return h.err
}

// copyTo copies the elements of a box, each of so many bytes, to another host copy. Both must contain the box.
func (h *hostCopy) copyTo(w *dataflow.Worker, dst *hostCopy, box plan.Box, elem int) error {
	if err := h.fetch(w, elem); err != nil {
		return err
	}
	outerDims, runLength := longestRun(box, h.box, dst.box)
	runBytes := runLength * elem
	for run := range box.Size() / runLength {
		start := startOfRun(box, outerDims, run)
		to := dst.elementsFrom(start, elem)[:runBytes]
		from := h.elementsFrom(start, elem)[:runBytes]
		if err := copyInPieces(w, to, from); err != nil {
			return err
		}
	}
	return nil
}

// longestRun returns how many elements of a box lie one after another in both of two boxes that
// contain it. A run spans the dimensions from outerDims on. For [0:2, 1:3, 0:4] within
// [0:2, 0:3, 0:4], the last dimension is whole and the middle one is not, so a run has 2×4 elements.
func longestRun(box, a, b plan.Box) (outerDims, length int) {
	length = 1
	for dim := box.Rank - 1; dim >= 0; dim-- {
		extent := box.Extent(dim)
		length *= extent
		isWhole := extent == a.Extent(dim) && extent == b.Extent(dim)
		if !isWhole {
			return dim, length
		}
	}
	return 0, length
}

// startOfRun returns the first index of one of a box's runs, which are numbered in row-major order.
func startOfRun(box plan.Box, outerDims, run int) [ir.MaxRank]int {
	index := box.Lo
	for dim := outerDims - 1; dim >= 0; dim-- {
		index[dim] += run % box.Extent(dim)
		run /= box.Extent(dim)
	}
	return index
}

// elementsFrom returns the elements from an index on.
func (h *hostCopy) elementsFrom(index [ir.MaxRank]int, elem int) []byte {
	position := 0
	for dim := range h.box.Rank {
		position = position*h.box.Extent(dim) + index[dim] - h.box.Lo[dim]
	}
	return h.elements[position*elem:]
}

// copyInPieces copies between slices of one length, either of which may be the user's. It stops
// if the flow is cancelled, and the pieces are small enough to keep that prompt.
func copyInPieces(w *dataflow.Worker, to, from []byte) error {
	const pieceBytes = 1 << 20
	for start := 0; start < len(to); start += pieceBytes {
		end := min(start+pieceBytes, len(to))
		if err := w.TouchSlices(func() { copy(to[start:end], from[start:end]) }); err != nil {
			return err
		}
	}
	return nil
}

// pack copies the elements of a box to memory that has just room for them.
func (h *hostCopy) pack(w *dataflow.Worker, packed []byte, box plan.Box, elem int) error {
	if err := h.copyTo(w, &hostCopy{box: box, elements: packed}, box, elem); err != nil {
		return err
	}
	if h.boundArray != nil {
		return h.boundArray.noteCopied(w, box)
	}
	return nil
}

// noteCopied follows each reading of the bound slice, and returns an error if that has changed.
func (a *array) noteCopied(w *dataflow.Worker, box plan.Box) error {
	stopped := w.TouchSlices(func() { a.registered.Copied(box) })
	return cmp.Or(stopped, a.checkCurrent())
}

// uploadSlice gives a part of the array the elements that the bound slice has for it.
func (a *array) uploadSlice(w *dataflow.Worker, v *plan.View) error {
	if elements, hasNoGaps := a.slice.Span(v); hasNoGaps {
		if err := w.Upload(v, elements); err != nil {
			return err
		}
		return a.noteCopied(w, v.Bounds())
	}
	packed := plan.HostBytes(v.Len() * v.Elem)
	if err := a.sliceAsCopy().pack(w, packed, v.Bounds(), v.Elem); err != nil {
		return err
	}
	return w.Upload(v, packed)
}
