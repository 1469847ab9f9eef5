package cpu

// This file runs a [plan.Banded]: first its pieces, and then the gaps between them. Package banding has a picture.
//
// A loop that goes on while a kernel.Any is true may not begin a pass that it might not need. But once a single
// index has added true, the next pass is certain. So a narrow piece, the pilot, runs before the others, pass by pass,
// where the previous round last added true. It stops after the first pass in which it adds none:
//
//	pass 3        . . .          adds no true, but pass 2 did; so the round has three passes
//	pass 2      . . T . .
//	pass 1    . . T T T . .
//
// The other pieces then run just as many. Nothing is ever undone, and a poor place for the pilot only makes a round short.

import (
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/plan"
)

// A round is one run of a banded task.
type round struct {
	*plan.Banded
	queue *queue
	// steps holds those of all the passes that are to run, in order.
	steps []roundStep
	// parts holds all those that have run or are running.
	parts []*part
}

// A roundStep is a step in one pass of a round.
type roundStep struct {
	plan.BandStep
	lag  plan.Lag
	pass int // from 0

	setsCond  bool // it reduces into the loop's condition
	condParam int  // the parameter through which it does
}

// runRound runs the next round of a task.
func (q *queue) runRound(t *plan.Banded) error {
	progress := new(plan.BandProgress)
	if t.Progress != nil {
		progress = (*plan.BandProgress)(unsafe.Pointer(&t.Progress.Host()[0]))
	}
	r := newRound(q, t, progress)

	// The ring is cut open at the start of the pilot, which may have no rows.
	start := int(progress.PilotRow) - t.Gap().Start
	pilotRows := t.PilotRows()
	pilotEnd := start + pilotRows
	var cuts []int
	if t.Cond != nil {
		r.runPilot(start, pilotEnd)
		cuts = append(cuts, start)
	}
	var pieces, gaps []*part
	otherRows := t.Rows - pilotRows
	size := otherRows / t.Pieces
	larger := otherRows % t.Pieces // how many pieces have one row more
	cutBefore := func(piece int) int { return pilotEnd + piece*size + min(piece, larger) }
	for i := range t.Pieces {
		pieces = append(pieces, r.newPiece(cutBefore(i), cutBefore(i+1)))
		cuts = append(cuts, cutBefore(i))
	}
	for _, cut := range cuts {
		gaps = append(gaps, r.newGap(cut))
	}
	r.runSideBySide(pieces)
	r.runSideBySide(gaps)

	if fault := q.fault.Swap(nil); fault != nil { // only a race can cause one
		return r.steps[0].Site.Wrap(*fault)
	}
	if q.gate.Err() == nil { // a cancelled round leaves some bands without results
		r.storeReductions()
		r.advance(progress)
	}
	return nil
}

func newRound(q *queue, t *plan.Banded, progress *plan.BandProgress) *round {
	lags := t.Lags[progress.Phase]
	r := &round{Banded: t, queue: q, steps: make([]roundStep, 0, len(lags))}
	for pass, step := range t.Round(int(progress.Phase)) {
		if t.Cond == nil && pass == t.Count-int(progress.Passes) {
			break
		}
		s := roundStep{BandStep: *step, lag: lags[len(r.steps)], pass: pass}
		s.condParam, s.setsCond = t.CondParam(s.Task)
		if l, isLaunch := s.Task.(*plan.Launch); isLaunch {
			s.Task = l.ForHost()
		}
		r.steps = append(r.steps, s)
	}
	return r
}

// runPilot runs the piece with some rows, and drops the steps of the passes that it does not show to be certain.
func (r *round) runPilot(from, to int) {
	c := chunkPool.Get().(*paddedChunk)
	defer chunkPool.Put(c)
	pilot := r.newPiece(from, to)
	r.parts = append(r.parts, pilot)
	lastCertainPass := 0
	for i, s := range r.steps {
		if s.pass > lastCertainPass {
			r.steps = r.steps[:i]
			return
		}
		for band := from; band < to; band += r.BandRows {
			pilot.runBand(c, i, band)
		}
		if s.setsCond && len(pilot.trueBands(i)) > 0 {
			lastCertainPass++
		}
	}
}

// sideBySide is a job whose pieces are parts of a round.
type sideBySide []*part

func (parts sideBySide) runPiece(c *paddedChunk, number int) { parts[number].run(c) }

func (r *round) runSideBySide(parts []*part) {
	r.parts = append(r.parts, parts...)
	r.queue.runJob(sideBySide(parts), len(parts), len(parts))
}

// storeReductions sets the target of each, in the order of the steps. All are exact, so it does not matter how the rows were grouped.
func (r *round) storeReductions() {
	var results []byte
	for i, s := range r.steps {
		l, isLaunch := s.Task.(*plan.Launch)
		if !isLaunch || l.Code.Reductions == 0 {
			continue
		}
		results = results[:0]
		for _, p := range r.parts {
			results = append(results, p.outputs[i].results...)
		}
		l.Gather(results)
	}
}

// advance counts the round's passes. It moves the pilot to the middle one
// of the bands that added true in the last pass, which is likely to go on longest.
func (r *round) advance(progress *plan.BandProgress) {
	lastPass := r.steps[len(r.steps)-1].pass
	progress.Passes += int64(lastPass + 1)
	progress.Phase = progress.Passes % int64(len(r.Phases))

	var bands []int
	for i, s := range r.steps {
		if !s.setsCond || s.pass != lastPass {
			continue
		}
		for _, p := range r.parts {
			bands = append(bands, p.trueBands(i)...)
		}
	}
	if len(bands) > 0 {
		slices.Sort(bands)
		progress.PilotRow = int64(bands[len(bands)/2])
	}
}
