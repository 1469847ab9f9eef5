package devicetest

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
)

// CheckFlow records a flow on the CPU, and stops the test if its graph is empty or lacks an edge.
func CheckFlow(t testing.TB, build func(*flow.Flow)) {
	t.Helper()
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer dev.Close()
	g, err := flow.Record(dev, build)
	OK(t, err)
	if len(g.Edges()) == 0 {
		t.Fatal("the graph has no edges")
	}
	OK(t, g.Check())
}
