package cuda

// This file compiles a plan's graph into a driver graph, and launches that. nodes.go adds the nodes.

import (
	"errors"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/control"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
)

// A program is an instantiated driver graph, with the memory and the modules that it uses.
// Its encoder's link is the start of a control.Header, which the graph's slots follow.
type program struct {
	encoder
	nodes  []node
	exec   driver.Exec
	ticket int // destroys the driver graph and its executable
	linked linkVersion

	hasLoops    bool
	hasBranches bool // it has conditional nodes other than loops
	hasForeign  bool
	prints      bool
	mayFault    bool // while it is being built or updated, this covers only the nodes so far

	modules map[*module]int // how often the graph holds each
	memory  []plan.Memory
	spare   span // what is left of the latest allocation

	// These are used only while it is being built.
	nextSlot    uint64 // the address of the first free slot
	passAddress uint64 // of the Pass in the slot of the loop whose body is being filled, or 0
	depth       int    // how many conditional bodies are around the nodes that are being added
}

// A span is device memory that belongs to a program.
type span struct {
	address uint64
	bytes   int
}

const (
	headerBytes = int(unsafe.Sizeof(control.Header{}))
	slotBytes   = int(unsafe.Sizeof(control.Slot{}))
)

// Compile implements [backend.Compiler].
func (d *Device) Compile(g *plan.Graph) (backend.Program, error) {
	if d.mayNeedSplitting(g) {
		return d.compileSplit(g)
	}
	p, err := d.newProgram(g)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (d *Device) newProgram(g *plan.Graph) (*program, error) {
	p := &program{encoder: encoder{device: d}, modules: map[*module]int{}}
	if err := p.build(g); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *program) build(g *plan.Graph) (err error) {
	if err := p.device.awaitZeros(g); err != nil {
		return err
	}
	g = resumable(g)
	loops, branches := countConditionals(g)
	p.hasLoops = loops > 0
	p.hasBranches = branches > 0
	slots := loops + branches
	if slots > 0 {
		p.device.warmUpOnce(g)
	}

	stateBytes := headerBytes + slots*slotBytes
	p.link, err = p.alloc(stateBytes)
	if err != nil {
		return err
	}
	p.nextSlot = p.link + uint64(headerBytes)
	endOfSlots := p.link + uint64(stateBytes)

	graph, exec, err := p.newGraph()
	if err != nil {
		return err
	}
	var first []driver.Node
	if p.hasLoops {
		begin, err := p.addControl(graph, nil, control.Begin, p.link, endOfSlots)
		if err != nil {
			return err
		}
		first = []driver.Node{begin}
	}
	p.nodes, err = p.addNodes(graph, first, g, nil)
	if err != nil {
		return err
	}
	err = p.device.card.withRetry(func() (err error) {
		p.exec, err = p.device.ctx.Instantiate(graph)
		return err
	})
	if err != nil {
		return err
	}
	*exec = p.exec
	return nil
}

// countConditionals returns the numbers of loops and of branches in a graph, at any depth.
func countConditionals(g *plan.Graph) (loops, branches int) {
	plan.Walk(g, func(t plan.Task) {
		switch t.(type) {
		case *plan.Loop:
			loops++
		case *plan.Branch:
			branches++
		}
	})
	return loops, branches
}

// newGraph returns an empty driver graph, and the place for its executable. The program's ticket
// destroys both and drops its modules. The graph outlasts instantiation because Update names its nodes.
func (p *program) newGraph() (driver.Graph, *driver.Exec, error) {
	ctx := p.device.ctx
	graph, err := ctx.NewGraph()
	if err != nil {
		return 0, nil, err
	}
	// The release does not refer to the program, so that it keeps none of the plan's arrays alive.
	exec := new(driver.Exec)
	modules := p.modules
	p.ticket = p.device.resources.addGraph(func() (err error) {
		if *exec != 0 {
			err = ctx.DestroyExec(*exec)
		}
		err = errors.Join(err, ctx.DestroyGraph(graph))
		for m, holds := range modules {
			m.holders.Add(-int64(holds))
		}
		return err
	})
	return graph, exec, nil
}

// Launch implements [backend.Program].
func (p *program) Launch(on backend.Queue) error {
	q := on.(*queue)
	if p.hasForeign {
		faulted, err := q.awaitFaults()
		if faulted || err != nil {
			return err
		}
	}
	if p.prints {
		for m := range p.modules {
			if err := q.expectLinesOf(m); err != nil {
				return err
			}
		}
	}
	if err := p.linkTo(q); err != nil {
		return err
	}
	return q.start(p)
}

// Close implements [backend.Program].
func (p *program) Close() {
	if p.hasLoops || p.hasBranches { // destroying conditional nodes waits until the GPU is idle
		p.device.releaseLater(p.ticket)
	} else {
		p.device.resources.release(p.ticket)
	}
	for _, memory := range p.memory {
		p.device.Free(memory)
	}
}

// alloc returns the address of zeroed memory that lasts as long as the program.
// It cuts that from the end of larger allocations, which double in size up to a limit.
func (p *program) alloc(bytes int) (uint64, error) {
	const (
		cacheLineBytes = 128
		firstBytes     = 4 << 10
		maxDoublings   = 8
	)
	bytes = roundUp(bytes, cacheLineBytes)
	if bytes > p.spare.bytes {
		size := max(bytes, firstBytes<<min(len(p.memory), maxDoublings))
		memory, err := p.device.allocZeroed(size)
		if err != nil {
			return 0, err
		}
		p.spare = span{address: memory.Device, bytes: size}
		p.memory = append(p.memory, memory)
	}
	p.spare.bytes -= bytes
	return p.spare.address + uint64(p.spare.bytes), nil
}
