package cpu

// This file runs one piece or gap of a round, band by band.
//
// Each step has its turn on a band before any goes on to the next band. A step's band lies further back by the
// lag at its end, so all the rows that it depends on have run. With bands of three rows, in the order a, b, c, d:
//
//	step 3        b b c c c d
//	step 2      a b b b c c c d
//	step 1    a a a b b b c c c d
//
// Rows are numbered along the ring, and may be below 0 or beyond its size until they are turned into indices.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// A part is a piece or a gap. One goroutine runs it.
type part struct {
	round *round
	// A piece has the rows from `from` up to `to`, less the lags. A gap has what those leave out around `from`.
	from, to int
	isGap    bool

	outputs []output // by step of the round
}

// An output is what the reductions of one step have gathered in one part.
type output struct {
	results []byte // those of each call of the kernel, one after another
	rows    []int  // the row of the ring at which each call began
}

func (r *round) newPiece(from, to int) *part {
	return &part{round: r, from: from, to: to, outputs: make([]output, len(r.steps))}
}

func (r *round) newGap(at int) *part {
	gap := r.newPiece(at, at)
	gap.isGap = true
	return gap
}

// rowsOf returns the rows that a step with some lag has in the part.
func (p *part) rowsOf(lag plan.Lag) (from, to int) {
	if p.isGap {
		return p.from - lag.End, p.from + lag.Start
	}
	return p.from + lag.Start, p.to - lag.End
}

func (p *part) run(c *paddedChunk) {
	r := p.round
	end := p.to // the first band in which no step has any rows
	for _, s := range r.steps {
		_, to := p.rowsOf(s.lag)
		end = max(end, to+s.lag.End)
	}
	for band := p.from; band < end && r.queue.isLive(); band += r.BandRows {
		for step := range r.steps {
			p.runBand(c, step, band)
		}
	}
}

// runBand gives a step its turn on the band that, for a step without lag, starts at some row.
func (p *part) runBand(c *paddedChunk, step, band int) {
	r := p.round
	s := &r.steps[step]
	from, to := p.rowsOf(s.lag)
	from = max(from, band-s.lag.End)
	to = min(to, band-s.lag.End+r.BandRows)
	if from >= to || !r.queue.isLive() {
		return
	}
	// Count from the step's own first row. The band may go past the end of the ring, and on to that row again.
	first := ((from-s.First)%r.Rows + r.Rows) % r.Rows
	end := first + to - from
	p.runRows(c, step, first, min(end, s.Rows))
	p.runRows(c, step, 0, min(end-r.Rows, s.Rows))
}

// runRows runs some of a step's own rows, which may be none.
func (p *part) runRows(c *paddedChunk, step, firstRow, endRow int) {
	if firstRow >= endRow {
		return
	}
	r := p.round
	s := &r.steps[step]
	from, to := firstRow*s.RowSize, endRow*s.RowSize
	switch t := s.Task.(type) {
	case *plan.Launch:
		results := p.outputs[step].add(t.Code.ResultBytes, (s.First+firstRow)%r.Rows)
		r.queue.runIndices(c, t, results, from, to)
	case *plan.Copy:
		copyElements(t.Dst, t.Src, from, to)
	case *plan.Fill:
		fillElements(t.Dst, t.Value, from, to)
	}
}

// add returns memory for the results of a call that begins at some row. Their size is a multiple of 8, which keeps them aligned.
func (o *output) add(bytes, row int) []byte {
	if bytes == 0 {
		return nil
	}
	start := len(o.results)
	o.results = slices.Grow(o.results, bytes)[:start+bytes]
	o.rows = append(o.rows, row)
	return o.results[start:]
}

// trueBands returns the first row of each band in which a step has added true to the loop's condition.
func (p *part) trueBands(step int) (rows []int) {
	s, o := &p.round.steps[step], &p.outputs[step]
	code := s.Task.(*plan.Launch).Code
	for call, row := range o.rows {
		if code.Result(o.results[call*code.ResultBytes:], s.condParam)[0] != 0 {
			rows = append(rows, row)
		}
	}
	return rows
}
