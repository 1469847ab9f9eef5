package plan

// This file sums up what one submission, which is a Do or a launch, does with each temporary.
//
// A Temp starts zeroed in each submission, so two things matter. An exposed read is of elements that
// the submission has not overwritten by then, and gets whatever they started with. A leftover is a value
// that the submission writes and never reads:
//
//	Do(Fill(t, 5))                        the 5 is a leftover
//	Do(increment(t), Download(x, t))      the read of increment is exposed
//
// Where a leftover of one submission meets an exposed read of the next, the program expects a Temp
// to keep its values. leftover.go and captured.go decide what then happens.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// A tempUse is what one submission does with one temporary.
type tempUse struct {
	buffer *Buffer

	firstRead    Use // its View is nil if there is none
	exposedReads []exposedRead
	unread       []leftover
	readByHost   []leftover // values that only the host has read

	used        cover // the elements that it may access
	written     cover // those that it may write
	overwritten cover // those that it surely writes
	// perhapsOverwritten is the elements of tasks that write without reading first, but may have left any of them alone.
	perhapsOverwritten cover
	// inexactWrites is the views of such tasks that have no exact boxes, and are left out of perhapsOverwritten.
	inexactWrites []*View

	hasWriter      bool // some task writes it, or would if it were not skipped
	hasReader      bool // some task reads it, other than to accumulate
	hasPlainWriter bool // some task writes it without atomics
	declared       bool // the submission holds the graph in whose capture MakeOn made the buffer
}

// An exposedRead is a read of elements that the submission has not surely overwritten by then.
type exposedRead struct {
	box Box
	use Use
	// inexact says that the box is only the bounds of the use's view.
	inexact bool

	// doubtful says that the submission may well have written all that it really reads.
	doubtful bool
	// addsOnly says that what is read only goes back into the temporary, as in x[i] += 1.
	addsOnly bool
}

// A leftover is a value that a submission writes and does not go on to read.
type leftover struct {
	box  Box
	made errs.Site // of the op that wrote it

	forNextPass bool // the next pass of its loop would have read it
	writeOnly   bool // the submission read nothing of the temporary
}

// TempUses is what one submission does with all its temporaries.
type TempUses struct {
	list     []*tempUse // in the order of their first use
	byBuffer map[*Buffer]*tempUse

	onAccess func(u *tempUse, writes bool) // if not nil, it is told of each access
}

// TempUsesOf sums up tasks that run in order.
func TempUsesOf(tasks ...Task) *TempUses {
	uses := new(TempUses)
	for _, t := range tasks {
		uses.add(t, true)
	}
	uses.finish()
	return uses
}

// of returns the entry for a temporary, which it adds if need be.
func (s *TempUses) of(b *Buffer) *tempUse {
	if s.byBuffer[b] == nil {
		if s.byBuffer == nil {
			s.byBuffer = map[*Buffer]*tempUse{}
		}
		s.byBuffer[b] = &tempUse{buffer: b}
		s.list = append(s.list, s.byBuffer[b])
	}
	return s.byBuffer[b]
}

// finish must be called after the last task has been added.
func (s *TempUses) finish() {
	for _, u := range s.list {
		for i := range u.unread {
			u.unread[i].writeOnly = !u.hasReader
		}
	}
}

// add takes the next task, and whether it is sure to run.
func (s *TempUses) add(t Task, surelyRuns bool) {
	switch t := t.(type) {
	case Seq:
		for _, part := range t {
			s.add(part, surelyRuns)
		}
	case *Named:
		s.add(t.Task, surelyRuns)
	case *Graph:
		for _, n := range t.Nodes {
			s.add(n.Task, surelyRuns)
		}
	case *Branch:
		s.addOwn(t, surelyRuns)
		for _, c := range t.Cases {
			s.add(c, false)
		}
	case *Loop:
		s.addLoop(t, surelyRuns)
	default:
		s.addOwn(t, surelyRuns)
	}
}

