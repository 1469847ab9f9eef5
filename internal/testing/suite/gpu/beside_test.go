package gpu

import (
	"errors"
	"flag"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

var meetings = flag.Int("meetings", 400, "how often conditionals that are side by side end together")

// stagger counts its calls, and takes a time that changes from one to the next.
//
//braid:kernel
func stagger(calls *int, noise *uint32, fails bool) {
	*calls++
	for range *noise >> 25 {
		*noise = *noise*1664525 + 1013904223
	}
	*noise = *noise*22695477 + 1
	if fails {
		panic("as planned")
	}
}

// A wrapper returns what runs an op twice, in a branch, a loop or neither.
type wrapper func(braid.Op) braid.Op

// sideBySide returns ops that are independent of each other, one for each wrapper. Each has
// three independent chains of kernels within it. The last kernel of all faults if it is to.
func sideBySide(t *testing.T, dev *braid.Device, wrappers []wrapper, fails bool) (ops []braid.Op, calls *braid.Array[int]) {
	const chains = 3
	calls = Zeros[int](t, dev, len(wrappers), chains)
	noise := Array(t, dev, Sequence(calls.Len(), func(i int) uint32 { return uint32(i) << 25 }), len(wrappers), chains)
	for i, wrap := range wrappers {
		var steps []braid.Op
		for chain := range chains {
			step := func(fails bool) braid.Op { return staggerOp(calls.Sub(i).Sub(chain), noise.Sub(i).Sub(chain), fails) }
			isLast := i == len(wrappers)-1 && chain == chains-1
			steps = append(steps, slices.Repeat([]braid.Op{step(false)}, chain)...)
			steps = append(steps, step(fails && isLast))
		}
		ops = append(ops, wrap(braid.Seq(steps...)))
	}
	return ops, calls
}

// A driver can lose the end of conditional nodes that run side by side, and then never goes on.
func TestConditionalsSideBySideAlwaysEnd(t *testing.T) {
	t.Setenv("BRAID_OPT", "0")
	GPU(t, func(t *testing.T, dev *braid.Device) {
		yes := Array(t, dev, []bool{true})
		loop := func(op braid.Op) braid.Op { return braid.Repeat(2, op) }
		laterLoop := func(op braid.Op) braid.Op { return braid.Seq(op, braid.Repeat(1, op)) }
		branch := func(op braid.Op) braid.Op { return braid.If(yes, braid.Seq(op, op), braid.Op{}) }
		plain := func(op braid.Op) braid.Op { return braid.Seq(op, op) }
		for name, wrappers := range map[string][]wrapper{
			"loops":    {loop, loop, plain},
			"chains":   {laterLoop, laterLoop, plain},
			"branches": {branch, branch, branch},
			"kernels":  {branch, plain, plain},
		} {
			for place, enclose := range map[string]wrapper{"inside": loop, "outside": plain} {
				t.Run(name+"-"+place+"-ending", func(t *testing.T) {
					ops, calls := sideBySide(t, dev, wrappers, false)
					OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, enclose(braid.Seq(ops...)))), *meetings))
					Holds(t, dev, calls, slices.Repeat([]int{4 * *meetings, 8 * *meetings, 12 * *meetings}, len(wrappers))...)
				})
				t.Run(name+"-"+place+"-faulting", func(t *testing.T) {
					ops, _ := sideBySide(t, dev, wrappers, true)
					e := Instantiate(t, GraphOf(dev, enclose(braid.Seq(ops...))))
					for range *meetings / 4 {
						if fault, ok := errors.AsType[*braid.Fault](Launch(t, dev, e, 1)); !ok || fault.Reason != "as planned" {
							t.Fatalf("got the fault %v", fault)
						}
					}
				})
			}
		}
	})
}
