package blocking

// This file gives an index for each dimension to a kernel that has one index for all the cells of a grid.
// If the rows have n cells, these two do the same:
//
//	for k in [0:m*n]                         for (i, j) in [0:m, 0:n]
//	    if k/n > 0 { b[k] = a[k-n] }             if i > 0 { b[i*n+j] = a[i*n+j-n] }
//
// That is so for any n that divides both ends of the range. So n may be a guess, and a wrong one only
// leaves the loop unblocked. The guess comes from the loop's other kernels, or from what the index is divided by.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/plan"
)

// A shape says how many cells apart neighbours are in each dimension of a grid. The numbers fall, and the last is 1.
type shape []int

// shapeOf returns the shape that has some strides, or nil if they are not those of a grid of several dimensions.
func (l *Loop) shapeOf(strides []int) shape {
	strides = append(slices.Clone(strides), 1)
	slices.Sort(strides)
	strides = slices.Compact(strides)
	// A short divisor, as in k%2, is more likely to choose a colour than a column.
	if len(strides) < 2 || len(strides) > stencil.MaxRank || strides[0] < 1 || strides[1] <= l.limits.MaxReach {
		return nil
	}
	for i := 1; i < len(strides); i++ {
		if strides[i]%strides[i-1] != 0 {
			return nil
		}
	}
	slices.Reverse(strides)
	return strides
}

// unflattened returns the nodes of the body with more indices for its flat kernels, or nil if it has none.
func (l *Loop) unflattened() []plan.Node {
	nodes := slices.Clone(l.original.Body.Nodes)
	if len(nodes) > l.limits.MaxSteps || !slices.ContainsFunc(nodes, l.mayBeFlat) {
		return nil
	}
	grid := l.guessShape()
	if grid == nil {
		return nil
	}
	isChanged := false
	for i, n := range nodes {
		if !l.mayBeFlat(n) {
			continue
		}
		launch := n.Task.(*plan.Launch)
		lo, hi := launch.Range.Lo[0], launch.Range.Hi[0]
		if lo%grid[0] == 0 && hi%grid[0] == 0 && hi-lo > grid[0] { // a single row is an edge
			nodes[i].Task = l.unflatten(launch, grid)
			isChanged = true
		}
	}
	if !isChanged {
		return nil
	}
	return nodes
}

// mayBeFlat reports whether a node is a launch whose one index may go through all the cells of a grid.
// The kernel then divides that, or else takes it as it is into a slice that the loop writes.
func (l *Loop) mayBeFlat(n plan.Node) (isFlat bool) {
	launch, isLaunch := n.Task.(*plan.Launch)
	if !isLaunch || launch.Range.Rank != 1 || launch.Range.Lo[0] < 0 || checkLaunch(launch) != nil {
		return false
	}
	plan.OwnUses(launch, func(u plan.Use) {
		isFlat = isFlat || u.View.Rank == 1 && l.isWritten[u.View.Buffer] && u.Pattern()&analysis.Own != 0
	})
	return isFlat || l.shapeOf(divisorsOf(launch)) != nil
}

// guessShape returns the first that any kernel of the body suggests, or nil.
func (l *Loop) guessShape() shape {
	for _, n := range l.original.Body.Nodes {
		launch, isLaunch := n.Task.(*plan.Launch)
		if !isLaunch || launch.Range.Size() == 0 || checkLaunch(launch) != nil {
			continue
		}
		strides := divisorsOf(launch)
		if launch.Range.Rank > 1 {
			strides = l.cellStridesOf(n)
		}
		if grid := l.shapeOf(strides); grid != nil {
			return grid
		}
	}
	return nil
}

// cellStridesOf returns by how many cells each index of a launch moves its first access to an array that the loop writes.
func (l *Loop) cellStridesOf(n plan.Node) (strides []int) {
	t, err := l.prepare(n)
	if err != nil {
		return nil
	}
	for a := range t.accesses {
		if _, isFixed := a.fixedOffset(); isFixed || !l.isWritten[a.view.Buffer] {
			continue
		}
		for _, dim := range thickDims(t.launch.Range) {
			strides = append(strides, a.scale(dim)/a.view.Elem)
		}
		break
	}
	return strides
}

// divisorsOf returns what a launch of one index divides that by, for a quotient or a remainder. It counts k/n%m as n and n×m.
func divisorsOf(launch *plan.Launch) (divisors []int) {
	if launch.Range.Rank != 1 {
		return nil
	}
	known := knownIntegers(launch)
	dividedBy := map[*ir.Value]int{} // for each value that is the index over some number
	for v := range launch.Code.IR.Instrs() {
		switch {
		case v.Op == ir.Index:
			dividedBy[v] = 1
		case v.Op == ir.Convert && v.Type.IsInt():
			dividedBy[v] = dividedBy[v.Args[0]]
		case v.Op == ir.Div, v.Op == ir.Rem:
			divisor := dividedBy[v.Args[0]] * int(int32(known[v.Args[1]]))
			if divisor <= 0 || divisor >= min(launch.Range.Hi[0], maxCoordinate) {
				continue
			}
			divisors = append(divisors, divisor)
			if v.Op == ir.Div {
				dividedBy[v] = divisor
			}
		}
	}
	return divisors
}

