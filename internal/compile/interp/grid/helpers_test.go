package grid_test

// This file builds the kernels of the tests by hand, and runs them.

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/interp/grid"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

const (
	// seeds is enough for each style of interleaving to come up.
	seeds = 32

	// Every kernel has one segment of global memory, and these parameters.
	globalAddress = 0x7000
	globalCells   = 256
	argumentParam = 0
	sharedParam   = 1
	localParam    = 2
	variableBytes = 256

	cellBytes = 4
)

// A writer writes a kernel that works on cells, which are U32s.
type writer struct {
	*ir.Builder
	thread, block *ir.Value
}

// build returns the kernel that body writes.
func build(body func(w *writer), functions ...*ir.Kernel) *ir.Kernel {
	w := &writer{Builder: ir.NewBuilder(&ir.Kernel{
		Name:      "test",
		Scheduled: true,
		Entry:     ir.EntryPoint{MaxThreads: 128, Functions: functions},
		Params: []ir.Param{
			argumentParam: {Role: ir.Scalar, Bytes: 8},
			sharedParam:   {Role: ir.Shared, Bytes: variableBytes},
			localParam:    {Role: ir.Local, Bytes: variableBytes},
		},
	})}
	w.thread = w.builtin(ir.PlaceThread)
	w.block = w.builtin(ir.PlaceBlock)
	body(w)
	w.Op(ir.Return, ir.Void)
	return w.Finish()
}

func (w *writer) builtin(place int) *ir.Value {
	return w.Emit(ir.Value{Op: ir.Builtin, Type: ir.U32, Imm: uint64(place)})
}

func (w *writer) u32(x uint32) *ir.Value             { return w.Const(ir.U32, uint64(x)) }
func (w *writer) add(x, y *ir.Value) *ir.Value       { return w.Op(ir.Add, x.Type, x, y) }
func (w *writer) is(x *ir.Value, y uint32) *ir.Value { return w.Op(ir.Eq, ir.Bool, x, w.u32(y)) }

func (w *writer) isBelow(x *ir.Value, y uint32) *ir.Value { return w.Op(ir.Lt, ir.Bool, x, w.u32(y)) }

// ifElse writes two branches that join again.
func (w *writer) ifElse(cond *ir.Value, then, otherwise func()) {
	thenBlock, otherBlock := w.Branch(cond)
	end := w.NewBlock()
	w.Enter(thenBlock)
	then()
	w.Jump(end)
	w.Enter(otherBlock)
	otherwise()
	w.Jump(end)
	w.Enter(end)
}

func (w *writer) onlyIf(cond *ir.Value, then func()) { w.ifElse(cond, then, func() {}) }

// repeatUntil writes a loop whose body returns whether it is done.
func (w *writer) repeatUntil(body func() *ir.Value) {
	head := w.NewBlock()
	w.Jump(head)
	w.Enter(head)
	done, again := w.Branch(body())
	w.Enter(again)
	w.Jump(head)
	w.Enter(done)
}

// cell returns the address of a cell in a space.
func (w *writer) cell(space ir.Space, number *ir.Value) *ir.Value {
	base := func(param int) *ir.Value {
		return w.Emit(ir.Value{Op: ir.Base, Type: space.AddressType(), Param: param})
	}
	var first *ir.Value
	switch space {
	case ir.SharedSpace:
		return w.add(base(sharedParam), w.Op(ir.Mul, ir.U32, number, w.u32(cellBytes)))
	case ir.LocalSpace:
		first = base(localParam)
	case ir.ArgumentSpace:
		first = base(argumentParam)
	case ir.GlobalSpace:
		first = w.Emit(ir.Value{Op: ir.Word, Type: ir.U64})
	}
	return w.Op(ir.MulAddWide, ir.U64, number, w.u32(cellBytes), first)
}

