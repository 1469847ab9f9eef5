package cpu

// This file runs a chunk through its kernel's row loops.

import (
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cpu/rowloop"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A rowRunner runs chunks for one goroutine at a time, and keeps its memory from one to the next.
type rowRunner struct {
	limits  *target.Rows
	state   rowloop.State
	totals  []uint64 // of the fields of the chunk's reductions
	scratch []uint64
}

// run does the work of a chunk, in the fastest way that its launch allows.
func (r *rowRunner) run(c *plan.Chunk) {
	rows := rowsFor(c.Launch, r.limits)
	if rows == nil {
		c.Launch.Code.Native(c)
		return
	}
	program := rows.Program
	if !r.limits.UsesVectors {
		program.Vectors = nil
	}
	r.bind(rows, c.Launch)
	if rows.MayFail {
		defer r.describeFailure(rows, c)
	}
	switch {
	case rows.IR.Threaded:
		r.runBlocks(&program, rows.ZeroedBytes, c)
	case program.Steps != nil:
		r.runTiles(&program, rows.ZeroedBytes, c)
	default:
		last := rows.IR.Rank - 1
		for c.Next() {
			r.state.Index = c.Index
			program.Run(&r.state, c.Index[last], c.End)
		}
	}
	if c.Launch.Code.Reductions > 0 {
		r.yieldTotals(rows, c)
	}
}

// rowsFor returns the loops for a launch, or nil if the user's function must run.
func rowsFor(l *plan.Launch, limits *target.Rows) *plan.Rows {
	if !limits.UsesLoops || l.Code.Rows == nil {
		return nil
	}
	rows := l.Code.Rows()
	if rows == nil || l.Range.Size() == 0 || isTooNarrow(rows, l, limits) || rows.Unproved(l) != nil {
		return nil
	}
	return rows
}

// isTiled reports whether a kernel's loops take the indices of a tile through an inner loop together.
func isTiled(rows *plan.Rows) bool { return rows.Steps != nil && !rows.IR.Threaded }

// isTooNarrow reports whether a launch's rows are too short to repay the loops.
func isTooNarrow(rows *plan.Rows, l *plan.Launch, limits *target.Rows) bool {
	return l.Range.Extent(l.Range.Rank-1) < shortestRow(rows, limits)
}

func shortestRow(rows *plan.Rows, limits *target.Rows) int {
	switch {
	case isTiled(rows):
		return limits.MinTiledRow
	case rows.IR.Rank > 1 && !rows.IR.Threaded:
		return limits.MinRow
	}
	return 1
}

// addressOf returns where some memory starts. That must not be on a stack, and must be kept alive by other means.
func addressOf[T byte | uint64](memory *T) int { return int(uintptr(unsafe.Pointer(memory))) }

// bind tells the loops where a launch's arguments are, and starts its reductions.
func (r *rowRunner) bind(rows *plan.Rows, l *plan.Launch) {
	params := rows.IR.Params
	if len(r.state.Args) < len(params) {
		r.state.Args = make([]rowloop.Arg, len(params))
	}
	if l.Code.Reductions > 0 && r.totals == nil {
		r.totals = make([]uint64, ir.MaxFields)
	}
	totals := r.totals
	for i := range params {
		arg := &r.state.Args[i]
		switch p := &params[i]; p.Role {
		case ir.Array, ir.Keyed:
			view := l.Args[i].View
			arg.Address = addressOf(unsafe.SliceData(view.Host()))
			arg.Extents = view.Extents
			arg.Strides = view.Strides
		case ir.Scalar:
			arg.Address = addressOf(&l.Args[i].Bits)
			if p.Type == ir.Void {
				arg.Address = addressOf(&l.Values[l.Args[i].Bits])
			}
		case ir.Table:
			arg.Address = addressOf(unsafe.StringData(p.Data))
		case ir.Reduction:
			arg.Address = addressOf(unsafe.SliceData(totals))
			for _, field := range rows.Fields[i] {
				totals[0] = field.Identity
				totals = totals[1:]
			}
		}
	}

	r.state.Place = [len(r.state.Place)]int{}
	if words := divideUp(rows.ScratchBytes, 8); words > len(r.scratch) {
		r.scratch = make([]uint64, words)
	}
	r.state.Scratch = addressOf(unsafe.SliceData(r.scratch))
}

// runBlocks runs the blocks of a chunk, one after another.
func (r *rowRunner) runBlocks(program *rowloop.Program, zeroedBytes int, c *plan.Chunk) {
	l := c.Launch
	place := &r.state.Place
	for axis := range ir.Axes {
		place[ir.PlaceAlong(ir.PlaceBlockSize, axis)] = l.Threads[axis]
		place[ir.PlaceAlong(ir.PlaceGridSize, axis)] = l.Range.Hi[ir.AxisZ-axis] // the range has x last
	}
	for c.Next() {
		place[ir.PlaceAlong(ir.PlaceBlock, ir.AxisZ)] = c.Index[0]
		place[ir.PlaceAlong(ir.PlaceBlock, ir.AxisY)] = c.Index[1]
		for x := c.Index[2]; x < c.End; x++ {
			place[ir.PlaceBlock] = x
			clear(r.scratch[:divideUp(zeroedBytes, 8)])
			program.Run(&r.state, 0, l.Threads[ir.AxisX])
		}
	}
}

// runTiles cuts a chunk into strips of columns, and goes down one strip after another. In a product
// of matrices, each row of a strip then finds the same columns of the second factor in the cache.
func (r *rowRunner) runTiles(program *rowloop.Program, zeroedBytes int, c *plan.Chunk) {
	last := c.Launch.Range.Rank - 1
	runStrips := func(left, right int) {
		r.state.Index = c.Index
		for left < right {
			width := min(r.limits.TileIndices, right-left)
			clear(r.scratch[:divideUp(zeroedBytes, 8)])
			program.Run(&r.state, left, left+width)
			left += width
		}
	}
	from, to := c.Rest()
	if usesNoColumnTwice := to-from <= c.Launch.Range.Extent(last); usesNoColumnTwice {
		for c.Next() {
			runStrips(c.Index[last], c.End)
		}
		return
	}
	for left, right := c.Launch.Range.Lo[last], c.Launch.Range.Hi[last]; left < right; {
		width := min(r.limits.TileIndices, right-left)
		c.Reset(from, to)
		for c.Next() {
			runStrips(max(c.Index[last], left), min(c.End, left+width))
		}
		left += width
	}
}

// yieldTotals hands over the chunk's part of each reduction.
func (r *rowRunner) yieldTotals(rows *plan.Rows, c *plan.Chunk) {
	totals := r.totals
	for i, fields := range rows.Fields {
		for _, field := range fields {
			wide := rows.IR.Params[i].TotalType(field.Type)
			field.Type.Encode(c.Result(i)[field.Offset:], ir.Converted(field.Type, wide, wide.Canon(totals[0])))
			totals = totals[1:]
		}
	}
}

// describeFailure must be deferred. It turns the panic of a loop into the fault that the user's function would have given.
func (r *rowRunner) describeFailure(rows *plan.Rows, c *plan.Chunk) {
	panicked := recover()
	failure, isFailure := panicked.(rowloop.Failure)
	if !isFailure {
		if panicked != nil {
			panic(panicked)
		}
		return
	}
	check := rows.Checks[failure.Check]
	fault := c.Launch.Code.Fault(check, check.Reason(uint64(failure.X), uint64(failure.Y)))
	fault.Index = r.positionOf(failure, rows.IR)
	if isOutlined := check.Op == ir.Panic && failure.X == 1; isOutlined { // the index has stored nothing
		c.ResetTo(fault.Index)
		c.Launch.Code.Native(c)
	}
	panic(fault)
}

// positionOf returns the indices at which a loop has failed, or the place in the grid of the thread that has.
func (r *rowRunner) positionOf(failure rowloop.Failure, k *ir.Kernel) (position []int) {
	if !k.Threaded {
		return append(append(position, r.state.Index[:k.Rank-1]...), failure.Index)
	}
	place := r.state.Place
	place[ir.PlaceThread] = failure.Index
	for axis := range ir.Axes {
		first := place[ir.PlaceAlong(ir.PlaceBlock, axis)] * place[ir.PlaceAlong(ir.PlaceBlockSize, axis)]
		position = append(position, first+place[ir.PlaceAlong(ir.PlaceThread, axis)])
	}
	return position
}
