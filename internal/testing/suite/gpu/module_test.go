package gpu

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func bump(i kernel.Index, x []int) { x[i]++ }

//braid:kernel
func gather(i kernel.Index, dst, from []int) { dst[i] = from[from[i]] }

func TestWorkSurvivesTheEvictionOfModules(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		const kernels = 1200 // more than twice what a device keeps
		x, y := Zeros[int](t, dev, 2), Zeros[int](t, dev, 2)
		newKernel := func() *plan.Launch { return Distinct(t, bumpOp(x.Range(), x)) }
		before := driver.Handles()["module"]

		loop := Instantiate(t, GraphOf(dev, braid.Repeat(10, bumpOp(y.Range(), y))))
		OK(t, Launch(t, dev, loop, 1))
		faulty, q := QueueOf(t, dev), QueueOf(t, dev)
		OK(t, faulty.Issue(Distinct(t, gatherOp(x.Range(), Zeros[int](t, dev, 2), Array(t, dev, []int{0, 9}))), 0))
		first := newKernel()
		OK(t, q.Issue(first, 0))
		p, err := BackendOf(t, dev).(backend.Compiler).Compile(plan.GraphOf(newKernel()))
		OK(t, err)
		for range kernels / 2 {
			if !p.Update(plan.GraphOf(newKernel())) {
				t.Fatal("the program cannot be updated")
			}
			OK(t, errors.Join(p.Launch(q), q.Issue(newKernel(), 0)))
		}
		OK(t, errors.Join(q.Issue(first, 0), q.Wait(), Launch(t, dev, loop, 1)))
		p.Close()

		Holds(t, dev, x, kernels+2, kernels+2)
		Holds(t, dev, y, 20, 20)
		if fault, ok := errors.AsType[*braid.Fault](faulty.Wait()); !ok || fault.Kernel != "gather" || fault.Index[0] != 1 {
			t.Errorf("the fault is %v", fault)
		}
		if kept := driver.Handles()["module"] - before; kept > kernels/2 {
			t.Errorf("%d modules are loaded", kept)
		}
	})
}
