package plan

import (
	"strings"
	"testing"
)

func TestVerifyFindsWhatIsWrong(t *testing.T) {
	array := newArray(t, 4)
	beyond := *array
	beyond.Offset = 4
	temp := array.On(array.Buffer.Twin())
	copying := Stage{Launch: Kernels(nil, &Copy{Dst: array, Src: newArray(t, 4)})[0]}
	scalar := pointer(newArray(t))
	setting := Stage{Launch: Kernels(nil, &Fill{Dst: scalar, Value: make([]byte, 4)})[0]}
	persistent := func(change func(*Persistent)) *Graph {
		p := &Persistent{Phases: [][]Stage{{setting}}, Steps: []Step{{Replicated: true}}, EndBarrier: true, Scalars: []*View{scalar}}
		change(p)
		return GraphOf(&Loop{Cond: scalar, Body: GraphOf(p)})
	}
	if err := (&Plan{Graph: persistent(func(*Persistent) {})}).Verify(); err != nil {
		t.Fatal(err)
	}
	for want, g := range map[string]*Graph{
		"not an earlier one":      {Nodes: []Node{{Deps: []int{0}}}},
		"has not been lowered":    GraphOf(&Loop{Count: 1, Body: GraphOf(Seq{})}),
		"holds an event":          GraphOf(&Loop{Count: 1, Body: GraphOf(new(Signal))}),
		"is used from 4 to 20":    GraphOf(writer(&beyond)),
		"does not list":           GraphOf(writer(temp)),
		"0 arguments for 2":       GraphOf(&Launch{Code: copying.Code}),
		"neither one launch":      GraphOf(&Folded{Stages: []Stage{setting, copying}}),
		"not the whole body":      GraphOf(new(Persistent)),
		"has no barrier":          persistent(func(p *Persistent) { p.EndBarrier = false }),
		"is no scalar":            persistent(func(p *Persistent) { p.Cond = -1 }),
		"not every block writes":  persistent(func(p *Persistent) { p.Steps[0].Replicated = false }),
		"more than their buffers": persistent(func(p *Persistent) { p.Phases = append(p.Phases, []Stage{copying}) }),
	} {
		if err := (&Plan{Graph: g}).Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestVerifyOrderLooksIntoStages(t *testing.T) {
	array := newArray(t, 4)
	folded := &Folded{Stages: []Stage{{Launch: Kernels(nil, &Copy{Dst: array, Src: newArray(t, 4)})[0]}}}
	g := &Graph{Nodes: []Node{{Task: folded}, {Task: reader(array)}}}
	if g.VerifyOrder() == nil {
		t.Error("a reader need not follow a folded writer")
	}
	g.Nodes[1].Deps = []int{0}
	if err := g.VerifyOrder(); err != nil {
		t.Error(err)
	}
}
