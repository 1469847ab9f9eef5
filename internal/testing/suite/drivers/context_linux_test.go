package drivers

import (
	"runtime"
	"testing"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver/standin"
	"github.com/braid-gpu/braid/internal/plan"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// An update of a graph makes Braid's context current once for all its driver calls, as
// cuda.Within does. Both run on goroutines of Braid's own, whose threads a test cannot
// choose, so this test calls the back end itself.
func TestAnotherLibrarysContextIsPutBackAfterAnUpdate(t *testing.T) {
	d, dev := install(t, standin.Config{})
	x := Zeros[int](t, dev, 4)
	newGraph := func() *plan.Graph { return plan.GraphOf(Distinct(t, bumpOp(x.Range(), x))) }
	program, err := BackendOf(t, dev).(backend.Compiler).Compile(newGraph())
	OK(t, err)
	defer program.Close()

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const theirs = 0x7000
	original := d.SwapContext(theirs)
	if !program.Update(newGraph()) {
		t.Error("the program cannot be updated")
	}
	if now := d.SwapContext(original); now != theirs {
		t.Errorf("the thread has the context %#x, want %#x", now, theirs)
	}
}