// addLoop adds one pass of a loop with its tests, and then marks the leftovers that another pass would read.
func (s *TempUses) addLoop(l *Loop, surelyRuns bool) {
	if l.TestFirst {
		s.addOwn(l, surelyRuns)
	}
	s.add(l.Body, surelyRuns && !l.TestFirst)
	s.addOwn(l, surelyRuns)
	Walk(l.Body, func(t Task) {
		eachTempUse(t, func(use Use) {
			if use.Reads() && use.View.Len() > 0 && readKindOf(t, use) != accumulates {
				s.of(use.View.Buffer).markReadByNextPass(use.View)
			}
		})
	})
}

// addOwn takes what a task does itself: first all its reads, and then all its writes.
func (s *TempUses) addOwn(t Task, surelyRuns bool) {
	eachTempUse(t, func(use Use) {
		u := s.of(use.View.Buffer)
		if s.onAccess != nil {
			s.onAccess(u, use.Writes())
		}
		if use.Reads() {
			u.addRead(t, use)
		}
	})
	eachTempUse(t, func(use Use) {
		if use.Writes() {
			s.of(use.View.Buffer).addWrite(t, use, surelyRuns)
		}
	})
}

// eachTempUse is OwnUses for the user's temporaries, with each use as narrow as is known.
func eachTempUse(t Task, visit func(Use)) {
	OwnUses(t, func(use Use) {
		if b := use.View.Buffer; b.IsTemp() && !b.IsScratch {
			use.task = t
			visit(narrowed(use))
		}
	})
}

// narrowed cuts a use down to the range of its kernel, if that is all it accesses.
func narrowed(use Use) Use {
	l, isLaunch := use.task.(*Launch)
	if !isLaunch || use.Pattern()&analysis.Element == 0 {
		return use
	}
	if own, ok := l.ownElements(use.param); ok {
		use.View = own
		use.WritesAll = l.Prefix == nil && use.Access == ir.Writes && use.Pattern()&analysis.Overwritten != 0
	}
	return use
}

// readsEveryElement reports whether a use is known to be of its whole view, and not just within it.
func readsEveryElement(t Task, use Use) bool {
	switch t := t.(type) {
	case *Launch:
		return use.IsCount() || t.Prefix == nil && use.Pattern()&analysis.Element != 0
	case *Foreign:
		return false
	}
	return true
}

func (u *tempUse) addRead(t Task, use Use) {
	if u.firstRead.View == nil {
		u.firstRead = use
	}
	if use.View.Len() == 0 {
		return
	}
	for box, exact := range use.View.Boxes {
		u.addReadOfBox(t, use, box, exact)
	}
}

// addReadOfBox takes one box of a use's view, and whether that is exact.
func (u *tempUse) addReadOfBox(t Task, use Use, box Box, exact bool) {
	kind := readKindOf(t, use)
	u.used = u.used.withAtLeast(box)

	mayReadOnlyOverwritten := len(u.overwritten) > 0 && !readsEveryElement(t, use)
	for _, part := range u.overwritten.outside(box) {
		doubtful := kind == readsOwnWrites || mayReadOnlyOverwritten || u.mayHaveOverwritten(use.View, part)
		u.addExposedRead(exposedRead{box: part, use: use, inexact: !exact, doubtful: doubtful, addsOnly: kind == accumulates})
	}
	if kind != accumulates {
		u.hasReader = true
		u.markRead(box, NeedsHost(t) && Bodies(t) == nil)
	}
}

// mayHaveOverwritten reports whether an earlier task has perhaps overwritten a view's bytes in a box.
func (u *tempUse) mayHaveOverwritten(v *View, box Box) bool {
	sharesBytes := func(written Box) bool { return written.Overlaps(box) && v.Overlaps(u.buffer.Part(written)) }
	return slices.ContainsFunc(u.perhapsOverwritten, sharesBytes) || slices.ContainsFunc(u.inexactWrites, v.Overlaps)
}

// holds reports whether a read is of all that another is.
func (read *exposedRead) holds(other exposedRead) bool {
	return read.box.Contains(other.box) && (!read.inexact || *read.use.View == *other.use.View)
}

// addExposedRead adds a read to the list. It becomes part of one that is alike if that holds it, or if the list is full.
func (u *tempUse) addExposedRead(read exposedRead) {
	isFull := len(u.exposedReads) >= maxBoxes
	for i := range u.exposedReads {
		old := &u.exposedReads[i]
		alike := old.doubtful == read.doubtful && old.addsOnly == read.addsOnly
		switch {
		case alike && old.holds(read):
			return
		case alike && isFull:
			old.box = old.box.Hull(read.box)
			old.inexact = false
			return
		}
	}
	u.exposedReads = append(u.exposedReads, read)
}

