package gotext

// This file prints scalar expressions.

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/rows"
)

// TypeNames has Go's name for each type of the IR.
var TypeNames = map[ir.Type]string{
	ir.Bool: "bool", ir.F32: "float32", ir.F64: "float64",
	ir.I8: "int8", ir.I16: "int16", ir.I32: "int32", ir.I64: "int",
	ir.U8: "uint8", ir.U16: "uint16", ir.U32: "uint32", ir.U64: "uint64",
}

// An expr is the text of an expression, and how tightly that binds.
type expr struct {
	text       string
	precedence int
}

// Go's precedences.
const (
	comparing = 3 + iota
	adding
	multiplying
	unary
	primary
)

func primaryf(format string, args ...any) expr { return expr{fmt.Sprintf(format, args...), primary} }

// within returns the text for a place that needs at least some precedence.
func (e expr) within(precedence int) string {
	if e.precedence < precedence {
		return "(" + e.text + ")"
	}
	return e.text
}

func (e expr) String() string { return e.text }

// operators has the text and the precedence of each binary one.
var operators = map[ir.Op]expr{
	ir.Add: {"+", adding}, ir.Sub: {"-", adding}, ir.Or: {"|", adding}, ir.Xor: {"^", adding},
	ir.Mul: {"*", multiplying}, ir.Div: {"/", multiplying}, ir.Rem: {"%", multiplying}, ir.And: {"&", multiplying},
	ir.Shl: {"<<", multiplying}, ir.Shr: {">>", multiplying},
	ir.Eq: {"==", comparing}, ir.Ne: {"!=", comparing}, ir.Lt: {"<", comparing}, ir.Le: {"<=", comparing},
}

// opposites has the operator that negates each comparison, but for floats.
var opposites = map[ir.Op]string{ir.Eq: "!=", ir.Ne: "==", ir.Lt: ">=", ir.Le: ">"}

func binary(x, operator, y expr) expr {
	return expr{x.within(operator.precedence) + " " + operator.text + " " + y.within(operator.precedence+1), operator.precedence}
}

// value returns how an instruction or a parameter is used. A constant may have no type, and take that of its context.
func (p *printer) value(v *ir.Value) expr {
	switch {
	case v.Op == ir.Const:
		return p.constant(v.Type, v.Imm)
	case p.isIndex(v):
		return primaryf("%s", p.index)
	case p.isInlined[v]:
		return p.compute(v)
	}
	return primaryf("%s", p.nameOf(v))
}

// isIndex reports whether a value is the loop's index. In the header, that is still the first.
func (p *printer) isIndex(v *ir.Value) bool {
	return v.Op == ir.Index || v.Op == ir.Word && v.Text == rows.FirstIndex
}

// typed is value for a context that gives a constant no type. It also keeps Go's compiler
// from computing with the constant, which would be exact, and refuse a division by zero.
func (p *printer) typed(v *ir.Value) expr {
	if v.Op != ir.Const {
		return p.value(v)
	}
	return p.variable(v)
}

func (p *printer) variable(v *ir.Value) expr {
	return primaryf("%s.Var[%s](%v)", p.row(), typeName(v.Type), p.value(v))
}

func (p *printer) list(values []*ir.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = p.value(v).text
	}
	return strings.Join(texts, ", ")
}

func (p *printer) constant(t ir.Type, bits uint64) expr {
	switch {
	case t == ir.Bool && bits != 0:
		return primaryf("%s.True", p.row())
	case t == ir.Bool:
		return primaryf("%s.False", p.row())
	case t.IsFloat() && !hasLiteral(t.Float(bits)):
		return primaryf("%s.Float%dfrombits(%#x)", p.Import("math"), 8*t.Size(), bits)
	}
	text := t.Format(bits)
	if strings.HasPrefix(text, "-") {
		return expr{literal(t, text), unary}
	}
	return expr{literal(t, text), primary}
}

