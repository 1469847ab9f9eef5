package plan

// This file sums up what one Do or launch does with each temporary: which elements it
// reads as they were when it started, and which values it writes and never reads.
// Where the second kind of one submission meets the first kind of the next, the program
// expects a Temp to keep its values. leftover.go and captured.go decide what then happens.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// A tempUse is what one submission does with one temporary.
type tempUse struct {
	buffer *Buffer

	firstRead Use
	needs     []need
	unread    []leftover
	shown     []leftover // values that only the host has read

	used, written cover // perhaps
	overwritten   cover // surely
	scribbled     cover // written by tasks that may have left any of these elements alone

	hasWriter      bool // even one that is skipped
	hasReader      bool
	hasPlainWriter bool // one that does not use atomics
	declared       bool // the submission holds the graph in whose capture MakeOn made the buffer
}

// A need is a read of elements that the submission has not surely overwritten by then.
type need struct {
	box Box
	use Use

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
	list     []*tempUse
	byBuffer map[*Buffer]*tempUse

	touched func(u *tempUse, writes bool) // if not nil, it is told of each access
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

func (s *TempUses) finish() {
	for _, u := range s.list {
		for i := range u.unread {
			u.unread[i].writeOnly = !u.hasReader
		}
	}
}

// add takes the next task, and whether it is sure to run.
func (s *TempUses) add(t Task, sure bool) {
	switch t := t.(type) {
	case Seq:
		for _, part := range t {
			s.add(part, sure)
		}
	case *Named:
		s.add(t.Task, sure)
	case *Graph:
		for _, n := range t.Nodes {
			s.add(n.Task, sure)
		}
	case *Branch:
		s.addOwn(t, sure)
		for _, c := range t.Cases {
			s.add(c, false)
		}
	case *Loop:
		s.addLoop(t, sure)
	default:
		s.addOwn(t, sure)
	}
}

func (s *TempUses) addLoop(l *Loop, sure bool) {
	if l.TestFirst {
		s.addOwn(l, sure)
	}
	s.add(l.Body, sure && !l.TestFirst)
	s.addOwn(l, sure)
	Walk(l.Body, func(t Task) {
		eachTempUse(t, func(use Use) {
			if use.Access&ir.Reads != 0 && use.View.Len() > 0 && updateBy(t, use) != accumulates {
				s.of(use.View.Buffer).readByNextPass(use.View.Bounds())
			}
		})
	})
}

// addOwn takes what a task does itself: first all its reads, and then all its writes.
func (s *TempUses) addOwn(t Task, sure bool) {
	eachTempUse(t, func(use Use) {
		u := s.of(use.View.Buffer)
		if s.touched != nil {
			s.touched(u, use.Access&ir.Writes != 0)
		}
		if use.Access&ir.Reads != 0 && u.firstRead.View == nil {
			u.firstRead = use
		}
		if use.Access&ir.Reads != 0 && use.View.Len() > 0 {
			u.read(t, use)
		}
	})
	eachTempUse(t, func(use Use) {
		if use.Access&ir.Writes != 0 {
			s.of(use.View.Buffer).write(t, use, sure)
		}
	})
}

func eachTempUse(t Task, visit func(Use)) {
	OwnUses(t, func(use Use) {
		if use.View.Buffer.Storage == nil {
			use.task = t
			visit(narrowed(use))
		}
	})
}

// narrowed cuts a use down to the range of its kernel, if that is all it touches.
func narrowed(use Use) Use {
	l, ok := use.task.(*Launch)
	if !ok || use.Pattern()&analysis.Element == 0 {
		return use
	}
	if own, ok := l.ownElements(use.param); ok {
		use.View, use.WritesAll = own, use.Access == ir.Writes && use.Pattern()&analysis.Total != 0
	}
	return use
}

// updateBy says what a task is about that reads through a use. One that does not also write counts as advancing.
func updateBy(t Task, use Use) update {
	if use.Access != ir.Reads|ir.Writes {
		return advances
	}
	switch t := t.(type) {
	case *Launch:
		return habitsOf(t.Code).updates[use.param]
	case *Foreign:
		if writesElsewhere(t, use.View.Buffer) {
			return scratches // as with a library's workspace
		}
		return accumulates
	}
	return advances
}

func writesElsewhere(t Task, b *Buffer) (found bool) {
	OwnUses(t, func(use Use) { found = found || use.View.Buffer != b && use.Access&ir.Writes != 0 })
	return found
}

// readsEveryElement reports whether a use is known to be of its whole view, and not just within it.
func readsEveryElement(t Task, use Use) bool {
	switch t.(type) {
	case *Launch, *Foreign:
		return use.Pattern()&analysis.Element != 0
	}
	return true
}

func (u *tempUse) read(t Task, use Use) {
	box, kind := use.View.Bounds(), updateBy(t, use)
	u.used = u.used.withAtLeast(box)
	mayReadOwnWrites := len(u.overwritten) > 0 && !readsEveryElement(t, use)
	for _, part := range u.overwritten.outside(box) {
		doubtful := kind == scratches || mayReadOwnWrites || u.scribbled.overlaps(part)
		u.addNeed(need{box: part, use: use, doubtful: doubtful, addsOnly: kind == accumulates})
	}
	if kind == accumulates {
		return
	}
	u.hasReader = true
	isRead := func(l leftover) bool { return l.box.Overlaps(box) }
	if NeedsHost(t) && Bodies(t) == nil {
		for _, l := range u.unread {
			if isRead(l) {
				u.shown = withLeftover(u.shown, l)
			}
		}
	} else {
		u.shown = slices.DeleteFunc(u.shown, isRead)
	}
	u.unread = slices.DeleteFunc(u.unread, isRead)
}

func (u *tempUse) addNeed(n need) {
	for i := range u.needs {
		old := &u.needs[i]
		alike := old.doubtful == n.doubtful && old.addsOnly == n.addsOnly
		if alike && (old.box.Contains(n.box) || len(u.needs) >= maxBoxes) {
			old.box = old.box.Hull(n.box)
			return
		}
	}
	u.needs = append(u.needs, n)
}

func (u *tempUse) readByNextPass(box Box) {
	for i, l := range u.unread {
		u.unread[i].forNextPass = l.forNextPass || l.box.Overlaps(box)
	}
}

func (u *tempUse) write(t Task, use Use, sure bool) {
	u.hasWriter = true
	if use.View.Len() == 0 {
		if f, ok := t.(*Fill); ok && f.Implicit {
			u.declared = true
		} else if u.buffer.Bytes > 0 {
			u.scribbled = cover{u.buffer.Shape} // it stands for a writer that is skipped
		}
		return
	}
	if l, ok := t.(*Launch); !ok || !habitsOf(l.Code).atomic[use.param] {
		u.hasPlainWriter = true
	}
	box := use.View.Bounds()
	u.used, u.written = u.used.withAtLeast(box), u.written.withAtLeast(box)
	switch kind := updateBy(t, use); {
	case use.Access == ir.Writes && sure && use.WritesAll && use.View.FillsBounds():
		if grown := u.overwritten.with(box); len(grown) <= maxBoxes {
			u.overwritten = grown
		} else {
			u.scribbled = u.scribbled.withAtLeast(box)
		}
	case use.Access == ir.Writes:
		u.scribbled = u.scribbled.withAtLeast(box)
	case kind == scratches:
		u.scribbled = u.scribbled.withAtLeast(box)
		return // the task reads what it writes
	case kind == advances && !NeedsHost(t):
		return // likewise
	}
	if made := madeAt(t); made != 0 { // or else it is Braid's own zeroing or upload, which nobody counts on
		u.unread = withLeftover(u.unread, leftover{box: box, made: made})
	}
}

// withLeftover adds a value to a list, which it changes.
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
	return len(u.needs) == 0 && len(u.overwritten) > 0 && u.overwritten.outside(u.buffer.Shape) == nil
}
