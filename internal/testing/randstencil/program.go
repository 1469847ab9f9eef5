// Package randstencil makes random stencil programs, which must leave the same bytes with the optimiser on and off.
//
// A program is a few sweeps over grids of one to three dimensions, in loops and branches, perhaps with ghost cells,
// point sources, probes, reductions and a fault. It uses only the public API. Its variety comes from the arguments
// of ordinary kernels and from how they are put together. It has no race, and no result depends on the order of a reduction.
//
// The generator works directly on a device: [Build] makes the arrays and ops that follow from a seed, and their text.
// [BuildOracle] makes the same program in a form that leaves Braid nothing to decide.
//
// One test runs them on a CPU that bands grids of any size, as if it had one core or several.
//
// The tests have these flags, and BRAID_DEVICE picks one device:
//
//	-programs 5000           run so many
//	-first 17 -programs 1    run one seed alone; -v prints it
//	-shard 3/16              run every 16th of them, starting with the one numbered 3 from 0
//	-large                   use a GPU's sizes on any device, to repeat a failure without one
package randstencil

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/braid-gpu/braid"
)

// A way is how a program is given to its device.
type way string

const (
	asOneNode    way = "a graph of one node"
	asChain      way = "a graph with a node for each statement"
	asStreamWork way = "one Do of a stream"
)

// A Program is the arrays and the ops that follow from a seed, on one device.
type Program struct {
	dev        *braid.Device
	buffers    []*buffer
	statements []statement
	way        way
	launches   int
	// mayFault is set if a fault has been planted. A loop may still end before it.
	mayFault bool
	// faultsAtOneIndex is set if only one index of the faulting kernel can fault.
	faultsAtOneIndex bool
	// err is the first failure to make an array.
	err error

	// Explanation is what the optimiser said. [Program.Run] sets it, unless the program runs on a stream.
	Explanation string
	// Fault is the fault that ended the run, or nil.
	Fault *braid.Fault
}

// Build returns the program of a seed, ready to run on a device.
func Build(dev *braid.Device, seed uint64, scale Scale) *Program {
	return newGenerator(dev, seed, scale).generate()
}

// BuildOracle is Build for the program that says what is right. Its Temps are ordinary arrays that it
// zeroes itself, and a host function stands between any two ops. So its result does not depend on what
// Braid infers about the elements that a kernel uses.
func BuildOracle(dev *braid.Device, seed uint64, scale Scale) *Program {
	g := newGenerator(dev, seed, scale)
	g.isOracle = true
	return g.generate()
}

// String returns the program's arrays and statements, one to a line.
func (p *Program) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "// as %s; launches: %d\n", p.way, p.launches)
	for _, b := range p.buffers {
		fmt.Fprintln(&text, b.declaration)
	}
	for _, s := range p.statements {
		fmt.Fprintln(&text, strings.Join(s.lines, "\n"))
	}
	return text.String()
}

// Run runs the program, fetches its arrays and releases them. A planted fault is no error. It can be called once.
func (p *Program) Run(ctx context.Context) (err error) {
	stream := p.dev.NewStream()
	defer func() { err = errors.Join(err, stream.Close(), p.closeBuffers()) }()
	if p.err != nil {
		return p.err
	}

	for _, b := range p.buffers {
		stream.Do(b.upload)
	}
	if p.mayFault {
		// A fault may stop work that came before it on the stream, if that has other arrays.
		if err := stream.Sync(ctx); err != nil {
			return err
		}
	}
	err = p.launch(ctx, stream)
	if fault, isFault := errors.AsType[*braid.Fault](err); isFault && p.mayFault {
		p.Fault = fault
	} else if err != nil {
		return err
	}
	for _, b := range p.buffers {
		stream.Do(b.download)
	}
	return stream.Sync(ctx)
}

func (p *Program) closeBuffers() (err error) {
	for _, b := range p.buffers {
		err = errors.Join(err, b.close())
	}
	return err
}

// ops returns the op of each statement.
func (p *Program) ops() []braid.Op {
	ops := make([]braid.Op, len(p.statements))
	for i, s := range p.statements {
		ops[i] = s.op
	}
	return ops
}

// launch runs the statements, and waits for them.
func (p *Program) launch(ctx context.Context, stream *braid.Stream) error {
	ops := p.ops()
	if p.way == asStreamWork {
		stream.Do(ops...)
		return stream.Sync(ctx)
	}
	if p.way == asOneNode {
		ops = []braid.Op{braid.Seq(ops...)}
	}

	graph := braid.NewGraph(p.dev)
	defer graph.Close()
	node := graph.Root()
	for _, op := range ops {
		node = node.Then(op)
	}
	exec, err := graph.Instantiate()
	if err != nil {
		return err
	}
	defer exec.Close()
	p.Explanation, err = exec.Explain()
	if err != nil {
		return err
	}
	for range p.launches {
		exec.Launch(stream)
	}
	return stream.Sync(ctx)
}

// Differs returns the first difference between what a program and its oracle did, or nil. Both must have run.
// After a fault, only the elements that the program could not write are specified.
func (p *Program) Differs(oracle *Program) error {
	if got, want := p.describeFault(), oracle.describeFault(); got != want {
		return fmt.Errorf("got %s, want %s", got, want)
	}
	for i, b := range p.buffers {
		if b.isTemp {
			continue
		}
		err := b.checkUntouched()
		if err == nil && p.Fault == nil {
			err = b.checkEqual(oracle.buffers[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// describeFault gives those parts of the fault that are the same on every device.
func (p *Program) describeFault() string {
	f := p.Fault
	if f == nil {
		return "no fault"
	}
	text := fmt.Sprintf("the fault %q of %s at %s:%d in pass %d", f.Reason, f.Kernel, f.File, f.Line, f.Pass)
	if p.faultsAtOneIndex {
		text += fmt.Sprint(" for index ", f.Index)
	}
	return text
}
