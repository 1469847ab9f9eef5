package dispatch

import (
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// storeOf returns a kernel that sets its one argument to a constant.
func storeOf(value uint64) *plan.Code {
	b := ir.NewBuilder(&ir.Kernel{Name: "store", Params: []ir.Param{{Role: ir.Array, Type: ir.I64}}})
	b.Op(ir.Store, ir.Void, b.Const(ir.I64, value))
	b.Op(ir.Return, ir.Void)
	return plan.NewCode(b.Finish(), nil)
}

// A new kernel may get the address of one that was collected. Overwriting the old one makes that certain.
func TestAKernelAtAnOldAddressGivesACompoundANewKey(t *testing.T) {
	code := storeOf(1)
	launch := &plan.Launch{Code: code, Args: []plan.Arg{{View: newView(t, 8, nil)}}}
	folded := &plan.Folded{Stages: []plan.Stage{{Launch: launch}}}
	key := func() Key { return ForFolded(folded, false, &hopper).Key }
	first := key()
	if again := key(); again != first {
		t.Fatalf("one compound has the keys %v and %v", first, again)
	}

	*code = *storeOf(2)
	if key() == first {
		t.Errorf("compounds of different kernels share the key %v", first)
	}
}
