package plan

// This file narrows a kernel's use of a view to the elements that its launch can reach, which is what orders it.
// With a whole array x of 100 elements,
//
//	x[i] *= 2                  over [0:50] writes [0:50]
//	y[i] = x[i-1] + x[i+1]     over [60:99] reads [59:100]
//
// so neither follows the other. Every task of a flow comes here. The first kind needs only a look at
// its range, and the second finds its footprint in a cache.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A precision says how closely a kernel's claims fit what it accesses.
type precision uint8

const (
	byElements precision = iota
	// byElementsInHurry is for work that runs once. It falls back on views while a kernel's allowance is spent; see launchcache.go.
	byElementsInHurry
	byViews
)

// maxReachBoxes bounds the boxes that one argument is read in, and those that it is written in. It is enough for the faces of a cube.
const maxReachBoxes = 8

// A launchFootprint is what a launch does to its arrays, by parameter.
type launchFootprint struct {
	touches [][]analysis.Touch
	// reach is the same in fewer boxes, which tell only a Load from a Store.
	reach [][]analysis.Touch
	// fails is set if some index may be stopped short of its accesses, which are then missing here; see [analysis.Zone].
	fails bool
}

// footprint returns that of a launch that has indices. It is nil only if the caller is in a hurry.
func (l *Launch) footprint(inHurry bool) *launchFootprint {
	var buffer [usualKeyBytes]byte
	return l.Code.surveyed().footprints.get(l.appendZonesKey(buffer[:0]), inHurry, l.newFootprint)
}

// Touches returns the footprint of a launch that has indices, in the indices of its arguments.
func (l *Launch) Touches() []analysis.Touch { return slices.Concat(l.footprint(false).touches...) }

func (l *Launch) newFootprint() (f *launchFootprint, steps int) {
	code, facts := l.Code.surveyed(), l.Facts(nil)
	zones, steps := code.zones(facts)
	f = &launchFootprint{
		touches: make([][]analysis.Touch, len(l.Args)),
		reach:   make([][]analysis.Touch, len(l.Args)),
		fails:   slices.ContainsFunc(zones, func(z analysis.Zone) bool { return z.Fails }),
	}
	for _, t := range analysis.FootprintOf(code.kernel, facts, zones) {
		f.touches[t.Param] = append(f.touches[t.Param], t)
		reached := analysis.Touch{Param: t.Param, Lo: t.Lo, Hi: t.Hi, Op: t.Op}
		if t.Op == ir.Atomic {
			reached.Op = ir.Load
			if l.Code.Accesses[t.Param]&ir.Writes != 0 {
				reached.Op = ir.Store
			}
		}
		f.reach[t.Param] = analysis.WithTouch(f.reach[t.Param], reached, maxReachBoxes)
	}
	for param, reach := range f.reach {
		f.reach[param] = withoutCoveredLoads(reach)
	}
	return f, steps
}

// withoutCoveredLoads leaves out the loads of the very boxes that are stored to. They would add no edge.
func withoutCoveredLoads(reach []analysis.Touch) []analysis.Touch {
	boxOf := func(t analysis.Touch) Box { return Box{Rank: ir.MaxRank, Lo: t.Lo, Hi: t.Hi} }
	return slices.DeleteFunc(slices.Clone(reach), func(load analysis.Touch) bool {
		covers := func(t analysis.Touch) bool { return t.Op == ir.Store && boxOf(t) == boxOf(load) }
		return load.Op == ir.Load && slices.ContainsFunc(reach, covers)
	})
}

// A reachKind says how the elements that a kernel reaches through a parameter are found.
type reachKind uint8

const (
	reachesView      reachKind = iota // all of the view counts
	reachesRange                      // they are those at the launch's indices
	reachesFootprint                  // it takes the launch's zones
)

