package flow_test

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A switchyard is the CPU posing as a GPU. It notes the track of each kernel, and runs it at once.
type switchyard struct {
	*cpu.Device
	tracks []int
}

type switchyardQueue struct {
	backend.Queue
	yard *switchyard
}

func (y *switchyard) NewQueue(priority int) (backend.Queue, error) {
	q, err := y.Device.NewQueue(priority)
	return switchyardQueue{q, y}, err
}

func (*switchyard) Compile(*plan.Graph) (backend.CompiledGraph, error) {
	return nil, errors.ErrUnsupported
}

func (q switchyardQueue) IssueOn(track int, t plan.Task, site errs.Site) error {
	q.yard.tracks = append(q.yard.tracks, track)
	return q.Issue(t, site)
}

func (switchyardQueue) LaunchOn(int, backend.CompiledGraph) error { return errors.ErrUnsupported }
func (switchyardQueue) Mark(_, _ int) error                       { return nil }
func (switchyardQueue) Follow(_, _ int) error                     { return nil }
func (switchyardQueue) Join() error                               { return nil }
func (switchyardQueue) Reached(int) (bool, error)                 { return true, nil }
func (switchyardQueue) NeedsWait() bool                           { return false }

func TestIndependentKernelsSpreadOverStreams(t *testing.T) {
	host, err := cpu.Open()
	OK(t, err)
	yard := &switchyard{Device: host}
	dev := (*braid.Device)(core.NewDevice(engine.Open(yard)))
	defer dev.Close()

	f, start, counts := flow.New(dev), newLatch(), make([]int, 3)
	a := flow.Bind(f, counts)
	f.Do(braid.Fill(a, 1), braid.Host(start.wait))
	for _, i := range []int{0, 1, 2, 1, 0, 2} {
		f.Do(bumpOp(cell(a, i)))
	}
	start.open()
	OK(t, f.Finish(Context(t)))
	Equal(t, counts, []int{3, 3, 3})
	Equal(t, yard.tracks[1:], []int{0, 1, 2, 1, 0, 2})
}
