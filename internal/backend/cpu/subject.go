package cpu

// This file finds which argument a kernel indexed out of range.
//
// Go's panic gives only a line and words such as "index out of range [-1]". The kernel's
// IR has that line's checks, each with its subject. If more than one could have said
// those words, the index is run again from the IR, without effects, to see which fails.

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// subjectOf returns the argument and dimension that a fault is about, or the empty subject if it is not sure.
func subjectOf(fault *errs.Fault, c *plan.Chunk) ir.Subject {
	r := newReplay(c)
	var suspects []*ir.Value
	for v := range r.kernel.Instrs() {
		// What follows from the index and the scalar arguments alone is known without a replay.
		if !r.isLocalAccess(v) {
			r.evaluate(v)
		}
		if r.couldHaveCaused(fault, v) {
			suspects = append(suspects, v)
		}
	}
	if !haveOneSubject(suspects) {
		suspects = r.narrow(fault, suspects)
	}
	if len(suspects) == 0 || !haveOneSubject(suspects) {
		return ir.Subject{}
	}
	return suspects[0].Subject
}

func haveOneSubject(checks []*ir.Value) bool {
	return !slices.ContainsFunc(checks, func(v *ir.Value) bool { return v.Subject != checks[0].Subject })
}

var numberPattern = regexp.MustCompile(`-?\d+`)

// couldHaveCaused reports whether an instruction is a bounds check that, for all that is known of its operands, gives a fault.
func (r *replay) couldHaveCaused(fault *errs.Fault, v *ir.Value) bool {
	isBoundsCheck := v.Op == ir.CheckIndex || v.Op == ir.CheckSlice
	isOnLine := v.Pos.File == fault.File && v.Pos.Line == fault.Line
	if !isBoundsCheck || !isOnLine {
		return false
	}
	numbers := numberPattern.FindAllString(fault.Reason, -1)
	if len(numbers) == 0 {
		return false
	}
	if v.Text == "array" { // the panic of a conversion to an array gives the limit first
		slices.Reverse(numbers)
	}
	index, limit := r.operandsOfCheck(v)
	if index.known && limit.known && v.Passes(index.bits, limit.bits) {
		return false
	}
	// An operand that is unknown is taken to be what the panic says.
	reason := v.Reason(index.or(numbers[0]), limit.or(numbers[len(numbers)-1]))
	return reason == fault.Reason
}

func (r *replay) operandsOfCheck(check *ir.Value) (index, limit value) {
	return r.values[check.Args[0].ID], r.values[check.Args[1].ID]
}

// or returns the value's bits if they are known, and otherwise those of a decimal number.
func (v value) or(number string) uint64 {
	if v.known {
		return v.bits
	}
	if signed, err := strconv.ParseInt(number, 10, 64); err == nil {
		return uint64(signed)
	}
	unsigned, _ := strconv.ParseUint(number, 10, 64) // a number that is too large matches no reason
	return unsigned
}

// narrow returns those of some checks that a replay cannot clear.
func (r *replay) narrow(fault *errs.Fault, suspects []*ir.Value) (left []*ir.Value) {
	r.findTrustedLoads(suspects[len(suspects)-1])
	ended := r.run(func(check *ir.Value) (stop bool) {
		if !r.couldHaveCaused(fault, check) {
			return false
		}
		if !slices.Contains(left, check) {
			left = append(left, check)
		}
		// With both operands known, the check surely fails, so no later one was reached.
		index, limit := r.operandsOfCheck(check)
		return index.known && limit.known
	})
	if !ended {
		return suspects
	}
	return left
}
