package globals

// This file bounds how far an initialiser's floats may be from ours on a processor that fuses.
//
// Go may compute x*y + z without rounding the product, and does so on arm64. There
//
//	var gain = rate*step + 1
//
// can differ in its last bit from what was compiled into kernels. A program has to tell that
// from a write, so the generated file says how large the difference can be.
//
// A product that had to be rounded starts with a slack of one unit in its last place. Any later
// operation is run again with each operand moved by its slack, and the change in the result, plus
// a unit for its own rounding, is the result's slack. It is copied wherever the float is.

import (
	"go/token"
	"math"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
)

const (
	// maxLeeway bounds a leeway, as a part of the variable's largest float or of 1. Slack
	// assumes the worst at each step, so in a long recurrence it would grow until it allowed any write.
	maxLeeway = 1.0 / (1 << 14)
	// unitsOfCompound is the slack, in units in the last place, that an operation with several products inside it starts with.
	unitsOfCompound = 4
)

// A slacks goes with some bytes, and has the slack of each float in them at the offset of its first byte.
// It may be shorter than the bytes, and is usually nil: what it leaves out is the same on every processor.
type slacks []float64

func (s slacks) at(offset int) float64 {
	if offset < len(s) {
		return s[offset]
	}
	return 0
}

// part returns the slacks of some of the bytes.
func (s slacks) part(offset, size int) slacks {
	return s[min(offset, len(s)):min(offset+size, len(s))]
}

// overwrite replaces the slacks of some of the bytes.
func (s *slacks) overwrite(offset, size int, with slacks) {
	if missing := offset + len(with) - len(*s); len(with) > 0 && missing > 0 {
		*s = append(*s, make(slacks, missing)...)
	}
	target := s.part(offset, size)
	copied := copy(target, with)
	clear(target[copied:])
}

// set gives a slack to the float at an offset.
func (s *slacks) set(offset int, slack float64) {
	if slack > 0 {
		s.overwrite(offset, 1, slacks{slack})
	}
}

// unitInLastPlace returns the distance from a float's magnitude to the next larger float of its type.
func unitInLastPlace(t ir.Type, x float64) float64 {
	x = math.Abs(x)
	return t.Float(t.FromFloat(x)+1) - x
}

// slackOfHypot returns the slack of the length that math.Hypot gives for two floats.
func (e *evaluator) slackOfHypot(x, y datum, length float64) float64 {
	e.mayFuse = true
	return x.slacks.at(0) + y.slacks.at(0) + unitsOfCompound*unitInLastPlace(ir.F64, length)
}

// slackOfResults returns the slack of each scalar that an operation has just computed. It runs the operation again.
func (e *evaluator) slackOfResults(key operationKey, op *operation) slacks {
	results := floatResults(op)
	if results == nil {
		return nil
	}
	inherited := inheritedSlack(op, results)
	own := 0.0
	if inherited != nil && subtractsInline(key.callee) {
		e.mayFuse = true
	}
	if binary, ok := key.instr.(*ssa.BinOp); ok {
		isComplex := gotype.ComplexPart(binary.Type()) != nil
		switch {
		case binary.Op == token.ADD || binary.Op == token.SUB:
			e.mayFuse = e.mayFuse || inherited != nil
		case isComplex:
			e.mayFuse = true
			own = unitsOfCompound * unitInLastPlace(op.resultTypes[0], max(math.Abs(results[0]), math.Abs(results[1])))
		case binary.Op == token.MUL && !isExactProduct(op, results[0]):
			own = unitInLastPlace(op.resultTypes[0], results[0])
		}
	}
	var total slacks
	for i, x := range results {
		slack := own + inherited.at(i)
		staysZero := x == 0 && slack == 0 // as a product with zero does
		if inherited != nil && op.resultTypes[i].IsFloat() && !staysZero {
			slack += unitInLastPlace(op.resultTypes[i], x)
		}
		total.set(i, slack)
	}
	return total
}

// subtractsInline reports whether a math function, which may be nil, has an argument in a subtraction
// that Go inlines. So math.Modf(x*y) has x*y - whole, which may be fused like any other difference.
func subtractsInline(fn *ssa.Function) bool {
	return fn != nil && (fn.String() == "math.Modf" || fn.String() == "math.Dim")
}

// floatResults returns the results of an operation that has just run, with NaN for any that is not a float. It returns nil if none is.
func floatResults(op *operation) []float64 {
	var results []float64
	hasFloat := false
	for i, t := range op.resultTypes {
		x := math.NaN()
		if t.IsFloat() {
			x = t.Float(op.machine.Results()[i])
			hasFloat = true
		}
		results = append(results, x)
	}
	if !hasFloat {
		return nil
	}
	return results
}

func isExactProduct(op *operation, product float64) bool {
	t := op.argTypes[0]
	return math.FMA(t.Float(op.args[0].Bits), t.Float(op.args[1].Bits), -product) == 0
}

// inheritedSlack returns how far the slack of an operation's operands can move each of its results, or nil if they have none.
func inheritedSlack(op *operation, results []float64) (total slacks) {
	for arg, slack := range op.argSlacks {
		if slack == 0 {
			continue
		}
		if total == nil {
			total = make(slacks, len(results))
		}
		x := op.argTypes[arg].Float(op.args[arg].Bits)
		below, above := resultsWith(op, arg, x-slack), resultsWith(op, arg, x+slack)
		for i, result := range results {
			total[i] += max(distance(below[i], result), distance(above[i], result))
		}
	}
	return total
}

// resultsWith runs an operation with another float for one argument. No operation on floats can fault.
func resultsWith(op *operation, arg int, x float64) []float64 {
	original := op.args[arg].Bits
	op.args[arg].Bits = op.argTypes[arg].FromFloat(x)
	op.machine.Run([ir.MaxRank]int{})
	op.args[arg].Bits = original
	return floatResults(op)
}

// distance returns how far apart two floats are, or 0 if one is NaN, as after a step below zero under a square root.
func distance(x, y float64) float64 {
	if math.IsNaN(x - y) {
		return 0
	}
	return math.Abs(x - y)
}

// leewaysText returns the text of a variable's [source.Leeways], given each of its floats with its slack.
func leewaysText(floats []source.Leeway) string {
	largest := 1.0
	for _, f := range floats {
		if size := math.Abs(f.Compiled); size <= math.MaxFloat64 {
			largest = max(largest, size)
		}
	}
	var text strings.Builder
	for number, f := range floats {
		if f.Distance > 0 {
			f.Distance = min(f.Distance, maxLeeway*largest)
			text.WriteString(f.Format(number))
		}
	}
	return text.String()
}