// hasLiteral reports whether Go has a constant for a float.
func hasLiteral(x float64) bool {
	return !math.IsInf(x, 0) && !math.IsNaN(x) && (x != 0 || !math.Signbit(x))
}

// negation returns the opposite of a bool.
func (p *printer) negation(v *ir.Value) string {
	if p.isInlined[v] && v.Op == ir.Not {
		return p.value(v.Args[0]).text
	}
	// Linters take these lines for the user's, and some object to !(x < y).
	switch e := p.value(v); {
	case e.precedence >= unary:
		return "!" + e.text
	case v.Op.IsComparison() && !v.Args[0].Type.IsFloat() && !p.IsGeneric:
		x, y := p.operands(v)
		return binary(x, expr{opposites[v.Op], comparing}, y).text
	default:
		return fmt.Sprintf("%s.Not(%v)", p.row(), e)
	}
}

// compute returns the expression for what an instruction does.
func (p *printer) compute(v *ir.Value) expr {
	if p.isVarying(v) {
		return p.computeVector(v)
	}
	switch v.Op {
	case ir.Word:
		return primaryf("%s.%s", p.state, v.Text)
	case ir.Read, ir.Load:
		return p.location(v, v.Type)
	case ir.Modify:
		return p.atomic(v)
	case ir.Neg:
		return expr{"-" + p.typed(v.Args[0]).within(primary), unary}
	case ir.Not:
		if v.Type == ir.Bool {
			return expr{p.negation(v.Args[0]), comparing}
		}
		return expr{"^" + p.typed(v.Args[0]).within(primary), unary}
	case ir.Select:
		return primaryf("%s.If[%s](%s)", p.row(), typeName(v.Type), p.list(v.Args))
	case ir.Min, ir.Max:
		return p.combination(v.Op, v.Type, p.typed(v.Args[0]), p.value(v.Args[1]))
	case ir.Convert:
		return converted(v.Type, p.typed(v.Args[0]))
	}
	if _, isOperator := operators[v.Op]; isOperator {
		return p.operation(v)
	}
	return p.call(v)
}

func converted(to ir.Type, x expr) expr { return primaryf("%s(%v)", typeName(to), x) }

// location returns the variable of some type that a Read, Write, Load or Store accesses.
func (p *printer) location(v *ir.Value, t ir.Type) expr {
	if v.Op.HasParam() {
		return expr{fmt.Sprintf("*%s.In[%s](&%s[0], %v)", p.row(), typeName(t), p.locals[v.Param], p.value(v.Args[0])), unary}
	}
	return p.memoryAt(p.value(v.Args[0]), t)
}

func (p *printer) memoryAt(address expr, t ir.Type) expr {
	return expr{fmt.Sprintf("*%s.At[%s](%v)", p.row(), typeName(t), address), unary}
}

// combination returns the expression for an operation by which a reduction can combine.
func (p *printer) combination(op ir.Op, t ir.Type, x, y expr) expr {
	// The functions for bools compute both sides, which needs no branch, and give go vet nothing to suspect.
	if op == ir.Min || op == ir.Max || t == ir.Bool {
		return primaryf("%s.%s(%v, %v)", p.row(), capitalised(op.String()), x, y)
	}
	return binary(x, operators[op], y)
}

