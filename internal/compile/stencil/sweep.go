// Package stencil describes a loop that is blocked in time. The planner writes
// such a description, and the schedule stage turns it into a program.
//
// One pass of the user's loop is a sweep. As written, every sweep takes the grids through memory.
// A blocked loop cuts the grids into tiles, and runs several sweeps on one tile while that is in a block's
// registers. A cell's neighbours may lie outside the tile, so each sweep leaves a wider
// rim of wrong values. Tiles overlap by that halo, and each stores only the cells that it owns:
//
//	loaded            a a a a a a a a a a
//	after sweep 1     ? b b b b b b b b ?        b[i] = a[i-1] + a[i+1]
//	after sweep 2     ? ? c c c c c c ? ?
//	stored                c c c c c c
//
// A pass of the blocked loop does that for all tiles, from one buffer of each grid into another.
//
//	sweep.go     the sweep, in terms of cells
//	values.go    which values of a kernel must be computed for each cell in each sweep
//	rounds.go    when the threads of a block must exchange cells
//	halo.go      how far wrong values spread
//	tiling.go    the shape of tiles, and the shared memory that they need
package stencil

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// MaxRank is the most dimensions that a grid of cells can have.
const MaxRank = 3

// A Vector has a number for each dimension. In a position or an offset those beyond the rank are 0, and in a size 1.
type Vector [MaxRank]int

// A Number names an integer that each launch supplies, so that one program serves many sizes.
type Number int

// A Box is the cells from Lo up to but not including Hi. Boxes of a sweep that have the same cells are equal.
type Box struct{ Lo, Hi [MaxRank]Number }

// A Sweep is the body of a loop, as steps on a grid of cells.
type Sweep struct {
	Rank int
	// Domain holds every cell that a step uses.
	Domain Box
	// Wraps is set for a dimension in which the domain's first cell is a neighbour of its last.
	Wraps [MaxRank]bool

	Fields  []Field
	Planes  []Plane
	Scalars []Scalar
	Steps   []Step

	// Cond is the scalar that says whether there is another sweep. If it is NoCond, Count says how many there are.
	Cond  int
	Count Number
	// TestsFirst is set if Cond is tested before the first sweep too.
	TestsFirst bool
}

// String spells out all of the sweep but its kernels.
func (s *Sweep) String() string {
	plain := *s
	plain.Steps = slices.Clone(s.Steps)
	for i := range plain.Steps {
		plain.Steps[i].Kernel = nil
	}
	return fmt.Sprint(plain)
}

// NoCond is the Cond of a counted loop.
const NoCond = -1

// A Field is a buffer that the loop writes, and that has the same bytes for each cell.
type Field struct {
	// Strides is how many bytes apart neighbouring cells are. The last one is also CellBytes.
	Strides   [MaxRank]Number
	CellBytes int
	// HasTwoStandIns is set if the field's Second buffer is a temporary, and not its Own again.
	HasTwoStandIns bool
}

// A Buffer is one of the places where a field can be between passes. The first pass reads Own and writes
// First. Later ones go from First to Second and back, and the last always goes from First to Own.
type Buffer int

// The buffers of a field.
const (
	Own Buffer = iota
	First
	Second

	BuffersOfField // how many there are
)

// A Plane is one number or bool in each cell of a field. A matrix of floats has one, and
// a matrix of structs has one for each of their numbers. The array f of f.At(q, y, x) has one for each q.
type Plane struct {
	Type  ir.Type
	Field int
	Start Number // where the plane's cell 0 would be, in bytes from the address of any of the field's buffers

	Hull    Box   // holds all of its cells that a step uses
	Written []Box // the cells that steps may write
	Life    Life
	// Tracked is set if steps write only some of those cells, but the same ones in every sweep, as under
	// a fixed mask. Other work may be using the rest, so threads note which they write, and store only those.
	Tracked bool

	// Result is the plane whose values this one must have when the loop ends. That is
	// itself, or one to which it has just been copied. It is NoResult if nothing can see them.
	Result int
}

// NoResult is the Result of a plane that need never be stored.
const NoResult = -1

// Life says what a sweep needs of a plane's earlier values.
type Life uint8

// The kinds of life.
const (
	// Scratch is for a plane whose cells each sweep writes before it reads them.
	Scratch Life = iota
	// Bordered is like Scratch, but the sweep also reads cells that are never written.
	Bordered
	// Carried is for a plane in which one sweep leaves values for the next.
	Carried
)

// A Scalar is a number or bool in a buffer that the loop writes, and that is no field.
type Scalar struct {
	Type    ir.Type
	Written bool
}

// A Step is a kernel that runs for each cell of a box, or else once on the scalars.
type Step struct {
	// Kernel has no check, loop or atomic operation, and none of its panics can be reached.
	Kernel *ir.Kernel
	// OnScalars is set if the step runs once and uses no field. Cells, Thin and Indices then mean nothing.
	OnScalars bool

	Cells Box
	// Thin is set for a dimension in which the step has only one cell.
	Thin [MaxRank]bool
	// Indices says how each of the kernel's indices follows from a cell.
	Indices [ir.MaxRank]Index

	// Choices holds the places that each access to a field can reach, by the instruction's ID. It has
	// several where the place differs from cell to cell, as at a clamped edge, and none if no cell gets there.
	Choices map[int][]Choice
	// ScalarOf holds the scalar of each access to one, likewise.
	ScalarOf map[int]int
	// Unreached holds the IDs of the other accesses to arrays that no cell gets to, and of all that lie outside their table or struct.
	Unreached map[int]bool
	// Logs holds the IDs of the stores to arrays that the loop never reads, which go straight to memory.
	// No two cells of a loop store to one place, and only a counted loop has cells that store.
	Logs map[int]bool
	// Targets holds, for each parameter that is a reduction, the scalar that takes each of its parts.
	Targets map[int][]int
}

// An Index of a kernel is a cell's position in Dim, plus Shift. If Dim is Fixed, it is Shift alone.
type Index struct {
	Dim   int
	Shift Number
}

// Fixed is the Dim of an index that has one value.
const Fixed = -1

// A Tap is a plane's value at some offset from the cell that a step is working on.
type Tap struct {
	Plane  int
	Offset Vector
}

// IsOwn reports whether the tap is in the step's own cell.
func (t Tap) IsOwn() bool { return t.Offset == Vector{} }

// A Choice is a tap, and the way to tell that an access goes there. Take the access's offset in its
// view, in bytes. From that, subtract each index times the field's stride in its Dim. The rest is Distance.
type Choice struct {
	Tap
	Distance Number
	// Indices is empty unless another tap has the same Distance. Then each of the kernel's indices must also be in its span.
	Indices []Span
}

// A Span is the integers from Lo up to but not including Hi.
type Span struct{ Lo, Hi Number }

// HasOneTap reports whether all the choices of an access are the same tap, as they are where it wraps.
func HasOneTap(choices []Choice) bool {
	for _, c := range choices {
		if c.Tap != choices[0].Tap {
			return false
		}
	}
	return len(choices) > 0
}

// CellsReadScalars reports whether any step that has cells uses a scalar.
func (s *Sweep) CellsReadScalars() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return !step.OnScalars && len(step.ScalarOf) > 0 })
}

// A loop's progress is a temporary of ProgressBytes, which must start zeroed.
// Its bool at MoreOffset says whether the loop's program must be launched again.
const (
	ProgressBytes = 16
	MoreOffset    = 12
)
