package rows

// This file finds what stays simple over a run of a row's indices, and ends the loop where it would not. For
//
//	src[(j+1)%n]
//
// the header takes the remainder r at the loop's first index, and the body reads src[r + (j − first)], with no
// division. The loop ends where the remainder would start again, and is then called for the rest of the row.
//
// A value follows the index if it is the index plus values of the header. These take such an x, and a u of the header:
//
//	x % u                        follows the index
//	x / u, x < u, x == u         stay the same
//	min(x, u), max, a select     follow the index, and where they pick u the run has just one index
//
// Only a vector loop follows a min, a max or a select, which gives it elements that lie side by side.
// Comparisons spare it masks, and let a loop over threads leave out those that have nothing to do.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Limit ends a loop early.
type Limit struct {
	Kind LimitKind
	Args []*ir.Value // of the header
}

// A LimitKind says what a limit's arguments are. An x is a value that follows the index, as it is at the first.
type LimitKind uint8

// The kinds of limit.
const (
	Before       LimitKind = iota // (x, u): before x gets to u, or changes its sign
	WithinPeriod                  // (x, u, x%u): before x/u changes
	OneIndexIf                    // (condition): after the first index, if a Bool is true
)

// A pendingLimit is a limit that the loop has if it uses some value.
type pendingLimit struct {
	Limit
	value *ir.Value
}

func (p pendingLimit) equals(other Limit) bool {
	return p.Kind == other.Kind && slices.Equal(p.Args, other.Args)
}

func (l *lowering) limit(value *ir.Value, kind LimitKind, args ...*ir.Value) {
	l.pending = append(l.pending, pendingLimit{Limit{kind, args}, value})
}

// follows reports whether a value follows the index.
func (l *lowering) follows(v *ir.Value) bool {
	s := l.sums[v]
	return s.perIndex == 1 && !slices.ContainsFunc(s.terms, func(t term) bool { return !l.InHeader[t.value] })
}

// atFirst returns a value that follows the index, or one of the header, as an I64 at the loop's first index.
func (l *lowering) atFirst(v *ir.Value) *ir.Value {
	s := l.sumOf(v)
	s = s.plus(sumOfOne(l.word(FirstIndex)), s.perIndex)
	s.perIndex = 0
	return l.valueOf(s)
}

// following returns the I64 that follows the index, and has a value of the header at the first.
func (l *lowering) following(atFirst *ir.Value) *ir.Value {
	offset := l.op(ir.Sub, ir.I64, atFirst, l.word(FirstIndex))
	v := l.op(ir.Add, ir.I64, offset, l.index)
	l.sums[v] = sum{terms: []term{{offset, 1}}, perIndex: 1}
	return v
}

// followRun returns a simpler value for an instruction that is one of those above, and otherwise nil.
func (l *lowering) followRun(v *ir.Value) *ir.Value {
	operands := v.Args
	if v.Op == ir.Select {
		operands = v.Args[1:]
	}
	isSimple := func(arg *ir.Value) bool { return l.InHeader[arg] || l.follows(arg) }
	allSimple := !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !isSimple(arg) })
	if !allSimple || len(operands) != 2 || !slices.ContainsFunc(operands, l.follows) {
		return nil
	}
	x, y := operands[0], operands[1]
	hasOneFixed := l.InHeader[x] || l.InHeader[y]
	forVectors := l.purpose == vectors
	switch {
	case (v.Op == ir.Div || v.Op == ir.Rem) && v.Type == ir.I64 && l.InHeader[y]:
		return l.divideInRuns(v.Op, x, y)
	case v.Op.IsComparison() && hasOneFixed && (forVectors || l.kernel.Threaded):
		return l.compareInRuns(v.Op, x, y)
	case v.Op == ir.Select && v.Type == ir.I64 && forVectors:
		return l.selectInRuns(v.Args[0], x, y)
	case v.Op == ir.Min && v.Type == ir.I64 && hasOneFixed && forVectors:
		return l.selectExtreme(x, y, false)
	case v.Op == ir.Max && v.Type == ir.I64 && hasOneFixed && forVectors:
		return l.selectExtreme(x, y, true)
	}
	return nil
}