var (
	global = ir.Memory{Space: ir.GlobalSpace}
	shared = ir.Memory{Space: ir.SharedSpace}
	local  = ir.Memory{Space: ir.LocalSpace}
)

func globalWith(order ir.Order) ir.Memory { return ir.Memory{Space: ir.GlobalSpace, Order: order} }

func (w *writer) read(memory ir.Memory, cell *ir.Value) *ir.Value {
	return w.Emit(ir.Value{Op: ir.Read, Type: ir.U32, Memory: memory, Args: []*ir.Value{w.cell(memory.Space, cell)}})
}

func (w *writer) extract(vector *ir.Value, scalar int) *ir.Value {
	return w.Emit(ir.Value{Op: ir.Extract, Type: vector.Type, Imm: uint64(scalar), Args: []*ir.Value{vector}})
}

func (w *writer) write(memory ir.Memory, cell *ir.Value, values ...*ir.Value) {
	w.Emit(ir.Value{Op: ir.Write, Memory: memory, Args: append([]*ir.Value{w.cell(memory.Space, cell)}, values...)})
}

func (w *writer) modify(memory ir.Memory, operation string, cell *ir.Value, operands ...*ir.Value) *ir.Value {
	args := append([]*ir.Value{w.cell(memory.Space, cell)}, operands...)
	return w.Emit(ir.Value{Op: ir.Modify, Type: operands[0].Type, Memory: memory, Text: operation, Args: args})
}

// output writes a value to the global cell that has the thread's number.
func (w *writer) output(v *ir.Value) {
	if v.Type == ir.Bool {
		v = w.Op(ir.Select, ir.U32, v, w.u32(1), w.u32(0))
	}
	w.write(global, w.thread, v)
}

// launchOf returns a launch in one dimension, whose global cells are zero.
func launchOf(blocks, threads int, seed uint64) *grid.Launch {
	return &grid.Launch{
		Grid:     [3]int{blocks, 1, 1},
		Block:    [3]int{threads, 1, 1},
		Argument: []uint64{globalAddress},
		Memory:   []grid.Segment{{Address: globalAddress, Bytes: make([]byte, globalCells*cellBytes)}},
		Seed:     seed,
	}
}

func run(t *testing.T, k *ir.Kernel, l *grid.Launch) error {
	t.Helper()
	program, err := grid.Decode(k)
	if err != nil {
		t.Fatalf("%v\n%v", err, k)
	}
	return program.Run(l)
}

// cellsAfter runs a launch that must succeed, and returns its first n global cells.
func cellsAfter(t *testing.T, k *ir.Kernel, l *grid.Launch, n int) []uint32 {
	t.Helper()
	if err := run(t, k, l); err != nil {
		t.Fatalf("seed %d: %v", l.Seed, err)
	}
	cells := make([]uint32, n)
	for i := range cells {
		cells[i] = binary.LittleEndian.Uint32(l.Memory[0].Bytes[cellBytes*i:])
	}
	return cells
}

// checkOutputs checks what each thread of one block outputs, for every seed and with no race.
func checkOutputs(t *testing.T, k *ir.Kernel, threads int, output func(thread uint32) uint32) {
	t.Helper()
	var want []uint32
	for thread := range uint32(threads) {
		want = append(want, output(thread))
	}
	for seed := range uint64(seeds) {
		l := launchOf(1, threads, seed)
		l.DetectsRaces = true
		if got := cellsAfter(t, k, l, threads); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

// checkError checks that an error is of a kind, and that it names an instruction with one of some operations.
func checkError(t *testing.T, err, kind error, ops ...ir.Op) {
	t.Helper()
	e, ok := errors.AsType[*grid.Error](err)
	if !ok || !errors.Is(err, kind) {
		t.Fatalf("got %v, want %q", err, kind)
	}
	if !slices.Contains(ops, e.Instr.Op) || !strings.Contains(err.Error(), e.Instr.String()) {
		t.Fatalf("%q does not name any of %v", err, ops)
	}
}
