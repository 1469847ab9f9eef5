package devicetest

import (
	"errors"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/backend/cpu/emulate"
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/engine"
	"github.com/braid-gpu/braid/internal/target"
)

// An interpreter is the CPU back end with each kernel's Go code swapped for its IR.
// Its plans are optimised as for a very small GPU.
type interpreter struct{ *cpu.Device }

type interpreterQueue struct{ backend.Queue }

func openInterpreter() (*braid.Device, error) {
	host, err := cpu.Open()
	if err != nil {
		return nil, err
	}
	return deviceOf(engine.Open(interpreter{host}))
}

func (d interpreter) Info() backend.Info {
	info := d.Device.Info()
	info.Name = Interpreter
	return info
}

func (interpreter) Target() target.Target {
	tiny := GPUTarget(2, 128)
	tiny.Rotation.BranchBytes = 128
	return tiny
}

func (d interpreter) NewQueue(priority int) (backend.Queue, error) {
	q, err := d.Device.NewQueue(priority)
	return interpreterQueue{q}, err
}

const lanes = 3

func (q interpreterQueue) Issue(t plan.Task, site errs.Site) (err error) {
	switch task := t.(type) {
	case *plan.Persistent:
		return runPersistent(task)
	case *plan.Folded:
		for i := 0; i < len(task.Stages) && err == nil; i++ {
			if task.Stages[i].Range.Size() == 0 {
				return errors.New("a folded launch has no indices, so a GPU could not shape it")
			}
			err = q.Issue(task.Stages[i].Launch, task.Stages[i].Site)
		}
		return err
	case *plan.Launch:
		if task.Range.Size() > 0 {
			t, err = interpretedOnce(task)
		}
	}
	if err != nil {
		return err
	}
	return q.Queue.Issue(t, site)
}

// interpreted returns a launch like l whose native code runs its IR.
func interpreted(l *plan.Launch) (*plan.Launch, error) {
	single := passes.Specialise(l.Code.IR, analysis.Prove(l.Code.IR, l.Facts(nil)), l.Disjoint())
	variants := emulate.Variants{Single: single, Lanes: lanes}
	err := single.Verify()
	if passes.CanJam(single) {
		offsets := make([][ir.MaxRank]int, lanes)
		for lane := range offsets {
			offsets[lane][single.Rank-1] = lane
		}
		variants.Jammed = passes.Jam(single, offsets)
		err = errors.Join(err, variants.Jammed.Verify())
	}
	if err != nil {
		return nil, err
	}
	launch, code := *l, *l.Code
	launch.Code, code.Native = &code, variants.Run
	return &launch, nil
}
