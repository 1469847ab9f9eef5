package plan

// This file copies tasks, with other views in the place of theirs.

import "slices"

// Rebind returns a task like t, which has not been optimised, with each view
// replaced. It may call replace with nil.
func Rebind(t Task, replace func(*View) *View) Task {
	switch t := t.(type) {
	case Seq:
		seq := make(Seq, len(t))
		for i, part := range t {
			seq[i] = Rebind(part, replace)
		}
		return seq
	case *Named:
		return &Named{t.Name, Rebind(t.Task, replace)}
	case *Graph:
		return t.rebind(replace)
	case *Launch:
		bound := *t
		bound.Args = slices.Clone(t.Args)
		for i, a := range t.Args {
			bound.Args[i].View = replace(a.View)
		}
		return &bound
	case *Foreign:
		return t.withViews(replace)
	case *Copy:
		return &Copy{Dst: replace(t.Dst), Src: replace(t.Src), Made: t.Made}
	case *Fill:
		return &Fill{Dst: replace(t.Dst), Value: t.Value, Made: t.Made, Implicit: t.Implicit}
	case *Transfer:
		return &Transfer{View: replace(t.View), Slice: t.Slice, Download: t.Download, Only: t.Only, Made: t.Made}
	case *Host:
		return &Host{Func: t.Func, View: replace(t.View), Update: t.Update, Brief: t.Brief, Made: t.Made}
	case *Branch:
		b := &Branch{Selector: replace(t.Selector), Signed: t.Signed, Boolean: t.Boolean, Made: t.Made}
		for _, c := range t.Cases {
			b.Cases = append(b.Cases, c.rebind(replace))
		}
		return b
	case *Loop:
		return &Loop{Cond: replace(t.Cond), TestFirst: t.TestFirst, Count: t.Count, Body: t.Body.rebind(replace), Made: t.Made}
	}
	return t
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

func (g *Graph) rebind(replace func(*View) *View) *Graph {
	bound := &Graph{Nodes: slices.Clone(g.Nodes)}
	for i, n := range g.Nodes {
		bound.Nodes[i].Task = Rebind(n.Task, replace)
	}
	return bound
}
