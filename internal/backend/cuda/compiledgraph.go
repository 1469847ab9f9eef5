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

// A compiledGraph is an instantiated driver graph, with the memory and the modules that it uses.
// Its encoder's link is the start of a control.Header, which the graph's slots follow.
type compiledGraph struct {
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

	modules  map[*module]int // how often the graph holds each
	memory   []plan.Memory
	spare    span // what is left of the latest allocation
	overflow graphOverflow

	// These are used only while it is being built.
	nextSlot    uint64 // the address of the first free slot
	passAddress uint64 // of the Pass in the slot of the loop whose body is being filled, or 0
	depth       int    // how many conditional bodies are around the nodes that are being added
}

// A span is device memory that belongs to a compiled graph.
type span struct {
	address uint64
	bytes   int
}

const (
	headerBytes = int(unsafe.Sizeof(control.Header{}))
	slotBytes   = int(unsafe.Sizeof(control.Slot{}))
)

// Compile implements [backend.Compiler].
func (d *Device) Compile(g *plan.Graph) (backend.CompiledGraph, error) {
	if d.mayNeedSplitting(g) {
		return d.compileSplit(g)
	}
	cg, err := d.newCompiledGraph(g)
	if err != nil {
		return nil, err
	}
	return cg, nil
}

func (d *Device) newCompiledGraph(g *plan.Graph) (*compiledGraph, error) {
	cg := &compiledGraph{encoder: encoder{device: d}, modules: map[*module]int{}}
	if err := cg.build(g); err != nil {
		cg.Close()
		return nil, err
	}
	return cg, nil
}

func (cg *compiledGraph) build(g *plan.Graph) (err error) {
	if err := cg.device.awaitZeros(g); err != nil {
		return err
	}
	g = forDriver(g)
	loops, branches := countConditionals(g)
	cg.hasLoops = loops > 0
	cg.hasBranches = branches > 0
	slots := loops + branches
	if slots > 0 {
		cg.device.warmUpOnce(g)
	}

	stateBytes := headerBytes + slots*slotBytes
	cg.link, err = cg.alloc(stateBytes)
	if err != nil {
		return err
	}
	cg.nextSlot = cg.link + uint64(headerBytes)
	endOfSlots := cg.link + uint64(stateBytes)

	graph, exec, err := cg.newGraph()
	if err != nil {
		return err
	}
	var first []driver.Node
	if cg.hasLoops {
		begin, err := cg.addControl(graph, nil, control.Begin, cg.link, endOfSlots)
		if err != nil {
			return err
		}
		first = []driver.Node{begin}
	}
	cg.nodes, err = cg.addNodes(graph, first, g, nil)
	if err != nil {
		return err
	}
	err = cg.device.card.withRetry(func() (err error) {
		cg.exec, err = cg.device.ctx.Instantiate(graph)
		return err
	})
	if err != nil {
		return cg.explainShortage(err)
	}
	*exec = cg.exec
	return nil
}

// forDriver returns g as the driver gets it. The groups that make it resumable are conditionals too, so those come first.
func forDriver(g *plan.Graph) *plan.Graph { return plan.OneConditionalAtATime(resumable(g)) }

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

// newGraph returns an empty driver graph, and the place for its executable. The compiled graph's ticket
// destroys both and drops its modules. The graph outlasts instantiation because Update names its nodes.
func (cg *compiledGraph) newGraph() (driver.Graph, *driver.Exec, error) {
	ctx := cg.device.ctx
	graph, err := ctx.NewGraph()
	if err != nil {
		return 0, nil, err
	}
	// The release does not refer to the compiled graph, so that it keeps none of the plan's arrays alive.
	exec := new(driver.Exec)
	modules := cg.modules
	cg.ticket = cg.device.resources.addGraph(func() (err error) {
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

// Launch implements [backend.CompiledGraph].
func (cg *compiledGraph) Launch(on backend.Queue) error {
	q := on.(*queue)
	if cg.hasForeign {
		faulted, err := q.awaitFaults()
		if faulted || err != nil {
			return err
		}
	}
	if cg.prints {
		for m := range cg.modules {
			if err := q.expectLinesOf(m); err != nil {
				return err
			}
		}
	}
	if err := cg.linkTo(q); err != nil {
		return err
	}
	if cg.overflow.unsent != nil {
		return cg.explainShortage(cg.startWithOverflow(q))
	}
	return cg.explainShortage(q.start(cg))
}

// Close implements [backend.CompiledGraph].
func (cg *compiledGraph) Close() {
	if cg.hasLoops || cg.hasBranches { // destroying conditional nodes waits until the GPU is idle
		cg.device.releaseLater(cg.ticket)
	} else {
		cg.device.resources.release(cg.ticket)
	}
	cg.overflow.resources.releaseAll()
	for _, memory := range cg.memory {
		cg.device.Free(memory)
	}
}

// alloc returns the address of zeroed memory that lasts as long as the compiled graph.
// It cuts that from the end of larger allocations, which double in size up to a limit.
func (cg *compiledGraph) alloc(bytes int) (uint64, error) {
	const (
		cacheLineBytes = 128
		firstBytes     = 4 << 10
		maxDoublings   = 8
	)
	bytes = roundUp(bytes, cacheLineBytes)
	if bytes > cg.spare.bytes {
		size := max(bytes, firstBytes<<min(len(cg.memory), maxDoublings))
		memory, err := cg.device.allocZeroed(size)
		if err != nil {
			return 0, err
		}
		cg.spare = span{address: memory.Device, bytes: size}
		cg.memory = append(cg.memory, memory)
	}
	cg.spare.bytes -= bytes
	return cg.spare.address + uint64(cg.spare.bytes), nil
}
