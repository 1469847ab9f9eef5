package plan

// This file words a user's op for printing.

import (
	"cmp"
	"fmt"

	"github.com/braid-gpu/braid/internal/errs"
)

// Describe returns one short line for a task that has not been lowered: its name if it has one,
// what it does, and over which range or shape. It counts the task's parts, and does not list them.
// Unless shown is nil, it stands for all of the task but its name.
func Describe(t, shown Task) string {
	name := ""
	for named, ok := t.(*Named); ok; named, ok = t.(*Named) {
		name = errs.JoinNames(name, named.Name)
		t = named.Task
	}
	if shown != nil {
		t = shown
	}
	if name == "" {
		return describeWork(t)
	}
	return fmt.Sprintf("op %q: %s", name, describeWork(t))
}

func describeWork(t Task) string {
	switch t := t.(type) {
	case nil:
		return "empty op"
	case *Launch:
		return t.describe()
	case *Copy:
		return "Copy to " + t.Dst.describe()
	case *Fill:
		return "Fill of " + t.Dst.describe()
	case *Transfer:
		return Title(t) + " of " + t.View.describe()
	case *Host:
		return t.describe()
	case Seq:
		return "Seq of " + counted(len(t), "op")
	case *Choice:
		return "an algorithm for each kind of device"
	case *Graph:
		return "graph of " + counted(len(t.Nodes), "node")
	case *Branch:
		return "branch with " + counted(len(t.Cases), "case")
	case *Loop:
		if t.Cond == nil {
			return "loop that runs " + counted(t.Count, "time")
		}
		return "loop on " + t.Cond.describe()
	}
	return Title(t)
}

func (l *Launch) describe() string {
	text := "kernel " + l.Code.IR.Name
	switch {
	case l.Code.IR.Threaded:
		return text + " on " + DescribeGrid(l.Range, l.Threads)
	case l.Range.Rank > 0:
		return fmt.Sprintf("%s over %v", text, l.Prefix.Spell(l.Range))
	}
	return text
}

// DescribeGrid words the indices of some blocks, in z, y and x, and the size of each, in x, y and z.
func DescribeGrid(blocks Box, threads [3]int) string {
	return fmt.Sprintf("%d×%d×%d blocks of %d×%d×%d threads", blocks.Hi[2], blocks.Hi[1], blocks.Hi[0], threads[0], threads[1], threads[2])
}

func (h *Host) describe() string {
	switch {
	case h.View == nil:
		return Title(h)
	case h.Update:
		return "Update of " + h.View.describe()
	}
	return "Read of " + h.View.describe()
}

// describe gives the name of the view's array, and the view's shape.
func (v *View) describe() string {
	return fmt.Sprintf("%s (%s)", cmp.Or(v.Buffer.Name(), "an array"), v.Shape())
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
