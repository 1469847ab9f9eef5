package cuda

import (
	"testing"

	"github.com/braid-gpu/braid/internal/plan"
)

func TestAKernelDecidesOnlyAfterTwoOthers(t *testing.T) {
	some, _ := plan.NewView(0, 8, []int{4})
	none, _ := plan.NewView(0, 8, []int{0})
	fill := plan.Zero(some.Buffer)
	for name, c := range map[string]struct {
		before []plan.Task
		want   bool
	}{
		"nothing":                  {nil, false},
		"a fill and an empty node": {[]plan.Task{fill, nil}, false},
		"a fill and an empty copy": {[]plan.Task{fill, &plan.Copy{Dst: none, Src: none}}, false},
		"a fill":                   {[]plan.Task{fill}, false},
		"two fills":                {[]plan.Task{fill, fill}, true},
	} {
		body := new(plan.Graph)
		var deps []int
		for i, task := range append(c.before, new(plan.Folded)) {
			body.Nodes = append(body.Nodes, plan.Node{Task: task, Deps: deps})
			deps = []int{i}
		}
		if got := decidesItself(body); got != c.want {
			t.Errorf("after %s, a kernel decides: %v", name, got)
		}
	}
}
