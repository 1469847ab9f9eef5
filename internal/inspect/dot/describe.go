package dot

// This file says what the box of a task shows.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// colour is grey for a task that needs the host, green for foreign code, and blue for the rest.
func colour(t plan.Task) string {
	switch t.(type) {
	case *plan.Transfer, *plan.Host, *plan.Signal:
		return "#eeeeee"
	case *plan.Foreign:
		return "#d9ead3"
	}
	return "#d6e6f7"
}

// describe returns the label of a task: its title, its numbers, its arrays, and where it comes from.
func (d *drawing) describe(t plan.Task, site errs.Site) markup {
	label := []markup{bold(text(plan.Title(t)))}
	addLine := func(verb markup, items []markup) {
		if len(items) > 0 {
			label = append(label, small(dark, verb+join(items, ", ")))
		}
	}
	if l, ok := t.(*plan.Launch); ok {
		addLine("", scalarArguments(l))
	}
	addLine("reads ", d.names.list(parts(t, onlyReads)))
	addLine("updates ", d.names.list(parts(t, updates)))
	addLine("writes ", d.names.list(parts(t, onlyWrites)))
	label = append(label, origin(site))
	return join(label, "<br/>")
}

// scalarArguments returns name=value for each number and bool that a launch passes.
func scalarArguments(l *plan.Launch) (list []markup) {
	for i, arg := range l.Args {
		if p := l.Code.IR.Params[i]; p.Role == ir.Scalar && p.Type != ir.Void {
			list = append(list, text(p.Name+"="+p.Type.Format(arg.Bits)))
		}
	}
	return list
}

// origin shows the name of an op, if it has one, and the line that added it.
func origin(site errs.Site) markup {
	if name := site.Name(); name != "" {
		return small(grey, text(name)+", "+text(site.String()))
	}
	return small(grey, text(site.String()))
}
