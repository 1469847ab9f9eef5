package plan

// This file goes through the tasks within a task.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
)

// Walk calls visit for t and every task within it, each before its parts.
func Walk(t Task, visit func(Task)) {
	visit(t)
	switch t := t.(type) {
	case Seq:
		for _, part := range t {
			Walk(part, visit)
		}
	case *Named:
		Walk(t.Task, visit)
	case *Choice:
		Walk(t.OnGPU, visit)
		Walk(t.OnCPU, visit)
	case *Graph:
		for _, n := range t.Nodes {
			Walk(n.Task, visit)
		}
	case *Branch:
		for _, c := range t.Cases {
			Walk(c, visit)
		}
	case *Loop:
		Walk(t.Body, visit)
	case *Folded, *Persistent, *Blocked:
		for _, s := range stagesOf(t) {
			visit(s.Launch)
		}
	case *Banded:
		for step := range t.tasks() {
			visit(step)
		}
	}
}

// stagesOf returns the stages of a Folded or a Blocked, or those of every phase of a Persistent.
func stagesOf(t Task) []Stage {
	switch t := t.(type) {
	case *Folded:
		return t.Stages
	case *Blocked:
		return t.Stages
	case *Persistent:
		return slices.Concat(t.Phases...)
	}
	return nil
}

// Contains reports whether t or any task within it is a T.
func Contains[T Task](t Task) (found bool) {
	Walk(t, func(part Task) {
		if _, ok := part.(T); ok {
			found = true
		}
	})
	return found
}

// WalkSeq calls visit for each task of a sequence, in order, with its name. It
// looks inside sequences and names, and leaves out what is nil.
func WalkSeq(t Task, name string, visit func(t Task, name string)) {
	switch t := t.(type) {
	case nil:
		return
	case Seq:
		for _, part := range t {
			WalkSeq(part, name, visit)
		}
	case *Named:
		WalkSeq(t.Task, errs.JoinNames(name, t.Name), visit)
	default:
		visit(t, name)
	}
}

// Bodies returns the graphs of a branch or loop.
func Bodies(t Task) []*Graph {
	switch t := t.(type) {
	case *Branch:
		return t.Cases
	case *Loop:
		return []*Graph{t.Body}
	}
	return nil
}

// NeedsHost reports whether t, or a task within it, involves Go code or Go memory.
func NeedsHost(t Task) (needs bool) {
	Walk(t, func(part Task) {
		switch part.(type) {
		case *Transfer, *Host, *Signal:
			needs = true
		}
	})
	return needs
}
