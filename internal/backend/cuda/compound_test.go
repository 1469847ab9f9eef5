package cuda

import (
	"testing"

	"github.com/braid-gpu/braid/internal/plan"
)

// A new kernel may get the address of one that was collected. Overwriting the old one makes that certain.
func TestAKernelAtAnOldAddressGivesACompoundANewKey(t *testing.T) {
	code := storeOf(1)
	folded := &plan.Folded{Stages: []plan.Stage{{Launch: &plan.Launch{Code: code, Args: []plan.Arg{{View: wordsView(t)}}}}}}
	first := hopper.folded(folded, false).key
	if again := hopper.folded(folded, false).key; again != first {
		t.Fatalf("one compound has the keys %q and %q", first, again)
	}

	*code = *storeOf(2)
	if hopper.folded(folded, false).key == first {
		t.Errorf("compounds of different kernels share the key %q", first)
	}
}
