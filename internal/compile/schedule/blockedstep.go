package schedule

// This file prepares the steps of a blocked loop: it computes ahead what their cells or their sweeps have in common.
//
// A thread runs a step for all the cells of its patch, and keeps the results only of those in the step's
// box. The others run with the indices of the nearest cell that is in it, for which every check has been proved.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/compile/stencil"
)

// A stepWriter writes one step of a blocked loop.
type stepWriter struct {
	*stageWriter
	*stencil.Step
	blocked *blockedWriter
	body    *bodyWriter // for the instructions that are as in any kernel
	tree    *region.Tree
	values  *stencil.Values

	loads, stores []stencil.Tap
	rowOffset     int     // of its reductions in a row of totals
	votes         []*vote // in place of that row, if all its reductions are

	// These are set for each tile.

	heldNumbers map[*ir.Value][]*ir.Value // by cell
	heldMasks   map[*ir.Value]*ir.Value   // of the cells in which a bool is true
	choiceMasks map[*ir.Value][]*ir.Value // of the cells in which an access makes each of its choices

	// These are set for each sweep.

	scalars  []*ir.Value // as they are when the step starts
	uniforms map[*ir.Value]*ir.Value
	pushes   map[stencil.Tap]*push
}

// A push is what the cells of a patch have stored at some offset from themselves.
type push struct {
	values []*ir.Var // by cell
	flags  *ir.Var   // the mask of the cells that have stored
}

// startSteps makes a writer for each step.
func (b *blockedWriter) startSteps() {
	rowOffset := 0
	for i := range b.Sweep.Steps {
		step := &b.Sweep.Steps[i]
		k := step.Kernel
		// The stage's own shared memory goes unused, so it is told of only one warp.
		shape := Shape{Batch: Single, Threads: ir.WarpSize, Small: true}
		stage := b.newStage(Stage{Kernel: k, Shape: shape, Params: make([]StageParam, len(k.Passed()))})
		stage.startReductions()
		// What the loop writes is in fields and scalars, so any array that is left to load from is constant.
		body := &bodyWriter{stageWriter: stage, source: k, isConstant: slices.Repeat([]bool{true}, len(k.Params))}
		var votes []*vote
		if takesVotes(step, len(b.votes)) {
			for i, r := range stage.reductions {
				votes = append(votes, &vote{reduction: r, number: len(b.votes) + i, target: step.Targets[r.param][0], sweeps: ir.NewVar(ir.U32)})
			}
		}
		b.votes = append(b.votes, votes...)
		b.steps = append(b.steps, &stepWriter{
			stageWriter: stage, Step: step, blocked: b, body: body, tree: region.Of(k), values: step.Values(),
			loads: step.Taps(ir.Load), stores: step.Taps(ir.Store), rowOffset: rowOffset, votes: votes,
		})
		rowOffset += savedBytes(k)
	}
}

// hasTotals reports whether the step has reductions that are no votes.
func (s *stepWriter) hasTotals() bool { return len(s.reductions) > len(s.votes) }

// moveToCell gives the step the indices of one of the patch's cells.
func (s *stepWriter) moveToCell(place *patchPlace, cell int) {
	position := place.nearestIn(s.Cells, cell)
	for dim, index := range s.Indices[:s.body.source.Rank] {
		value := s.blocked.number(ir.I32, index.Shift)
		if index.Dim != stencil.Fixed {
			value = s.add(position[index.Dim], value)
		}
		s.Set(s.index[dim], s.convert(ir.I64, value))
	}
}

// prepareTile computes what the step holds for all the sweeps of a tile.
func (s *stepWriter) prepareTile(t *tileWriter) {
	if s.OnScalars {
		return
	}
	t.maskOf(s.Cells)
	s.heldNumbers = map[*ir.Value][]*ir.Value{}
	s.heldMasks = map[*ir.Value]*ir.Value{}
	s.choiceMasks = map[*ir.Value][]*ir.Value{}
	for _, v := range s.values.Held {
		s.heldMasks[v] = s.u32(0)
	}
	for _, access := range s.values.HeldChoices {
		s.choiceMasks[access] = slices.Repeat([]*ir.Value{s.u32(0)}, len(s.Choices[access.ID]))
	}

	for cell := range t.Tiling.Patch.Size() {
		s.moveToCell(t.patchPlace, cell)
		known := map[*ir.Value]*ir.Value{}
		evaluate := func(v *ir.Value) *ir.Value { return s.evaluate(v, known) }
		for _, v := range s.values.Held {
			if v.Type == ir.Bool {
				s.heldMasks[v] = s.withCell(s.heldMasks[v], cell, evaluate(v))
			} else {
				s.heldNumbers[v] = append(s.heldNumbers[v], evaluate(v))
			}
		}
		for _, access := range s.values.HeldChoices {
			masks := s.choiceMasks[access]
			for i, isChosen := range s.testChoices(access, evaluate) {
				masks[i] = s.withCell(masks[i], cell, isChosen)
			}
		}
	}
}