// findReachKinds returns the kind of each parameter.
func (c *Code) findReachKinds() []reachKind {
	kinds := make([]reachKind, len(c.IR.Params))
	if c.IR.MayGrowSlices() { // the CPU then copies elements that the IR does not read
		return kinds
	}
	for param, p := range c.IR.Params {
		// A back end may combine into every total of a reduction by key.
		isKeyed := slices.ContainsFunc(c.keyed, func(k keyedParam) bool { return k.position == param })
		switch {
		case p.Role != ir.Array, p.Rank == 0, isKeyed:
		case analysis.FillsRange(c.IR, param, c.Patterns()[param], c.Accesses[param]):
			kinds[param] = reachesRange
		default:
			kinds[param] = reachesFootprint
		}
	}
	return kinds
}

// A claimFinder finds the claims of uses. It looks up a launch's footprint once for all of its uses in a row.
type claimFinder struct {
	precision precision
	launch    *Launch
	footprint *launchFootprint // of that launch
}

func (c *claimFinder) footprintOf(l *Launch) *launchFootprint {
	if c.launch != l {
		c.launch = l
		c.footprint = l.footprint(c.precision == byElementsInHurry)
	}
	return c.footprint
}

// appendClaims appends those of a use, which has none if it accesses no memory.
//
// A launch that is bound to fault claims all of each view, so that no task that was to get its results runs without them.
func (c *claimFinder) appendClaims(claims []claim, u *Use) []claim {
	if u.Access == 0 || u.View.Len() == 0 {
		return claims
	}
	l, isLaunch := u.task.(*Launch)
	if !isLaunch || c.precision == byViews || u.param == CountParam {
		return appendViewClaims(claims, u.View, u.Writes())
	}
	switch kind := l.Code.reachKinds()[u.param]; {
	case kind == reachesView, kind == reachesRange && u.View.isAll(l.Range.Lo, l.Range.Hi):
	case l.Range.Size() == 0:
		return claims
	case kind == reachesRange && u.View.Box().Contains(l.Range):
		return appendPartClaims(claims, u.View, l.Range.Lo, l.Range.Hi, u.Writes())
	case kind == reachesFootprint:
		f := c.footprintOf(l)
		if f == nil || f.fails {
			break
		}
		for _, t := range f.reach[u.param] {
			claims = appendPartClaims(claims, u.View, t.Lo, t.Hi, t.Op == ir.Store)
		}
		return claims
	}
	return appendViewClaims(claims, u.View, u.Writes())
}

// appendPartClaims appends the claims to a box of a view's own indices, which lies within it and is not empty.
func appendPartClaims(claims []claim, v *View, lo, hi [ir.MaxRank]int, writes bool) []claim {
	if v.isOwnArray() {
		return append(claims, claim{buffer: v.Buffer, box: Box{Rank: v.Rank, Lo: lo, Hi: hi}, writes: writes})
	}
	if v.isAll(lo, hi) {
		return appendViewClaims(claims, v, writes)
	}
	part := *v
	for dim := range v.Rank {
		part.Extents[dim] = hi[dim] - lo[dim]
		part.Offset += lo[dim] * v.Strides[dim]
	}
	return appendViewClaims(claims, &part, writes)
}

func appendViewClaims(claims []claim, v *View, writes bool) []claim {
	if v.isOwnArray() {
		return append(claims, claim{buffer: v.Buffer, box: v.Buffer.Shape, writes: writes})
	}
	for box := range v.Boxes {
		claims = append(claims, claim{buffer: v.Buffer, box: box, writes: writes})
	}
	return claims
}

// isAll reports whether a box of the view's own indices is all of them.
func (v *View) isAll(lo, hi [ir.MaxRank]int) bool { return lo == [ir.MaxRank]int{} && hi == v.Extents }

// isOwnArray reports whether the view is all of its buffer, in the buffer's own shape. Most are, and their boxes take no division.
func (v *View) isOwnArray() bool {
	bytes := v.Elem
	for dim := v.Rank - 1; dim >= 0; dim-- {
		if v.Strides[dim] != bytes || v.Extents[dim] != v.Buffer.Shape.Hi[dim] {
			return false
		}
		bytes *= v.Extents[dim]
	}
	return v.Rank == v.Buffer.Shape.Rank && bytes == v.Buffer.Bytes
}