// markRead notes that the values which overlap a box have been read, by the host or by the device.
func (u *tempUse) markRead(box Box, byHost bool) {
	isRead := func(l leftover) bool { return l.box.Overlaps(box) }
	if byHost {
		for _, l := range u.unread {
			if isRead(l) {
				u.readByHost = withLeftover(u.readByHost, l)
			}
		}
	} else {
		u.readByHost = slices.DeleteFunc(u.readByHost, isRead)
	}
	u.unread = slices.DeleteFunc(u.unread, isRead)
}

func (u *tempUse) markReadByNextPass(v *View) {
	for box := range v.Boxes {
		for i, l := range u.unread {
			if l.box.Overlaps(box) {
				u.unread[i].forNextPass = true
			}
		}
	}
}

func (u *tempUse) addWrite(t Task, use Use, surelyRuns bool) {
	u.hasWriter = true
	if use.View.Len() == 0 {
		u.addEmptyWrite(t)
		return
	}
	if l, isLaunch := t.(*Launch); !isLaunch || !accessFactsOf(l.Code).usesAtomics[use.param] {
		u.hasPlainWriter = true
	}
	for box, exact := range use.View.Boxes {
		u.addWriteOfBox(t, use, box, exact, surelyRuns)
	}
}

// addWriteOfBox takes one box of a use's view, and whether that is exact.
func (u *tempUse) addWriteOfBox(t Task, use Use, box Box, exact, surelyRuns bool) {
	u.used = u.used.withAtLeast(box)
	u.written = u.written.withAtLeast(box)

	kind := readKindOf(t, use)
	writesFirst := !use.Reads() || kind == readsOwnWrites
	switch {
	case !use.Reads() && surelyRuns && use.WritesAll && exact:
		u.addOverwritten(box)
	case writesFirst && !exact && len(u.inexactWrites) < maxBoxes:
		u.inexactWrites = append(u.inexactWrites, use.View)
	case writesFirst:
		u.perhapsOverwritten = u.perhapsOverwritten.withAtLeast(box)
	}

	// A kernel that uses the array as scratch space, or as a counter for its own ends, leaves nothing for others.
	isForItself := use.Reads() && (kind == readsOwnWrites || kind == usesValues && !NeedsHost(t))
	// A task that no op made is Braid's own zeroing or upload, which nobody counts on.
	if made := madeAt(t); made != 0 && !isForItself {
		u.unread = withLeftover(u.unread, leftover{box: box, made: made})
	}
}

// addEmptyWrite takes a task that writes no element. It is from [Declare], or else it stands for a writer that is skipped.
func (u *tempUse) addEmptyWrite(t Task) {
	if f, isFill := t.(*Fill); isFill && f.Implicit {
		u.declared = true
	} else if u.buffer.Bytes > 0 {
		u.perhapsOverwritten = cover{u.buffer.Shape}
	}
}

// addOverwritten notes that a box is surely overwritten. If the list is full, it is only perhaps so.
func (u *tempUse) addOverwritten(box Box) {
	if grown := u.overwritten.with(box); len(grown) <= maxBoxes {
		u.overwritten = grown
	} else {
		u.perhapsOverwritten = u.perhapsOverwritten.withAtLeast(box)
	}
}

// withLeftover adds a value to a list, which it changes. The value replaces those that it
// covers. If the list is full, the last one grows to hold it.
func withLeftover(list []leftover, l leftover) []leftover {
	list = slices.DeleteFunc(list, func(old leftover) bool { return l.box.Contains(old.box) })
	if len(list) < maxBoxes {
		return append(list, l)
	}
	last := &list[len(list)-1]
	last.box = last.box.Hull(l.box)
	return list
}

// startsAfresh reports whether the submission overwrites the whole temporary before it reads any.
func (u *tempUse) startsAfresh() bool {
	return len(u.exposedReads) == 0 && len(u.overwritten) > 0 && u.overwritten.outside(u.buffer.Shape) == nil
}
