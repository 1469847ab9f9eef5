package plan

// This file says which views a task uses, and how. footprint.go narrows that to elements.

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// A Use is a task's access to a view. Access is 0 if the task only needs its extents.
type Use struct {
	View   *View
	Access ir.Access

	// Reduces is set if the view is the target of a kernel's reduction, which is stored when the launch ends.
	Reduces bool
	// WritesAll is set if the kind of use says that every element is overwritten, and none is read
	// first: it is a reduction, or the destination of a task that is no Go kernel. See also [Use.Overwrites].
	WritesAll bool

	task  Task // the Launch or Foreign that makes the use, if it is one of those
	param int  // the position of the view among that task's arguments, or CountParam
}

// Reads reports whether the task may read some of the view.
func (u Use) Reads() bool { return u.Access&ir.Reads != 0 }

// Writes reports whether the task may write some of the view.
func (u Use) Writes() bool { return u.Access&ir.Writes != 0 }

// Overwrites reports whether the task that makes the use, if it runs and does not
// fail, writes every element of the view and reads none through this use. Beyond
// WritesAll, it recognises a kernel that always stores at its own indices.
func (u Use) Overwrites() bool {
	if u.WritesAll {
		return true
	}
	l, isLaunch := u.task.(*Launch)
	if !isLaunch || l.Prefix != nil || u.Access != ir.Writes || u.Pattern()&analysis.Overwritten == 0 {
		return false
	}
	return l.Range.Size() > 0 && (l.Range.Rank == 0 || l.Range.Contains(u.View.Box()))
}

// Pattern returns what is known of all the accesses through the use. That is nothing unless a Go kernel makes it.
func (u Use) Pattern() analysis.Pattern {
	if l, ok := u.task.(*Launch); ok && !u.IsCount() {
		return l.Code.Patterns()[u.param]
	}
	return 0
}

// AccessByIndex returns what a Go kernel does through the use at its own indices, and what at others.
func (u Use) AccessByIndex() (atOwn, atOthers ir.Access) {
	return analysis.AccessByIndex(u.task.(*Launch).Code.IR, u.param)
}

// String names the array, and the argument if a kernel uses it.
func (u Use) String() string {
	if u.IsCount() {
		return fmt.Sprintf("the count of the Prefix of kernel %s, %v,", u.Kernel(), u.View.Buffer)
	}
	if l, ok := u.task.(*Launch); ok {
		return fmt.Sprintf("argument %s of kernel %s, %v,", l.Code.IR.Params[u.param].Name, l.Code.IR.Name, u.View.Buffer)
	}
	if f, ok := u.task.(*Foreign); ok {
		return f.describe(u)
	}
	return u.View.Buffer.String()
}

// Param returns the name of the parameter, if a Go kernel makes the use through one.
func (u Use) Param() string {
	if l, ok := u.task.(*Launch); ok && !u.IsCount() {
		return l.Code.IR.Params[u.param].Name
	}
	return ""
}

// Kernel returns the name of the kernel that makes the use, which must be a Go kernel.
func (u Use) Kernel() string { return u.task.(*Launch).Code.IR.Name }

// Uses calls visit for each use by t or a task within it. WritesAll describes that
// task alone, which may be conditional.
func Uses(t Task, visit func(Use)) {
	Walk(t, func(t Task) { OwnUses(t, visit) })
}

// OwnUses is Uses without the tasks within t.
func OwnUses(t Task, visit func(Use)) {
	use := func(v *View, access ir.Access) {
		if v != nil {
			visit(Use{View: v, Access: access, WritesAll: access == ir.Writes})
		}
	}
	switch t := t.(type) {
	case *Launch:
		for i, a := range t.Args {
			if a.View != nil {
				var u Use
				u.setTo(t, i)
				visit(u)
			}
		}
		if t.Prefix != nil {
			visit(t.countUse())
		}
	case *Foreign:
		t.uses(visit)
	case *Copy:
		use(t.Src, ir.Reads)
		use(t.Dst, ir.Writes)
	case *Fill:
		use(t.Dst, ir.Writes)
	case *Transfer:
		if t.Download {
			use(t.View, ir.Reads)
		} else {
			use(t.View, ir.Writes)
		}
	case *Host:
		if t.Update {
			use(t.View, ir.Reads|ir.Writes)
		} else {
			use(t.View, ir.Reads)
		}
	case *Branch:
		use(t.Selector, ir.Reads)
	case *Loop:
		use(t.Cond, ir.Reads)
	case *Persistent:
		use(t.Scalars[t.Cond], ir.Reads) // the loop reads its condition, even if no stage does
	case *Blocked:
		t.uses(use)
	case *Banded:
		t.uses(use)
	}
}

// setTo makes u the use of an argument that is an array.
func (u *Use) setTo(l *Launch, param int) {
	u.View = l.Args[param].View
	u.Access = l.Code.Accesses[param]
	u.Reduces = l.Code.IR.Params[param].Role == ir.Reduction
	u.WritesAll = u.Reduces
	u.task = l
	u.param = param
}

// An Operand is a use together with the call that asked for it.
type Operand struct {
	Use
	Site errs.Site
}

// AppendOperands adds an operand for each use by t or a task within it. Every op takes
// this path, so a launch's operands are filled in place, which is quicker than Uses.
func AppendOperands(list []Operand, t Task, site errs.Site) []Operand {
	l, isLaunch := t.(*Launch)
	if !isLaunch {
		Uses(t, func(u Use) { list = append(list, Operand{u, site}) })
		return list
	}
	for i, a := range l.Args {
		if a.View != nil {
			list = append(list, Operand{Site: site})
			list[len(list)-1].setTo(l, i)
		}
	}
	if l.Prefix != nil {
		list = append(list, Operand{l.countUse(), site})
	}
	return list
}

// UsesAny reports whether t itself uses a buffer that passes a test. It is quicker than OwnUses, for the path that every op takes.
func UsesAny(t Task, test func(*Buffer) bool) (found bool) {
	l, isLaunch := t.(*Launch)
	if !isLaunch {
		OwnUses(t, func(u Use) { found = found || test(u.View.Buffer) })
		return found
	}
	for _, a := range l.Args {
		if a.View != nil && test(a.View.Buffer) {
			return true
		}
	}
	return l.Prefix != nil && test(l.Prefix.Count.Buffer)
}

// Temps returns the temporaries that t uses, in the order of their first use.
func Temps(t Task) (temps []*Buffer) {
	seen := map[*Buffer]bool{}
	Uses(t, func(u Use) {
		if b := u.View.Buffer; b.IsTemp() && !seen[b] {
			seen[b] = true
			temps = append(temps, b)
		}
	})
	return temps
}