// prepareSweep computes what the step's cells have in common in one sweep, and starts its reductions and pushes.
func (s *stepWriter) prepareSweep(t *tileWriter) {
	s.scalars = s.getAll(t.scalars)
	s.uniforms = map[*ir.Value]*ir.Value{}
	for v := range s.body.source.Instrs() {
		if s.values.IsNeeded[v.ID] && s.values.IsUniform(v) {
			s.evaluate(v, s.uniforms)
		}
	}
	s.resetReductions()
	s.pushes = map[stencil.Tap]*push{}
	for _, tap := range s.stores {
		if tap.IsOwn() {
			continue
		}
		p := &push{flags: s.newVar(s.u32(0))}
		for range t.Tiling.Patch.Size() {
			p.values = append(p.values, s.newVar(s.Const(t.Sweep.Planes[tap.Plane].Type, 0)))
		}
		s.pushes[tap] = p
	}
}

// evaluate writes a value that does not depend on the path, with all that it needs and that is not known yet.
func (s *stepWriter) evaluate(v *ir.Value, known map[*ir.Value]*ir.Value) *ir.Value {
	if known[v] != nil {
		return known[v]
	}
	if scalar, isOfScalar := s.ScalarOf[v.ID]; isOfScalar {
		known[v] = s.reinterpret(v.Type, s.scalars[scalar])
		return known[v]
	}
	for _, arg := range v.Args {
		s.evaluate(arg, known)
	}
	s.body.copyOf = func(arg *ir.Value) *ir.Value { return known[arg] }
	if v.Op == ir.Load && s.values.MayBeSkipped[v.ID] && s.body.source.Params[v.Param].Rank > 0 {
		known[v] = s.loadNearest(v)
	} else {
		known[v] = s.body.instruction(v)
	}
	return known[v]
}

// loadNearest writes a load that the cell might have skipped, with each of its indices kept within the array.
func (s *stepWriter) loadNearest(load *ir.Value) *ir.Value {
	param := s.body.source.Params[load.Param]
	p := s.startOf(load.Param)
	for dim, index := range load.Args[:param.Rank] {
		inside := span{s.constant(ir.I32, 0), s.paramWord(ir.I32, Extent, load.Param, dim)}
		nearest := s.clamp(s.convert(ir.I32, s.body.copyOf(index)), inside)
		p.base = s.Op(ir.MulAddWide, ir.U64, nearest, s.strideOf(load.Param, dim), p.base)
	}
	if param.IsAggregate() {
		p = p.at(int(load.Args[param.Rank].Imm))
	}
	return s.read(load.Type, ir.ReadOnly, p)
}

// strideOf returns the I32 stride of a parameter in some dimension. The one past its last is that of an offset in an aggregate.
func (s *stepWriter) strideOf(param, dim int) *ir.Value {
	p := s.body.source.Params[param]
	switch dim {
	case p.Rank:
		return s.constant(ir.I32, 1)
	case p.Rank - 1:
		return s.constant(ir.I32, p.Size())
	}
	return s.paramWord(ir.I32, Stride, param, dim)
}

// testChoices returns whether an access makes each of its choices at the step's present indices; see [stencil.Choice].
func (s *stepWriter) testChoices(access *ir.Value, copyOf func(*ir.Value) *ir.Value) (isChosen []*ir.Value) {
	choices := s.Choices[access.ID]
	sweep := s.blocked.Sweep
	field := sweep.Fields[sweep.Planes[choices[0].Plane].Field]
	distance := s.constant(ir.I32, 0)
	for dim, operand := range access.Args[:s.body.source.Params[access.Param].Operands()] {
		distance = s.add(distance, s.mul(s.convert(ir.I32, copyOf(operand)), s.strideOf(access.Param, dim)))
	}
	for dim, index := range s.Indices[:s.body.source.Rank] {
		if index.Dim != stencil.Fixed {
			stride := s.blocked.number(ir.I32, field.Strides[index.Dim])
			distance = s.sub(distance, s.mul(s.convert(ir.I32, s.Get(s.index[dim])), stride))
		}
	}
	for _, c := range choices {
		isThis := s.equal(distance, s.blocked.number(ir.I32, c.Distance))
		for dim, indices := range c.Indices {
			within := span{s.blocked.number(ir.I32, indices.Lo), s.blocked.number(ir.I32, indices.Hi)}
			isThis = s.and(isThis, s.isWithin(s.convert(ir.I32, s.Get(s.index[dim])), within))
		}
		isChosen = append(isChosen, isThis)
	}
	return isChosen
}

// assignResults gives the targets of the step's reductions the totals that are saved in a row.
func (s *stepWriter) assignResults(row pointer, scalars []*ir.Var) {
	for _, r := range s.reductions {
		totals := s.readSaved(r, ir.Plain, row)
		for i, part := range s.body.source.Params[r.param].Parts() {
			target := scalars[s.Targets[r.param][i]]
			s.Set(target, s.reinterpret(target.Type(), s.convert(part.Type, totals[i])))
		}
	}
}

// reinterpret returns the bytes of x as another type of the same size.
func (w *writer) reinterpret(t ir.Type, x *ir.Value) *ir.Value {
	switch {
	case x.Type == t:
		return x
	case t == ir.Bool:
		return w.nonZero(x)
	case x.Type == ir.Bool:
		return w.oneIf(t, x)
	case t.IsFloat() || x.Type.IsFloat():
		return w.Op(ir.Bitcast, t, x)
	}
	return w.convert(t, x)
}
