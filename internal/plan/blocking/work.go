package blocking

// This file counts what one sweep does for one cell, whatever the tiling.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
)

// A work is what a sweep takes for each cell. Its instructions are those of a GPU's thread.
type work struct {
	instructions float64
	float64s     float64 // how many of those are arithmetic on float64
	size         int     // of the code, which includes that of thin steps
	reductions   float64 // instructions for each thread, and not for each cell, to combine its totals within its warp

	registers     int     // that hold the cell from one step to another
	heldBytes     float64 // of other arrays, that are read once for each tile
	streamedBytes float64 // of other arrays, that are read in every sweep
	carriedBytes  float64
	widestPlane   int // in registers

	// These are for the loop that is not blocked.

	plainBytes         float64 // that go to and from memory
	plainInstructions  float64 // which also compute indices and load neighbours
	plainCacheAccesses float64 // that a warp makes of its multiprocessor's cache, to load the cells of its lanes
	plainBarriers      float64 // or launches
}

// words returns how many registers a value of some type takes.
func words(t ir.Type) int { return (t.Size() + 3) / 4 }

func (l *Loop) measureWork(rounds []stencil.Round) (w work) {
	for i := range l.sweep.Steps {
		if step := &l.sweep.Steps[i]; !step.OnScalars {
			w.addStep(step)
		}
	}
	for _, p := range l.sweep.Planes {
		if p.Life == stencil.Carried {
			w.widestPlane = max(w.widestPlane, words(p.Type))
			w.carriedBytes += float64(p.Type.Size())
		}
	}
	w.registers += l.liveRegisters(rounds)
	w.plainBytes += w.heldBytes + w.streamedBytes + float64(l.plainFieldBytes(rounds))
	for _, round := range rounds {
		w.plainBarriers++
		if l.sweep.Steps[round.End-1].IsThin() && round.End-round.First == 1 { // the edges of a grid mostly share one
			w.plainBarriers -= 0.75
		}
		if len(round.Pushes) > 0 && round.End-round.First > 1 {
			w.plainBarriers++
		}
	}
	return w
}

func (w *work) addStep(step *stencil.Step) {
	values := step.Values()
	var own, plain work
	for v := range step.Kernel.Instrs() {
		if !values.IsUniform(v) {
			plain.addInstruction(v)
		}
		isLoadForEachCell := v.Op == ir.Load && step.Kernel.Params[v.Param].Role == ir.Array && !values.IsUniform(v)
		if isLoadForEachCell {
			plain.plainCacheAccesses += float64(words(v.Type) + 1) // neighbours straddle one more cache line
		}
		choices, isOfField := step.Choices[v.ID]
		isOfArray := isLoadForEachCell && !isOfField
		switch {
		case isOfArray && !values.IsNeeded[v.ID], isOfArray && slices.Contains(values.Held, v):
			own.heldBytes += float64(v.Type.Size())
		case isOfArray:
			own.streamedBytes += float64(v.Type.Size())
		}
		switch {
		case !values.IsNeeded[v.ID], values.IsUniform(v):
		case slices.Contains(values.Held, v) && v.Type == ir.Bool:
			own.instructions++
		case slices.Contains(values.Held, v):
			own.registers += words(v.Type)
		case isOfField && !stencil.HasOneTap(choices):
			own.instructions += float64((len(choices) - 1) * (1 + words(v.Accessed())))
		case isOfField && v.Op == ir.Store:
			own.instructions += float64(words(v.Accessed())) // to keep the old value outside the step's box
		case !isOfField:
			own.addInstruction(v)
		}
	}
	w.size += int(own.instructions) + len(step.Choices)
	w.registers += own.registers
	if step.IsThin() {
		return
	}
	w.plainInstructions += plain.instructions
	if !onlyCopies(step) { // rotation would remove it
		w.plainCacheAccesses += plain.plainCacheAccesses
	}
	w.instructions += own.instructions
	w.float64s += own.float64s
	w.heldBytes += own.heldBytes
	w.streamedBytes += own.streamedBytes
	for _, p := range step.Kernel.Params {
		if p.Role == ir.Reduction {
			w.addReduction(p)
		}
	}
}