// knownIntegers returns the bits of those of a kernel's integers that follow plainly from a launch's arguments.
func knownIntegers(launch *plan.Launch) map[*ir.Value]uint64 {
	k := launch.Code.IR
	known := map[*ir.Value]uint64{}
	isUnknown := func(v *ir.Value) bool {
		_, isKnown := known[v]
		return !isKnown
	}
	for v := range k.Instrs() {
		if !v.Type.IsInt() || slices.ContainsFunc(v.Args, isUnknown) {
			continue
		}
		var args []uint64
		for _, arg := range v.Args {
			args = append(args, known[arg])
		}
		switch v.Op {
		case ir.Const:
			known[v] = v.Imm
		case ir.Arg:
			known[v] = launch.Args[v.Param].Bits
		case ir.Extent:
			if k.Params[v.Param].Role == ir.Array {
				known[v] = uint64(launch.Args[v.Param].View.Extents[v.Imm])
			}
		case ir.Add, ir.Sub, ir.Mul, ir.Shl, ir.Convert:
			known[v] = v.Eval(args)
		case ir.Load:
			if p := k.Params[v.Param]; p.Role == ir.Scalar && args[0] <= uint64(p.Bytes-v.Type.Size()) {
				known[v] = v.Type.Decode(launch.BytesOfValue(v.Param)[args[0]:])
			}
		}
	}
	return known
}

// unflatten returns a launch that does what a flat one does, with an index for each dimension of a grid.
// The strides are further arguments, so that grids of all sizes share the kernel.
func (l *Loop) unflatten(flat *plan.Launch, grid shape) *plan.Launch {
	launch := *flat
	launch.Range = plan.Box{Rank: len(grid)}
	launch.Range.Lo[0] = flat.Range.Lo[0] / grid[0]
	launch.Range.Hi[0] = flat.Range.Hi[0] / grid[0]
	for dim := 1; dim < len(grid); dim++ {
		launch.Range.Hi[dim] = grid[dim-1] / grid[dim]
		launch.Args = append(slices.Clip(launch.Args), plan.Arg{Bits: uint64(grid[dim-1])})
	}

	known := knownIntegers(flat)
	indexOf := map[int]int{} // the dimension whose index a division yields, by the division's ID
	for v := range flat.Code.IR.Instrs() {
		switch {
		case v.Op == ir.Div && v.Args[0].Op == ir.Index && known[v.Args[1]] == uint64(grid[0]):
			indexOf[v.ID] = 0
		case v.Op == ir.Rem && v.Args[0].Op == ir.Index && known[v.Args[1]] == uint64(grid[len(grid)-2]):
			indexOf[v.ID] = len(grid) - 1
		}
	}
	launch.Code = l.Code(fmt.Sprint("unflattened ", flat.Code.ID, len(grid), indexOf), func() *plan.Code {
		return plan.NewCode(withIndices(flat.Code.IR, len(grid), indexOf), nil)
	})
	return &launch
}

// withIndices returns a kernel that has several indices, and computes the one index of a flat kernel from them.
// It is also passed the stride of each but the last. Each instruction whose ID is in indexOf becomes one of the indices.
func withIndices(flat *ir.Kernel, rank int, indexOf map[int]int) *ir.Kernel {
	k := flat.Clone()
	k.Rank = rank
	firstStride := passMore(k, slices.Repeat([]ir.Param{{Name: "stride", Role: ir.Scalar, Type: ir.I64}}, rank-1)...)

	var prologue, indices []*ir.Value
	emit := func(v ir.Value) *ir.Value {
		v.Type = ir.I64
		prologue = append(prologue, &v)
		return &v
	}
	for dim := range rank {
		indices = append(indices, emit(ir.Value{Op: ir.Index, Imm: uint64(dim)}))
	}
	flatIndex := indices[rank-1]
	for dim, index := range indices[:rank-1] {
		stride := emit(ir.Value{Op: ir.Arg, Param: firstStride + dim})
		term := emit(ir.Value{Op: ir.Mul, Args: []*ir.Value{index, stride}})
		flatIndex = emit(ir.Value{Op: ir.Add, Args: []*ir.Value{term, flatIndex}})
	}

	replacements := ir.Substitution{}
	for v := range k.Instrs() {
		if dim, isIndex := indexOf[v.ID]; isIndex {
			replacements[v] = indices[dim]
		} else if v.Op == ir.Index {
			replacements[v] = flatIndex
		}
	}
	replacements.Apply(k)
	k.Blocks[0].Instrs = append(prologue, k.Blocks[0].Instrs...)
	k.Number()
	return passes.Prune(k)
}
