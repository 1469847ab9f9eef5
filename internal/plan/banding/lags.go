package banding

// This file finds how far each step reaches, and from that its lag.
//
// Suppose that row p of one step may use the places p+a₀ to p+a₁ of a buffer, that row q of a later step may use q+b₀
// to q+b₁, and that either of them writes. Then row q must follow every row p from q+b₀−a₁ to q+b₁−a₀. Those are all
// in the earlier step's part of q's piece, if the later step's lag is greater by a₁−b₀ at the start, and by b₁−a₀ at the end.
// That covers a read after a write, a write after a read, and two writes.
//
//	                              reads     writes    lag
//	b[y] = a[y-1] + a[y+1]        a −1…1    b 0…0     0, 0
//	a[y] = b[y] + b[y+2]          b  0…2    a 0…0     1, 2    for the old a[y] at the start, and for b[y+2] at the end

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// A use is reading a buffer, or writing it.
type use struct {
	buffer *plan.Buffer
	writes bool
}

// A reach says that the row at place p makes some use only of the places from p+lo to p+hi, modulo the size of the ring.
type reach struct {
	use
	lo, hi int
}

// findReaches sums up the accesses of a step that has been placed.
func (s *step) findReaches(buffers placements, ringRows int) {
	for _, a := range s.accesses {
		r := s.reachOf(&a, buffers[a.buffer])

		// Whole turns of the ring change nothing, so take the nearest way round.
		turns := divideDown(r.lo+(r.hi-r.lo)/2+ringRows/2, ringRows)
		r.lo -= turns * ringRows
		r.hi -= turns * ringRows
		if r.hi-r.lo >= ringRows { // this is all of the ring too, and keeps sums of lags small
			r.lo, r.hi = -ringRows/2, ringRows/2
		}

		i := slices.IndexFunc(s.reaches, func(known reach) bool { return known.use == r.use })
		if i < 0 {
			s.reaches = append(s.reaches, r)
			continue
		}
		s.reaches[i].lo = min(s.reaches[i].lo, r.lo)
		s.reaches[i].hi = max(s.reaches[i].hi, r.hi)
	}
}

func (s *step) reachOf(a *access, buffer placement) reach {
	r := reach{use: use{buffer: a.buffer, writes: a.writes}}
	if movesInStep := a.stride == buffer.rowBytes; movesInStep {
		r.lo = buffer.placeOf(a.lo) - s.First
		r.hi = buffer.placeOf(a.hi) - s.First
		return r
	}
	// Any of the rows may use any of the bytes. At the edge of a grid that clamps, both are few.
	lo, hi := a.bytes()
	r.lo = buffer.placeOf(lo) - (s.First + a.last)
	r.hi = buffer.placeOf(hi) - (s.First + a.first)
	return r
}

// A lagFinder is told of steps in order. For each use it keeps the greatest Start+a₁ and End−a₀ so far, in the terms above.
type lagFinder map[use]plan.Lag

// add returns the least lag that the next step can have. Any lag beyond the size of the ring is too long, so it counts no further.
func (earlier lagFinder) add(s *step, ringRows int) (lag plan.Lag) {
	for _, r := range s.reaches {
		for _, writes := range [...]bool{false, true} {
			if before, isUsed := earlier[use{r.buffer, writes}]; isUsed && (writes || r.writes) {
				lag.Start = max(lag.Start, before.Start-r.lo)
				lag.End = max(lag.End, before.End+r.hi)
			}
		}
	}
	lag = plan.Lag{Start: min(lag.Start, ringRows+1), End: min(lag.End, ringRows+1)}
	for _, r := range s.reaches {
		after := plan.Lag{Start: lag.Start + r.hi, End: lag.End - r.lo}
		if before, isUsed := earlier[r.use]; isUsed {
			after = plan.Lag{Start: max(after.Start, before.Start), End: max(after.End, before.End)}
		}
		earlier[r.use] = after
	}
	return lag
}

// setPasses gives the task rounds of so many passes, and their lags.
func (d *draft) setPasses(passes int) {
	d.task.Passes = passes
	d.task.Lags = make([][]plan.Lag, len(d.phases))
	for start := range d.phases {
		finder := lagFinder{}
		for pass := range passes {
			for _, s := range d.phases[(start+pass)%len(d.phases)] {
				d.task.Lags[start] = append(d.task.Lags[start], finder.add(s, d.task.Rows))
			}
		}
	}
}

// farthestReach returns the reach that spans the most places, and its step. It returns no step if none has any.
func (d *draft) farthestReach() (by *step, farthest reach) {
	for _, s := range d.steps() {
		for _, r := range s.reaches {
			if by == nil || r.hi-r.lo > farthest.hi-farthest.lo {
				by, farthest = s, r
			}
		}
	}
	return by, farthest
}
