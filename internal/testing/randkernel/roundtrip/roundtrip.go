// Package roundtrip checks in the interpreter that a kernel means the
// same after it has been converted to regions and back to a graph.
package roundtrip

import (
	"errors"
	"fmt"
	"maps"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// Check converts a kernel to regions and back, and runs both forms. It returns an error unless
// they make the same accesses, print the same, have the same faults and leave the same memory.
func Check(k *ir.Kernel, launch Launch) error {
	tree := region.Of(k)
	if err := tree.Verify(); err != nil {
		return err
	}
	want := Run(k, launch)
	got := Run(tree.Graph(), launch)
	for thread, index := range launch.Indices {
		if err := compareEvents(got.Events[thread], want.Events[thread]); err != nil {
			return fmt.Errorf("after the round trip, at index %v: %w", index, err)
		}
	}
	if !maps.Equal(got.memory, want.memory) {
		return errors.New("after the round trip, the kernel leaves other values in memory")
	}
	return nil
}

func compareEvents(got, want []Event) error {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Errorf("event %d is %+v, want %+v", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("there are %d events, want %d", len(got), len(want))
	}
	return nil
}
