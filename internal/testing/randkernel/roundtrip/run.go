package roundtrip

// This file runs a kernel in the interpreter on made-up memory, and records all that it does.

import (
	"fmt"
	"math/rand/v2"

	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Launch says what to run a kernel on. Its arrays need no memory: an element
// gets a value when it is first accessed, which depends only on where it is.
type Launch struct {
	Args []ir.ArgFacts
	// Indices are run in order, each to its end, so none waits at a barrier. In a threaded
	// kernel the first number is the thread's x and the second is its block's.
	Indices [][ir.MaxRank]int
	// Aliased makes all the arrays one. They must then have the same type of element.
	Aliased bool
}

// BlockSize is the number of threads in a block, and of blocks in the grid, that a threaded kernel sees.
const BlockSize = 4

// maxEvents ends a thread that would run for too long.
const maxEvents = 20_000

// An Outcome is what a launch did.
type Outcome struct {
	// Events has a list for each of the launch's indices.
	Events [][]Event
	memory map[location]string
}

// An Event is something that a thread does that can be seen from outside it.
type Event struct {
	Kind EventKind
	// Text is the line of a Printed, the reason and position of a Faulted, and the bytes that an Accessed found.
	Text string
	at   location
}

// An EventKind says what a thread did.
type EventKind string

// The kinds of event.
const (
	Accessed     EventKind = "accessed"
	Printed      EventKind = "printed"
	Reduced      EventKind = "reduced"
	Synchronised EventKind = "synchronised"
	Faulted      EventKind = "faulted"
	Stopped      EventKind = "stopped" // it had too many events
)

// A location is an element of a parameter.
type location struct {
	param   int
	indices [ir.MaxRank]uint64
}

// Run runs a kernel for each index of a launch.
func Run(k *ir.Kernel, launch Launch) Outcome {
	w := &world{kernel: k, aliased: launch.Aliased, memory: map[location][]byte{}}
	machine := interp.New(k, launch.Args, w)
	outcome := Outcome{memory: map[location]string{}}
	for _, index := range launch.Indices {
		w.index = index
		w.events = nil
		w.run(machine)
		outcome.Events = append(outcome.Events, w.events)
	}
	for at, element := range w.memory {
		outcome.memory[at] = string(element)
	}
	return outcome
}

// A world is the [interp.World] of a launch, as the running thread sees it.
type world struct {
	kernel  *ir.Kernel
	aliased bool
	memory  map[location][]byte
	index   [ir.MaxRank]int
	events  []Event
}

// run runs the current thread until it returns, faults or has too many events.
func (w *world) run(machine *interp.Machine) {
	defer func() {
		if reason := recover(); reason == Stopped {
			w.events = append(w.events, Event{Kind: Stopped})
		} else if reason != nil {
			panic(reason)
		}
	}()
	if fault := machine.Run(w.index); fault != nil {
		w.note(Event{Kind: Faulted, Text: fmt.Sprint(fault.Reason, fault.Instr.Pos)})
	}
}

func (w *world) note(e Event) {
	if len(w.events) == maxEvents {
		panic(Stopped)
	}
	w.events = append(w.events, e)
}

// Memory returns the bytes from the scalar that the operands locate to the end of its element.
func (w *world) Memory(param int, operands []uint64) []byte {
	p := w.kernel.Params[param]
	at := location{param: param}
	if w.aliased && p.Role == ir.Array {
		at.param = -1
	}
	copy(at.indices[:], operands[:p.Rank])
	if w.memory[at] == nil {
		w.memory[at] = firstValue(p, at)
	}
	bytes := w.memory[at]
	if p.Type == ir.Void {
		bytes = bytes[operands[p.Rank]:]
	}
	const widestScalar = 8
	w.note(Event{Kind: Accessed, Text: string(bytes[:min(len(bytes), widestScalar)]), at: at})
	return bytes
}

// firstValue makes up an element. Integers are mostly small, so that some are valid as indices.
func firstValue(p ir.Param, at location) []byte {
	element := make([]byte, p.Size())
	if p.Role == ir.Shared {
		return element
	}
	source := rand.NewPCG(uint64(at.param), at.indices[0]^at.indices[1]<<20^at.indices[2]<<40)
	if p.Type.IsInt() && source.Uint64()%4 > 0 {
		element[0] = byte(source.Uint64() % 8)
		return element
	}
	for i := range element {
		element[i] = byte(source.Uint64())
	}
	return element
}

// Address returns a number that differs between parameters and between elements.
func (w *world) Address(param int, operands []uint64) uint64 {
	address := uint64(param + 1)
	for _, operand := range operands {
		address = address<<12 + operand
	}
	return address
}

// Atomically calls update. No other thread is running.
func (w *world) Atomically(update func()) { update() }

// Reduce notes what is added to a reduction.
func (w *world) Reduce(param int, parts []uint64) {
	w.note(Event{Kind: Reduced, Text: fmt.Sprint(parts), at: location{param: param}})
}

// Print notes a line.
func (w *world) Print(line string) { w.note(Event{Kind: Printed, Text: line}) }

// Place returns what an [ir.Place] reads, in a grid and blocks that extend only in x.
func (w *world) Place(place int) int {
	quantity, axis := ir.SplitPlace(uint64(place))
	isSize := quantity == ir.PlaceBlockSize || quantity == ir.PlaceGridSize
	switch {
	case isSize && axis == ir.AxisX:
		return BlockSize
	case isSize:
		return 1
	case axis != ir.AxisX:
		return 0
	case quantity == ir.PlaceThread:
		return w.index[0]
	}
	return w.index[1]
}

// Barrier notes that the thread came to one.
func (w *world) Barrier() { w.note(Event{Kind: Synchronised}) }

// Shuffle gives the thread its own value, since no other lane takes part.
func (w *world) Shuffle(bits uint64, _, lane int) uint64 {
	w.note(Event{Kind: Synchronised, Text: fmt.Sprint(bits, lane)})
	return bits
}

// Ballot gives the thread its own vote, since no other lane takes part.
func (w *world) Ballot(vote bool) uint32 {
	w.note(Event{Kind: Synchronised, Text: fmt.Sprint(vote)})
	if vote {
		return 1 << (w.index[0] % ir.WarpSize)
	}
	return 0
}
