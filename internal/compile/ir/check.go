package ir

// This file says when a check fails, and words its fault as the Go runtime does.

import (
	"fmt"
	"slices"
)

// A Subject is what a bounds check is about: a dimension of an
// array parameter, by the name that it has in the user's function.
type Subject struct {
	Argument  string // empty if it is not known, or is a local or shared array
	Dimension int
}

// ChecksAndPanics returns the instructions at which the kernel can fault, in order.
func (k *Kernel) ChecksAndPanics() (found []*Value) {
	for v := range k.Instrs() {
		if v.Op.IsCheck() || v.Op == Panic {
			found = append(found, v)
		}
	}
	return found
}

// WithoutChecks returns a copy of k that lacks some of those. It returns in place of a panic that it lacks.
func (k *Kernel) WithoutChecks(lacks func(*Value) bool) *Kernel {
	k = k.Clone()
	for _, b := range k.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, func(v *Value) bool { return v.Op.IsCheck() && lacks(v) })
		if end := b.Terminator(); end.Op == Panic && lacks(end) {
			*end = Value{Op: Return, Pos: end.Pos}
		}
	}
	k.Number()
	return k
}

// Passes reports whether a check succeeds on the given arguments. A check with
// one argument ignores y.
func (v *Value) Passes(x, y uint64) bool {
	// A limit is never negative, so a negative x, read as unsigned, exceeds it.
	switch v.Op {
	case CheckIndex:
		return x < y
	case CheckSlice:
		return x <= y
	case CheckShift:
		return int64(x) >= 0
	case CheckDivisor, CheckNil:
		return x != 0
	}
	panic("ir: " + v.Op.String() + " is not a check")
}

// A boundWording holds the two formats for a bound that is out of range.
type boundWording struct {
	negative string // takes the bound
	tooLarge string // takes the bound and its limit
}

var indexWording = boundWording{"[%s]", "[%s] with length %d"}

// sliceWordings has an entry for each bound of a slice expression, by the Text of its CheckSlice.
var sliceWordings = map[string]boundWording{
	"low":     {"[%s:]", "[%s:%d]"},
	"highcap": {"[:%s]", "[:%s] with capacity %d"},
	"highlen": {"[:%s]", "[:%s] with length %d"},
	"low3":    {"[%s::]", "[%s:%d:]"},
	"high3":   {"[:%s:]", "[:%s:%d]"},
	"maxcap":  {"[::%s]", "[::%s] with capacity %d"},
	"maxlen":  {"[::%s]", "[::%s] with length %d"},
}

// arrayBound is the Text of the CheckSlice that compares the length of an array with that of a slice converted to it.
const arrayBound = "array"

// AppendBound is the Text of the CheckSlice that compares the length that an append needs with the slice's capacity.
// It is the one check that is not Go's: where it would fail, the CPU grows the slice and goes on.
const AppendBound = "append"

// ChecksAppend reports whether v checks that an append fits.
func (v *Value) ChecksAppend() bool { return v.Op == CheckSlice && v.Text == AppendBound }

// MayGrowSlices reports whether the kernel's Go function may move a slice to new memory.
// On the CPU it then leaves out accesses to an array that the IR makes for certain.
func (k *Kernel) MayGrowSlices() bool {
	for v := range k.Instrs() {
		if v.ChecksAppend() {
			return true
		}
	}
	return false
}

// isSliceBound reports whether a CheckSlice can have some Text.
func isSliceBound(text string) bool {
	_, isKnown := sliceWordings[text]
	return isKnown || text == arrayBound || text == AppendBound
}

// ChecksEndOfSlice reports whether v checks the high or the max bound of a slice expression.
func (v *Value) ChecksEndOfSlice() bool {
	return v.Op == CheckSlice && v.Text != "low" && v.Text != "low3" && v.Text != arrayBound
}

// Reason words the fault of a Panic, or of a check that failed on x and y.
func (v *Value) Reason(x, y uint64) string {
	switch v.Op {
	case CheckIndex:
		return "index out of range " + indexWording.format(v.Args[0].Type, x, y)
	case CheckSlice:
		if v.Text == arrayBound {
			return fmt.Sprintf("cannot convert slice with length %d to array or pointer to array with length %d", y, x)
		}
		if v.Text == AppendBound {
			return fmt.Sprintf("append needs length %d with capacity %d, and a kernel cannot grow a slice", x, y)
		}
		return "slice bounds out of range " + sliceWordings[v.Text].format(v.Args[0].Type, x, y)
	case CheckNil:
		return "invalid memory address or nil pointer dereference"
	case CheckDivisor:
		return "integer divide by zero"
	case CheckShift:
		return "negative shift amount"
	}
	return v.Text
}

// format words a bound of type t that is out of range.
func (w boundWording) format(t Type, bound, limit uint64) string {
	if t.IsSigned() && int64(bound) < 0 {
		return fmt.Sprintf(w.negative, t.Format(bound))
	}
	return fmt.Sprintf(w.tooLarge, t.Format(bound), limit)
}
