package banding

// This file gives each row of a step, and each byte of a buffer, a place on the ring.
//
// Any places would be correct, since the lags are then worked out from how far each row really reaches.
// Good ones make those distances short. So the largest step goes first, and each buffer that it uses is cut
// into rows as that step goes through it. Every other step is then laid beside the buffers that it uses:
//
//	next.Set(y, x, f(a, y, x))    places a and next, and has a row beside each of theirs
//	a.Set(y, 0, a.At(y, 1))       goes through the rows of a, and so has a row beside each too
//	a.Set(0, x, a.At(1, x))       does not; all of it is one row, beside row 0 of a
//	a.Set(9, 9, pulse(*step))     is one row, beside row 9 of a; that places all of step there
//	*step++                       is one row, beside step
//
// Places count modulo the size of the ring. That brings the last row of a grid next to
// its first, and lays the planes of f.At(q, y, x) on top of each other.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// A placement says where the bytes of a buffer are on the ring.
type placement struct {
	rowBytes int // how many consecutive bytes have one place
	origin   int // the place of byte 0
}

func (p placement) placeOf(offset int) int { return p.origin + divideDown(offset, p.rowBytes) }

// placements holds that of each buffer that has been placed.
type placements map[*plan.Buffer]placement

// placeOnRing sets the size of the ring, and the place and the reaches of each step.
func (d *draft) placeOnRing() error {
	steps := d.steps()
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Compare(b.size(), a.size()) })
	buffers := placements{}
	for pending := slices.Clone(steps); len(pending) > 0; {
		next := max(0, slices.IndexFunc(pending, func(s *step) bool { return s.leadingAccess(buffers.has) != nil }))
		buffers.place(pending[next])
		pending = slices.Delete(pending, next, next+1)
	}

	largest := steps[0]
	for _, s := range steps {
		d.task.Rows = max(d.task.Rows, s.Rows)
	}
	for _, a := range largest.accesses {
		d.task.Rows = max(d.task.Rows, a.planeRows)
	}
	for _, s := range steps {
		s.findReaches(buffers, d.task.Rows)
		s.First = modulo(s.First, d.task.Rows)
	}
	return d.checkEvenness(steps, largest)
}

func (p placements) has(b *plan.Buffer) bool { return p[b].rowBytes > 0 }

// place lays a step beside a buffer that has been placed, if it uses one, and places its other buffers beside it.
func (p placements) place(s *step) {
	if a := s.leadingAccess(p.has); a != nil {
		if a.stride != p[a.buffer].rowBytes {
			s.joinRows()
		}
		s.First = p[a.buffer].placeOf(a.lo)
	}
	isUnplaced := func(b *plan.Buffer) bool { return !p.has(b) }
	for a := s.leadingAccess(isUnplaced); a != nil; a = s.leadingAccess(isUnplaced) {
		rowBytes := a.stride
		if rowBytes <= 0 || s.Rows == 1 {
			rowBytes = max(a.buffer.Bytes, 1)
		}
		p[a.buffer] = placement{rowBytes: rowBytes, origin: s.First - divideDown(a.lo, rowBytes)}
	}
}

// leadingAccess returns the access that best shows how a step goes through some buffers, or nil if it uses
// none of them. That is the one with the most rows. Of those it prefers a write, which is seldom to a neighbour.
func (s *step) leadingAccess(isWanted func(*plan.Buffer) bool) (best *access) {
	for i := range s.accesses {
		a := &s.accesses[i]
		if isWanted(a.buffer) && (best == nil || a.leads(best)) {
			best = a
		}
	}
	return best
}

func (a *access) leads(other *access) bool {
	moreRows := (a.last - a.first) - (other.last - other.first)
	return moreRows > 0 || moreRows == 0 && a.writes && !other.writes
}

// joinRows makes all of a step one row.
func (s *step) joinRows() {
	s.Rows, s.RowSize = 1, s.size()
	for i := range s.accesses {
		a := &s.accesses[i]
		lo, hi := a.bytes()
		*a = access{buffer: a.buffer, writes: a.writes, lo: lo, hi: hi}
	}
}

// checkEvenness returns an error if equal shares of the ring would be very unequal shares of the work.
func (d *draft) checkEvenness(steps []*step, largest *step) error {
	if largest.Rows < d.task.Rows/100*d.limits.MinCoveredPercent {
		return fmt.Errorf("%v has only %d of the %d rows", largest, largest.Rows, d.task.Rows)
	}
	for _, s := range steps {
		if s.RowSize > max(largest.RowSize*d.limits.MaxUnevenness, d.limits.SmallRowIndices) {
			return fmt.Errorf("the first index of %v does not go through the same rows as that of %v", s, largest)
		}
	}
	return nil
}

// divideDown rounds towards minus infinity. The divisor must be positive.
func divideDown(n, divisor int) int { return (n - modulo(n, divisor)) / divisor }

// modulo returns a number from 0 up to the divisor, which must be positive.
func modulo(n, divisor int) int {
	remainder := n % divisor
	if remainder < 0 {
		return remainder + divisor
	}
	return remainder
}
