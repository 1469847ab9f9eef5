package plan

// This file describes launches whose number of indices is on the device.
//
// Such a launch has the Range of all the indices that it could run, so whatever is proved of
// that range holds for any count. But it is sure to run none of them. For a count of 3:
//
//	Prefix([0:8], n)                 runs [0:3]
//	Prefix([0:4, 0:2], n)            runs (0, 0), (0, 1) and (1, 0)
//	Box(Prefix([0:8], n), [0:2])     runs [0:3, 0:2]
//	Box([0:2], Prefix([0:8], n))     runs [0:2, 0:3]
//
// A back end may read the count at any time until the last index has ended, as no kernel
// writes its own count, except through a reduction. See [Launch.SaveCount].

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// A Prefix cuts some dimensions of a range down to their first Count indices. It is never modified.
type Prefix struct {
	Count *View   // one element
	Type  ir.Type // of that element, an integer
	// IsSaved is set if Count is a copy of the user's, made for this launch alone.
	IsSaved bool

	// The prefix is of Rank dimensions, from Dim on. If they are several, Dim is 0.
	Dim, Rank int
	// Limit is the number of indices in those dimensions, and so the greatest count that is no fault.
	Limit int
	// Unit is the number of indices in the other dimensions. The launch runs Count×Unit in all.
	Unit int

	Made errs.Site
}

// CountParam stands for the count of a launch's prefix, where the position of an argument is expected.
const CountParam = -1

// ViewOf returns the view of an argument or of the count. It is nil for a value.
func (l *Launch) ViewOf(param int) *View {
	if param == CountParam {
		return l.Prefix.Count
	}
	return l.Args[param].View
}

// countUse returns the use of the count by a launch that has a prefix.
func (l *Launch) countUse() Use {
	return Use{View: l.Prefix.Count, Access: ir.Reads, task: l, param: CountParam}
}

// IsCount reports whether the use is a launch's reading the count of its prefix.
func (u Use) IsCount() bool {
	_, isLaunch := u.task.(*Launch)
	return isLaunch && u.param == CountParam
}

// withCount returns a prefix like p that has another count.
func (p *Prefix) withCount(count *View) *Prefix {
	other := *p
	other.Count = count
	return &other
}

// SameIndices reports whether two launches run the same indices, provided that no count changes between them.
func (l *Launch) SameIndices(other *Launch) bool {
	p, q := l.Prefix, other.Prefix
	if p == nil || q == nil {
		return p == q && l.Range == other.Range
	}
	sameCount := p.Count.SameElement(q.Count) && p.Type == q.Type
	samePart := p.Dim == q.Dim && p.Limit == q.Limit && p.Unit == q.Unit
	return l.Range == other.Range && sameCount && samePart
}

// Spell returns the spans of a range with those of the prefix marked, as in [0:2, Prefix(0:8)]. The prefix may be nil.
func (p *Prefix) Spell(indices Box) string {
	if p == nil {
		return indices.String()
	}
	spans := make([]string, indices.Rank)
	for dim := range spans {
		spans[dim] = fmt.Sprintf("%d:%d", indices.Lo[dim], indices.Hi[dim])
	}
	spans[p.Dim] = "Prefix(" + spans[p.Dim]
	spans[p.Dim+p.Rank-1] += ")"
	return "[" + strings.Join(spans, ", ") + "]"
}

// KeepCountCheck changes a new launch over a prefix of an empty range, which would be
// left out of every plan, so that it still looks at its count. It gets one index,
// which never runs because its Unit is 0.
func (l *Launch) KeepCountCheck() {
	if l.Range.Size() > 0 {
		return
	}
	for dim := range l.Range.Rank {
		l.Range.Lo[dim] = 0
		l.Range.Hi[dim] = 1
	}
}

// SaveCount changes a new launch whose kernel may write its own count, as it does the tail of a queue,
// to go by a temporary instead. It returns the copy that must come first, or nil if none is needed.
func (l *Launch) SaveCount() *Copy {
	if !l.mayWriteCount() {
		return nil
	}
	count := l.Prefix.Count
	saved := count.Packed(nil)
	saved.Buffer.SetName("saved count")
	l.Prefix = l.Prefix.withCount(saved)
	l.Prefix.IsSaved = true
	return &Copy{Dst: saved, Src: count, Made: l.Made}
}

// mayWriteCount leaves out reductions, which are stored only when every index has ended.
func (l *Launch) mayWriteCount() (writes bool) {
	count := l.Prefix.Count
	writesCount := func(part partUse) bool { return part.writes() && part.view.Overlaps(count) }
	OwnUses(l, func(u Use) {
		if u.Writes() && !u.Reduces && u.View.Overlaps(count) {
			writes = writes || slices.ContainsFunc(u.parts(), writesCount)
		}
	})
	return writes
}

// Counted reads the count of a launch's prefix from host memory. It returns a launch whose first
// so many indices in row-major order are those to run, or else the fault of a count that is out of range.
func (l *Launch) Counted() (counted *Launch, indices int, err error) {
	p := l.Prefix
	count := p.Type.Decode(p.Count.Host())
	if count > uint64(p.Limit) { // as a negative one is
		err = l.Code.CountFault(p.Made, p.Type, count, uint64(p.Limit))
		if isFused := l.Parts != nil; isFused {
			err = l.Parts[0].Site.Wrap(err)
		}
		return nil, 0, err
	}
	if p.Dim > 0 {
		l = l.withExtent(p.Dim, int(count))
	}
	return l, int(count) * p.Unit, nil
}

// withExtent returns a launch like l that has only the first so many indices of a dimension.
func (l *Launch) withExtent(dim, extent int) *Launch {
	shorter := *l
	shorter.Range.Hi[dim] = l.Range.Lo[dim] + extent
	shorter.Parts = slices.Clone(l.Parts)
	for i, part := range l.Parts {
		shorter.Parts[i].Launch = part.withExtent(dim, extent)
	}
	return &shorter
}

// CountFault describes a count that is out of range, for a launch of the code over a prefix that
// was made at a site. Of fused kernels it names the first. The caller adds the pass.
func (c *Code) CountFault(prefix errs.Site, t ir.Type, count, limit uint64) *errs.Fault {
	if c.parts != nil {
		c = c.parts[0]
	}
	return errs.CountFault(c.IR.Name, prefix, t.Format(count), limit)
}
