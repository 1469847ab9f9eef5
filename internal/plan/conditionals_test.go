package plan

import (
	"reflect"
	"testing"
)

func TestConditionalsOfABodyFollowEachOther(t *testing.T) {
	var (
		first, second = &Loop{Count: 1, Body: new(Graph)}, &Loop{Count: 2, Body: new(Graph)}
		branch        = &Branch{Cases: []*Graph{{}}}
		before, after = &Fill{Value: []byte{1}}, &Fill{Value: []byte{2}}
	)
	beside := &Graph{Nodes: []Node{{Task: first}, {Task: after, Deps: []int{0}}, {Task: before}, {Task: second, Deps: []int{2}}, {Task: branch}}}
	chained := &Graph{Nodes: []Node{{Task: before}, {Task: branch}, {Task: first, Deps: []int{1}}, {Task: second, Deps: []int{0, 2}}, {Task: after, Deps: []int{2}}}}
	around := func(body *Graph) *Graph {
		return &Graph{Nodes: []Node{{Task: &Loop{Count: 3, Body: body}}, {Task: &Branch{Cases: []*Graph{body}}}}}
	}
	if got := OneConditionalAtATime(around(beside)); !reflect.DeepEqual(got, around(chained)) {
		t.Errorf("got the body %+v, want %+v", got.Nodes[0].Task.(*Loop).Body, chained)
	}
	if got := OneConditionalAtATime(beside); !reflect.DeepEqual(got, beside) {
		t.Errorf("nodes outside any body have become %+v", got)
	}
}