func (l *lowering) divideInRuns(op ir.Op, x, period *ir.Value) *ir.Value {
	if period.Op == ir.Const && int64(period.Imm) < int64(limits.MinConstantPeriod) {
		return nil
	}
	first := l.atFirst(x)
	remainder := l.op(ir.Rem, ir.I64, first, period)
	if op == ir.Rem {
		result := l.following(remainder)
		l.limit(l.sums[result].terms[0].value, WithinPeriod, first, period, remainder)
		return result
	}
	quotient := l.op(ir.Div, ir.I64, first, period)
	l.limit(quotient, WithinPeriod, first, period, remainder)
	return quotient
}

// compareInRuns takes two operands, of which one follows the index and the other is of the header.
func (l *lowering) compareInRuns(op ir.Op, x, y *ir.Value) *ir.Value {
	inOwnType := func(v *ir.Value) *ir.Value {
		if l.InHeader[v] {
			return v
		}
		if v.Type == ir.I64 {
			return l.atFirst(v)
		}
		return l.op(ir.Convert, v.Type, l.atFirst(v))
	}
	outcome := l.op(op, ir.Bool, inOwnType(x), inOwnType(y))

	// The outcome changes where the moving operand gets to the fixed one, or just past it, or both.
	moving, fixed := x, y
	if l.InHeader[x] {
		moving, fixed = y, x
	}
	isEquality := op == ir.Eq || op == ir.Ne
	changesAtFixed := (op == ir.Lt) == (moving == x)
	if isEquality || changesAtFixed {
		l.limit(outcome, Before, l.atFirst(moving), l.atFirst(fixed))
	}
	if isEquality || !changesAtFixed {
		l.limit(outcome, Before, l.atFirst(moving), l.valueOf(l.sumOf(fixed).plus(sum{constant: 1}, 1)))
	}
	return outcome
}

// selectExtreme writes a min or a max as a select, which picks the operand that follows the index where the two are equal.
func (l *lowering) selectExtreme(x, y *ir.Value, isMax bool) *ir.Value {
	moving, fixed := x, y
	if l.InHeader[x] {
		moving, fixed = y, x
	}
	if isMax {
		return l.selectInRuns(l.compareInRuns(ir.Le, fixed, moving), moving, fixed)
	}
	return l.selectInRuns(l.compareInRuns(ir.Le, moving, fixed), moving, fixed)
}

// selectInRuns takes a condition of the header, and two sides of which at least one follows the index.
func (l *lowering) selectInRuns(condition, ifTrue, ifFalse *ir.Value) *ir.Value {
	result := l.following(l.op(ir.Select, ir.I64, condition, l.atFirst(ifTrue), l.atFirst(ifFalse)))
	offset := l.sums[result].terms[0].value
	switch {
	case l.InHeader[ifTrue]:
		l.limit(offset, OneIndexIf, condition)
	case l.InHeader[ifFalse]:
		l.limit(offset, OneIndexIf, l.op(ir.Not, ir.Bool, condition))
	}
	return result
}

// checkInHeader makes a bounds check one of the Needs of a vector loop, if it can, and reports whether it has.
// Where the check would fail, even in a branch that is not taken, the scalar loop then does the work.
func (l *lowering) checkInHeader(check *ir.Value) bool {
	if l.purpose != vectors || check.Op != ir.CheckIndex && check.Op != ir.CheckSlice {
		return false
	}
	x, limit := check.Args[0], check.Args[1]
	if !l.InHeader[limit] || !l.InHeader[x] && !l.follows(x) {
		return false
	}
	op := ir.Lt
	if check.Op == ir.CheckSlice {
		op = ir.Le
	}
	unsigned := func(v *ir.Value) *ir.Value {
		if v.Op == ir.Const {
			return l.constant(ir.U64, v.Imm)
		}
		return l.compute(&ir.Value{Op: ir.Convert, Type: ir.U64, Args: []*ir.Value{v}})
	}
	passes := l.compute(&ir.Value{Op: op, Type: ir.Bool, Args: []*ir.Value{unsigned(x), unsigned(limit)}})
	if !slices.Contains(l.Needs, passes) {
		l.Needs = append(l.Needs, passes)
	}
	l.hasNeeds[l.block] = true
	return true
}
