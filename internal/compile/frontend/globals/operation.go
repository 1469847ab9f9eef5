package globals

// This file runs the arithmetic of an initialiser.
//
// An operation on numbers is lowered to a small kernel of its own, which package interp
// then runs. So the meaning of each operator and built-in is written only once.

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An operation is an instruction that has been lowered by itself.
type operation struct {
	machine *interp.Machine
	args    []ir.ArgFacts // the machine's
	inputs  [][]ir.Field  // the scalars of each operand
	outputs [][]ir.Field  // those of each result

	argTypes, resultTypes []ir.Type // of all those scalars in turn
	argSlacks             []float64 // of the args
}

// An operationKey identifies an operation. A call of a function value has one for each function.
type operationKey struct {
	instr  ssa.Value
	callee *ssa.Function
}

func isNumberOrBool(t types.Type) bool { return gotype.IsScalar(t) || gotype.ComplexPart(t) != nil }

// arithmetic runs an instruction whose operands and result are numbers or bools.
func (a *activation) arithmetic(instr ssa.Value, operands ...ssa.Value) datum {
	return a.apply(operationKey{instr: instr}, operands)
}

func (a *activation) apply(key operationKey, operands []ssa.Value) datum {
	op := a.operations[key]
	if op == nil {
		op = a.newOperation(key, operands)
		a.operations[key] = op
	}
	next := 0
	for i, operand := range operands {
		for _, s := range op.inputs[i] {
			op.args[next].Bits = s.Type.Decode(a.operand(operand).bytes[s.Offset:])
			op.argSlacks[next] = a.operand(operand).slacks.at(s.Offset)
			next++
		}
	}
	a.require(op.machine.Run([ir.MaxRank]int{}) == nil)

	words := slices.Clone(op.machine.Results())
	slack := a.slackOfResults(key, op)
	next = 0
	results := make([]datum, len(op.outputs))
	for i, scalars := range op.outputs {
		results[i].bytes = make([]byte, len(scalars)*scalars[0].Type.Size())
		for _, s := range scalars {
			s.Type.Encode(results[i].bytes[s.Offset:], words[next])
			results[i].slacks.set(s.Offset, slack.at(next))
			next++
		}
	}
	return datumOfResults(results)
}

// datumOfResults returns the value of a call: its only result, or else a tuple.
func datumOfResults(results []datum) datum {
	if len(results) == 1 {
		return results[0]
	}
	return datum{tuple: results}
}

func (e *evaluator) newOperation(key operationKey, operands []ssa.Value) *operation {
	op := new(operation)
	for _, operand := range operands {
		op.inputs = append(op.inputs, scalarsOfNumber(operand.Type()))
	}
	resultTypes := []types.Type{key.instr.Type()}
	if tuple, ok := key.instr.Type().(*types.Tuple); ok {
		resultTypes, _ = gotype.Parts(tuple)
	}
	for _, t := range resultTypes {
		op.outputs = append(op.outputs, scalarsOfNumber(t))
	}
	op.argTypes = typesOfScalars(op.inputs)
	op.resultTypes = typesOfScalars(op.outputs)
	function := e.compiler.LowerAlone(key.instr, key.callee, operands)
	op.args = make([]ir.ArgFacts, len(function.Params))
	op.argSlacks = make([]float64, len(op.argTypes))
	op.machine = interp.New(function, op.args, nil)
	return op
}

func typesOfScalars(numbers [][]ir.Field) (list []ir.Type) {
	for _, s := range slices.Concat(numbers...) {
		list = append(list, s.Type)
	}
	return list
}

// scalarsOfNumber returns the offset and type of each scalar in a number or a bool.
func scalarsOfNumber(t types.Type) []ir.Field {
	if part := gotype.ComplexPart(t); part != nil {
		s := gotype.Scalar(part)
		return []ir.Field{{Type: s}, {Type: s, Offset: s.Size()}}
	}
	return []ir.Field{{Type: gotype.Scalar(t)}}
}
