package flow

// This file copies boxes of elements among slices, snapshots and the device.

import (
	"cmp"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/dataflow"
)

// A snapshot is a box of an array's elements, packed in host memory. They do not
// change once they are there.
type snapshot struct {
	box    plan.Box
	unsent bool // whether the device lacks them; guarded by the flow's mutex

	origin   *array     // if the elements are the slice that it is bound to
	from     *plan.View // where to download them from, if anywhere
	download sync.Once
	err      error
	elements []byte
}

// copyTo copies the elements of a box to dst, which holds those of a larger one.
func (s *snapshot) copyTo(p *dataflow.Worker, dst *snapshot, box plan.Box, elem int) error {
	s.download.Do(func() {
		if s.from != nil {
			s.elements = plan.HostBytes(s.box.Size() * elem)
			s.err = p.Download(s.elements, s.from)
		}
	})
	if s.err != nil {
		return s.err
	}
	// A run is contiguous in both, and spans the dimensions from runDim on.
	run, runDim := elem, box.Rank
	for whole := true; whole && runDim > 0; {
		runDim--
		extent := box.Extent(runDim)
		run, whole = run*extent, extent == s.box.Extent(runDim) && extent == dst.box.Extent(runDim)
	}
	const piece = 1 << 20 // keeps cancellation prompt
	for n := range box.Size() * elem / run {
		index := box.Lo
		for dim := runDim - 1; dim >= 0; dim-- {
			index[dim], n = index[dim]+n%box.Extent(dim), n/box.Extent(dim)
		}
		to, from := dst.at(index, elem)[:run], s.at(index, elem)
		for done := 0; done < run; done += piece {
			if err := p.TouchSlices(func() { copy(to[done:min(done+piece, run)], from[done:]) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// at returns the elements from an index on.
func (s *snapshot) at(index [ir.MaxRank]int, elem int) []byte {
	position := 0
	for dim := range s.box.Rank {
		position = position*s.box.Extent(dim) + index[dim] - s.box.Lo[dim]
	}
	return s.elements[position*elem:]
}

// extractTo packs the elements of a box.
func (s *snapshot) extractTo(p *dataflow.Worker, packed []byte, box plan.Box, elem int) error {
	err := s.copyTo(p, &snapshot{box: box, elements: packed}, box, elem)
	if err == nil && s.origin != nil {
		err = s.origin.noteCopied(p, box)
	}
	return err
}

// userSlice returns the elements if they are a bound slice, and otherwise nil.
func (s *snapshot) userSlice() []byte {
	if s.origin == nil {
		return nil
	}
	return s.origin.slice
}

// noteCopied follows each reading of the bound slice, and returns an error if that has changed.
func (a *array) noteCopied(p *dataflow.Worker, box plan.Box) error {
	return cmp.Or(p.TouchSlices(func() { a.memory.Copied(box) }), a.checkCurrent())
}

// original returns the bound slice as a snapshot.
func (a *array) original() *snapshot {
	return &snapshot{box: a.view.Box(), origin: a, elements: a.slice}
}

func (a *array) uploadSlice(p *dataflow.Worker, v *plan.View) error {
	if v.Contiguous() {
		if err := p.Upload(v, a.window(v)); err != nil {
			return err
		}
		return a.noteCopied(p, v.Bounds())
	}
	elements := plan.HostBytes(v.Len() * v.Elem)
	if err := a.original().extractTo(p, elements, v.Bounds(), v.Elem); err != nil {
		return err
	}
	return p.Upload(v, elements)
}
