package banding

// This file chooses the passes of a round, its bands and its pieces, and says whether they pay.
//
// The model counts bytes. Without bands, each task fetches all that it uses from memory. With them, a whole round does
// so once, provided that the rows between its first step and its last stay in the cache. So a round has as many passes
// as the cache allows, and as leave every core a piece that is wider than the gaps.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// ErrFitsInCache says that the tasks use too little memory for bands to be of use.
var ErrFitsInCache = errors.New("its arrays stay in the cache anyway")

// MayExceedCache is a quick test of whether some tasks could use enough memory to be banded.
func MayExceedCache(t plan.Task, device *target.Target) bool {
	lacking := leastBytes(device)
	counted := map[*plan.Buffer]int{} // how many of the bytes of each
	plan.Uses(t, func(u plan.Use) {
		b := u.View.Buffer
		more := min(u.View.Len()*u.View.Elem, b.Bytes-counted[b], lacking)
		counted[b] += more
		lacking -= more
	})
	return lacking == 0
}

func leastBytes(device *target.Target) int { return device.Bands.MinBytesPerCore * device.Cores }

// usedBytes returns about how much memory some nodes use: for each buffer, the least box that holds all their accesses.
func usedBytes(nodes ...plan.Node) (bytes int) {
	hulls := map[*plan.Buffer]plan.Box{}
	for _, n := range nodes {
		for _, s := range stepsOf(n) {
			plan.OwnUses(s.Task, func(u plan.Use) { growHull(hulls, s.Task, u.View.Buffer) })
		}
	}
	for b, hull := range hulls {
		bytes += b.Bytes / b.Shape.Size() * hull.Size()
	}
	return bytes
}

func growHull(hulls map[*plan.Buffer]plan.Box, t plan.Task, b *plan.Buffer) {
	for _, part := range plan.Footprint(t, b) {
		if hull, isUsed := hulls[b]; isUsed {
			part.Box = hull.Hull(part.Box)
		}
		hulls[b] = part.Box
	}
}

// chooseSizes sets the passes, bands and pieces of the task, or returns why none would pay.
func (d *draft) chooseSizes(leastPasses int) error {
	task := d.task
	bytes := usedBytes(slices.Concat(d.nodes...)...)
	if bytes < leastBytes(d.Target) {
		return ErrFitsInCache
	}
	// Each index counts as at least a byte. So a band is never long work, and cancellation is soon noticed.
	rowBytes := bytes / task.Rows
	for _, s := range d.steps() {
		if s.Rows > 1 {
			rowBytes = max(rowBytes, s.RowSize)
		}
	}
	rowBytes = max(rowBytes, 1)
	task.BandRows = max(1, d.limits.BandBytes/rowBytes)

	d.setPasses(leastPasses)
	if err := d.checkFit(rowBytes); err != nil {
		return err
	}
	d.lengthenRounds(rowBytes)
	task.Pieces = d.pieces()
	return d.checkSaving(bytes)
}

// lengthenRounds gives a round as many passes as fit. A counted loop then gets rounds of nearly equal length.
func (d *draft) lengthenRounds(rowBytes int) {
	task := d.task
	most := d.limits.MaxPasses
	if task.Cond == nil {
		most = min(most, task.Count)
	}
	passes := task.Passes
	for ; passes < most; passes++ {
		d.setPasses(passes + 1)
		if d.checkFit(rowBytes) != nil {
			break
		}
	}
	if task.Cond == nil {
		passes = divideUp(task.Count, divideUp(task.Count, passes))
	}
	d.setPasses(passes)
}

// checkFit returns an error if the task's lags are too long for its rows, or for the cache.
func (d *draft) checkFit(rowBytes int) error {
	task := d.task
	gap := task.Gap()
	pieceRows := (task.Rows - task.PilotRows()) / d.Target.Cores
	hasEnoughRows := pieceRows >= d.limits.MinGapsPerPiece*max(1, gap.Start+gap.End)

	// A band of the first step runs so far ahead of that of the last, and each also reads a neighbour.
	unfinishedRows := max(gap.Start, gap.End) + task.BandRows + 1
	cacheBytes := d.limits.CacheBytes
	if task.Passes <= d.limits.FewPasses {
		cacheBytes = max(cacheBytes, d.limits.SharedCacheBytes)
	}
	fitsCache := unfinishedRows <= cacheBytes/rowBytes
	if hasEnoughRows && fitsCache {
		return nil
	}
	s, farthest := d.farthestReach()
	switch {
	case s != nil && farthest.hi-farthest.lo > task.Rows/4:
		return fmt.Errorf("rows of %v that are far apart may use the same elements of %s, or one row may use many", s, d.Name(farthest.buffer))
	case !hasEnoughRows:
		return fmt.Errorf("its %d rows are too few for the cores, as %d between any two would have to wait", task.Rows, gap.Start+gap.End)
	}
	return fmt.Errorf("%d rows of %d bytes would have to stay in the cache, and do not fit", unfinishedRows, rowBytes)
}

// pieces returns how many the ring is cut into. Each core gets as many as any other.
func (d *draft) pieces() int {
	cores := d.Target.Cores
	if cores == 1 {
		return 1
	}
	gap := d.task.Gap()
	rowsPerCore := (d.task.Rows - d.task.PilotRows()) / cores
	perCore := rowsPerCore / (d.limits.GapsPerSparePiece * max(1, gap.Start+gap.End))
	return cores * min(max(perCore, 1), d.limits.MaxPiecesPerCore)
}

// checkSaving returns an error unless a round, which fetches so many bytes, fetches far less than its tasks would one by one.
func (d *draft) checkSaving(bytes int) error {
	oneByOne := 0.0
	for _, n := range d.nodes[0] {
		oneByOne += float64(d.task.Passes) * float64(usedBytes(n))
	}
	if 100*(oneByOne-float64(bytes)) < float64(d.limits.MinSavedPercent)*oneByOne {
		return errors.New("its tasks share too little memory")
	}
	return nil
}

// divideUp takes positive numbers, which may be as large as an int can.
func divideUp(n, divisor int) int { return (n-1)/divisor + 1 }