// addInstruction counts the machine code of an instruction, roughly.
func (w *work) addInstruction(v *ir.Value) {
	operand := v.Type
	if len(v.Args) > 0 {
		operand = v.Args[len(v.Args)-1].Type
	}
	count := 1.0
	switch {
	case v.Op == ir.Index, v.Op == ir.Return, v.Op == ir.Abs, v.Op == ir.Neg, v.Op == ir.Bitcast, v.Op == ir.Convert && v.Type.IsInt() && operand.IsInt():
		return
	case v.Op == ir.Call:
		count = 50
	case v.Op == ir.Div && operand.IsInt(), v.Op == ir.Rem:
		count = 20
	case v.Op == ir.Div, v.Op == ir.Sqrt:
		count = 10
	case v.Op == ir.Load, v.Op == ir.Branch, v.Op == ir.Reduce, operand.IsFloat() && (v.Op == ir.Min || v.Op == ir.Max):
		count = 3
	case v.Op == ir.Select, operand.IsInt():
		w.instructions += float64(words(operand))
		return
	}
	w.instructions += count
	if operand == ir.F64 {
		w.float64s += count
	}
}

func (w *work) addReduction(p ir.Param) {
	const (
		toSave     = 8 // a warp's total in shared memory
		warpSteps  = 5
		perShuffle = 3
	)
	for _, f := range p.Totals() {
		if f.Type != ir.Bool { // which takes only a bit
			w.reductions += float64(toSave + warpSteps*perShuffle*words(f.Type))
		}
	}
}

// liveRegisters returns the most that the planes of one cell need from one round to the next.
func (l *Loop) liveRegisters(rounds []stencil.Round) (most int) {
	planes := l.sweep.Planes
	isLive := make([]bool, len(planes))
	count := func() (registers int) {
		for i, p := range planes {
			if isLive[i] {
				registers += words(p.Type)
			}
		}
		return registers
	}
	for i, p := range planes {
		isLive[i] = p.Life != stencil.Scratch || p.Result == i
	}
	most = count()
	for _, round := range slices.Backward(rounds) {
		pushed := 0
		for _, tap := range round.Pushes {
			pushed += words(planes[tap.Plane].Type)
		}
		most = max(most, count()+pushed)
		for i := round.End - 1; i >= round.First; i-- {
			step := &l.sweep.Steps[i]
			for _, tap := range step.Taps(ir.Store) {
				p := &planes[tap.Plane]
				isOverwritten := tap.IsOwn() && (step.Cells == p.Hull || p.Life == stencil.Scratch && !step.IsThin())
				isLive[tap.Plane] = isLive[tap.Plane] && !isOverwritten
			}
			for _, tap := range step.Taps(ir.Load) {
				isLive[tap.Plane] = true
			}
		}
		most = max(most, count())
	}
	return most
}

// plainFieldBytes returns how much of each cell's planes goes to and from memory in a sweep that is not
// blocked. It takes the steps of a round to be fused, and those that only copy to be rotated away.
func (l *Loop) plainFieldBytes(rounds []stencil.Round) (bytes int) {
	for _, round := range rounds {
		isRead := map[int]bool{}
		isWritten := map[int]bool{}
		for i := round.First; i < round.End; i++ {
			step := &l.sweep.Steps[i]
			if step.OnScalars || step.IsThin() || onlyCopies(step) {
				continue
			}
			for _, tap := range step.Taps(ir.Load) {
				isRead[tap.Plane] = isRead[tap.Plane] || !isWritten[tap.Plane]
			}
			for _, tap := range step.Taps(ir.Store) {
				isWritten[tap.Plane] = true
			}
		}
		for i, p := range l.sweep.Planes {
			for _, moves := range [...]bool{isRead[i], isWritten[i]} {
				if moves {
					bytes += p.Type.Size()
				}
			}
		}
	}
	return bytes
}

// onlyCopies reports whether a step does nothing but store what it loads, in its own cell.
func onlyCopies(step *stencil.Step) bool {
	for v := range step.Kernel.Instrs() {
		isElsewhere := slices.ContainsFunc(step.Choices[v.ID], func(c stencil.Choice) bool { return !c.IsOwn() })
		if isElsewhere || v.Op == ir.Reduce || v.Op == ir.Store && v.Stored().Op != ir.Load {
			return false
		}
	}
	return true
}