func capitalised(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

// operands returns those of a binary operator, in a form with which Go's compiler computes nothing.
// Nor does a linter find anything to say of it, as it would of x ^ 0 or x == x. It takes these lines for the user's.
func (p *printer) operands(v *ir.Value) (x, y expr) {
	left, right := v.Args[0], v.Args[1]
	x, y = p.value(left), p.value(right)
	isShift := v.Op == ir.Shl || v.Op == ir.Shr
	isEquality := v.Op == ir.Eq || v.Op == ir.Ne
	if left.Op == ir.Const && (right.Op == ir.Const || isShift || isEquality || isPointless(v.Op, left)) {
		x = p.variable(left)
	}
	isTooFar := isShift && right.Imm >= uint64(8*v.Type.Size())
	if right.Op == ir.Const && (isTooFar || isPointless(v.Op, right)) || x == y && v.Op != ir.Add && v.Op != ir.Mul {
		y = p.variable(right)
	}
	return x, y
}

// isPointless reports whether an integer constant makes an operation trivial or illegal.
func isPointless(op ir.Op, constant *ir.Value) bool {
	if !constant.Type.IsInt() {
		return false
	}
	least, greatest := constant.Type.Limits()
	switch op {
	case ir.Lt, ir.Le:
		return constant.Imm == least || constant.Imm == greatest
	case ir.Rem:
		return constant.Imm <= 1
	case ir.Div, ir.And, ir.Or, ir.Xor:
		return constant.Imm == 0
	}
	return false
}

func dividesIntegers(v *ir.Value) bool { return (v.Op == ir.Div || v.Op == ir.Rem) && v.Type.IsInt() }

// operation returns the expression for a binary operator.
func (p *printer) operation(v *ir.Value) expr {
	x, y := p.operands(v)
	right := v.Args[1]
	mayDivideByZero := dividesIntegers(v) && p.InHeader[v] && (right.Op != ir.Const || right.Imm == 0)
	switch {
	case mayDivideByZero && v.Op == ir.Div:
		return primaryf("%s.Quotient(%v, %v)", p.row(), x, y)
	case mayDivideByZero:
		return primaryf("%s.Remainder(%v, %v)", p.row(), x, y)
	case v.Type == ir.Bool && v.Op == ir.Xor:
		return binary(x, operators[ir.Ne], y)
	case v.Type == ir.Bool && !v.Op.IsComparison():
		return p.combination(v.Op, v.Type, x, y)
	case v.Op == ir.Add && v.Type.IsSigned() && isNegatable(right):
		return binary(x, operators[ir.Sub], p.constant(v.Type, -right.Imm))
	}

	result := binary(x, operators[v.Op], y)
	// A conversion keeps Go's compiler from fusing a product with a sum. It makes a product of a division by a constant.
	isProduct := v.Op == ir.Mul || v.Op == ir.Div && right.Op == ir.Const
	switch {
	case isProduct && p.IsGeneric && !slices.ContainsFunc(v.Args, isPartOfAddress):
		return primaryf("%s.Rounded(%v)", p.row(), result)
	case isProduct && v.Type.IsFloat():
		return converted(v.Type, result)
	}
	return result
}

// isPartOfAddress reports whether a value is an integer in every instance of a generic kernel.
func isPartOfAddress(v *ir.Value) bool { return v.Op == ir.Index || v.Op == ir.Word }

// isNegatable reports whether a signed integer is a negative constant whose type also has its opposite.
func isNegatable(v *ir.Value) bool {
	least, _ := v.Type.Limits()
	return v.Op == ir.Const && int64(v.Imm) < 0 && v.Imm != least
}

// failure returns the condition on which a check fails, given its first operand.
func (p *printer) failure(check *ir.Value, x expr) string {
	switch check.Op {
	case ir.CheckShift:
		return x.within(adding) + " < 0"
	case ir.CheckNil, ir.CheckDivisor:
		return x.within(adding) + " == 0"
	}
	// A limit is never negative, so a negative index is beyond it as an unsigned number.
	relation := ">="
	if check.Op == ir.CheckSlice {
		relation = ">"
	}
	limit := check.Args[1]
	if limit.Op == ir.Const {
		return fmt.Sprintf("uint64(%v) %s %v", x, relation, p.constant(ir.U64, limit.Imm))
	}
	bound := p.value(limit)
	if bound == x { // see operands
		bound = p.variable(limit)
	}
	return fmt.Sprintf("uint64(%v) %s uint64(%v)", x, relation, bound)
}
