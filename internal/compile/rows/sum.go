package rows

// This file writes integers as sums, so that an address can be cut into what the header computes and what the body adds.
//
//	x[i*n + j + 1]      is at      (x + 4×(i*n))  +  4×j  +  4
//
// Integers of 64 bits wrap alike however they are grouped, so that is always exact.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A sum is some values times constants, plus the loop's index times a constant, plus a constant.
type sum struct {
	terms    []term
	perIndex int64
	constant int64
}

type term struct {
	value *ir.Value
	times int64
}

// maxTerms bounds the sum of one value. A longer one is a hash rather than an index.
const maxTerms = 6

func sumOfOne(v *ir.Value) sum { return sum{terms: []term{{v, 1}}} }

// plus returns s + times×other.
func (s sum) plus(other sum, times int64) sum {
	result := sum{terms: slices.Clone(s.terms), perIndex: s.perIndex + times*other.perIndex, constant: s.constant + times*other.constant}
	for _, t := range other.terms {
		if at := slices.IndexFunc(result.terms, func(old term) bool { return old.value == t.value }); at >= 0 {
			result.terms[at].times += times * t.times
		} else {
			result.terms = append(result.terms, term{t.value, times * t.times})
		}
	}
	result.terms = slices.DeleteFunc(result.terms, func(t term) bool { return t.times == 0 })
	return result
}

// isWide reports whether a type is an integer of 64 bits.
func isWide(t ir.Type) bool { return t == ir.I64 || t == ir.U64 }

// sumOf returns the sum of a wide integer.
func (l *lowering) sumOf(v *ir.Value) sum {
	if v.Op == ir.Const {
		return sum{constant: int64(v.Imm)}
	}
	if s, isKnown := l.sums[v]; isKnown {
		return s
	}
	return sumOfOne(v)
}

// noteSum remembers the sum of an instruction that has just been written, if it has one.
func (l *lowering) noteSum(v *ir.Value) {
	if !isWide(v.Type) || !isWide(v.Args[0].Type) {
		return
	}
	x, last := l.sumOf(v.Args[0]), v.Args[len(v.Args)-1]
	var s sum
	switch {
	case v.Op == ir.Convert:
		s = x
	case v.Op == ir.Add:
		s = x.plus(l.sumOf(last), 1)
	case v.Op == ir.Sub:
		s = x.plus(l.sumOf(last), -1)
	case v.Op == ir.Neg:
		s = s.plus(x, -1)
	case v.Op == ir.Mul && last.Op == ir.Const:
		s = s.plus(x, int64(last.Imm))
	case v.Op == ir.Shl && last.Op == ir.Const:
		s = s.plus(x, 1<<last.Imm)
	default:
		return
	}
	if len(s.terms) <= maxTerms {
		l.sums[v] = s
	}
}

// valueOf writes a sum as an I64. The terms that change least often come first, so that their total can be computed as seldom.
func (l *lowering) valueOf(s sum) *ir.Value {
	var total *ir.Value
	add := func(v *ir.Value, times int64) {
		if v.Type != ir.I64 {
			v = l.op(ir.Convert, ir.I64, v)
		}
		op := ir.Add
		if times == -1 && total != nil {
			op, times = ir.Sub, 1
		}
		if times != 1 || v == l.index { // so that the loops of a generic kernel look alike for bytes too
			v = l.op(ir.Mul, ir.I64, v, l.integer(times))
		}
		if total != nil {
			v = l.op(op, ir.I64, total, v)
		}
		total = v
	}
	terms := slices.Clone(s.terms)
	if s.perIndex != 0 {
		terms = append(terms, term{l.index, s.perIndex})
	}
	level := func(t term) int {
		if l.InHeader[t.value] {
			return -1
		}
		return l.nesting.depthOf(t.value)
	}
	slices.SortStableFunc(terms, func(a, b term) int { return level(a) - level(b) })
	for _, t := range terms {
		add(t.value, t.times)
	}
	if s.constant != 0 || total == nil {
		add(l.integer(s.constant), 1)
	}
	return total
}
