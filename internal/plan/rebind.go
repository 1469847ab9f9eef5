package plan

// This file copies tasks, with other views in the place of theirs.

import "slices"

// Rebind returns a task like t, which has not been optimised, with each view
// replaced. It may call replace with nil.
func Rebind(t Task, replace func(*View) *View) Task {
	return rebuild(t, func(part Task) Task { return rebindOwn(part, replace) })
}

// rebindOwn is Rebind without the tasks within t.
func rebindOwn(t Task, replace func(*View) *View) Task {
	switch t := t.(type) {
	case *Launch:
		bound := *t
		bound.Args = slices.Clone(t.Args)
		for i, a := range t.Args {
			bound.Args[i].View = replace(a.View)
		}
		if t.Prefix != nil {
			bound.Prefix = t.Prefix.withCount(replace(t.Prefix.Count))
		}
		return &bound
	case *Foreign:
		return t.withViews(replace)
	case *Copy:
		return &Copy{Dst: replace(t.Dst), Src: replace(t.Src), Made: t.Made}
	case *Fill:
		return &Fill{Dst: replace(t.Dst), Value: t.Value, Made: t.Made, Implicit: t.Implicit}
	case *Transfer:
		bound := *t
		bound.View = replace(t.View)
		return &bound
	case *Host:
		return &Host{Func: t.Func, View: replace(t.View), Update: t.Update, Brief: t.Brief, Made: t.Made}
	case *Branch:
		bound := *t
		bound.Selector = replace(t.Selector)
		return &bound
	case *Loop:
		bound := *t
		bound.Cond = replace(t.Cond)
		bound.Number = replace(t.Number)
		return &bound
	}
	return t
}

// rebuild returns a task like t in which each task, other than a stage, is what
// change makes of it. That must not modify its argument, whose parts have been changed already.
func rebuild(t Task, change func(Task) Task) Task {
	switch t := t.(type) {
	case Seq:
		seq := make(Seq, len(t))
		for i, part := range t {
			seq[i] = rebuild(part, change)
		}
		return seq
	case *Named:
		return &Named{t.Name, rebuild(t.Task, change)}
	case *Graph:
		return t.rebuild(change)
	case *Branch:
		branch := *t
		branch.Cases = nil
		for _, c := range t.Cases {
			branch.Cases = append(branch.Cases, c.rebuild(change))
		}
		return change(&branch)
	case *Loop:
		loop := *t
		loop.Body = t.Body.rebuild(change)
		return change(&loop)
	}
	return change(t)
}

// WithTwins returns a task like t in which a new temporary takes the place of each of some buffers.
func WithTwins(t Task, buffers []*Buffer) Task {
	twins := make(map[*Buffer]*Buffer, len(buffers))
	for _, b := range buffers {
		twins[b] = b.Twin()
	}
	return withBuffers(t, twins)
}

// withBuffers returns a task like t in which some buffers are replaced with others of the same shape.
func withBuffers(t Task, replacements map[*Buffer]*Buffer) Task {
	return Rebind(t, func(v *View) *View {
		if v == nil || replacements[v.Buffer] == nil {
			return v
		}
		return v.On(replacements[v.Buffer])
	})
}

func (g *Graph) rebuild(change func(Task) Task) *Graph {
	rebuilt := &Graph{Nodes: slices.Clone(g.Nodes)}
	for i, n := range g.Nodes {
		rebuilt.Nodes[i].Task = rebuild(n.Task, change)
	}
	return rebuilt
}
