package plan

// This file decides which line of the user's program stands for a task in errors,
// pictures and traces: the one that made its op, under the names of the ops around it.

import (
	"cmp"

	"github.com/braid-gpu/braid/internal/errs"
)

// SiteOf returns the site that errors name for a task that has not been lowered:
// the call that made its op if that is known, or else the one that submitted it.
func SiteOf(t Task, submitted errs.Site) errs.Site { return cmp.Or(madeAt(t), submitted) }

// SetMade tells a new task which call is making its op. A task that only groups others has no site.
func SetMade(t Task, site errs.Site) {
	if made := madeField(t); made != nil {
		*made = site
	}
}

func madeAt(t Task) errs.Site {
	if made := madeField(t); made != nil {
		return *made
	}
	return 0
}

func madeField(t Task) *errs.Site {
	switch t := t.(type) {
	case *Launch:
		return &t.Made
	case *Foreign:
		return &t.Made
	case *Copy:
		return &t.Made
	case *Fill:
		return &t.Made
	case *Transfer:
		return &t.Made
	case *Host:
		return &t.Made
	case *Signal:
		return &t.Made
	case *Branch:
		return &t.Made
	case *Loop:
		return &t.Made
	}
	return nil
}

// A namedCall is a line of the program together with the name of an op.
type namedCall struct {
	call errs.Site
	name string
}

// named returns a site for a call that also carries a name, and lasts as long as the plan.
func (l *lowerer) named(call errs.Site, name string) errs.Site {
	if name == "" {
		return call
	}
	key := namedCall{call, name}
	if site, known := l.labelled[key]; known {
		return site
	}
	if l.labelled == nil {
		l.labelled = map[namedCall]errs.Site{}
	}
	label := call.Label(name)
	l.labels = append(l.labels, label)
	l.labelled[key] = label.Site
	return label.Site
}

// within returns the site of a part of an op. It is inner, unless that is 0, and
// takes the name of the op around it, unless it has one already.
func (l *lowerer) within(around, inner errs.Site) errs.Site {
	switch {
	case inner == 0:
		return around
	case inner.Name() != "":
		return inner
	}
	return l.named(inner, around.Name())
}
