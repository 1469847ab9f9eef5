package ir

import (
	"fmt"
	"strconv"
	"strings"
)

// This file says when checks fail, and words faults and printed lines as Go does.

// Passes reports whether a check succeeds on the given arguments. A check with
// one argument ignores y.
func (v *Value) Passes(x, y uint64) bool {
	switch v.Op {
	case CheckIndex:
		return x < y
	case CheckDivisor, CheckNil:
		return x != 0
	case CheckShift:
		return int64(x) >= 0
	}
	return x <= y
}

// sliceBounds names what CheckSlice can compare, and words a negative and a large bound.
var sliceBounds = map[string][2]string{
	"low":     {"[%s:]", "[%s:%d]"},
	"highcap": {"[:%s]", "[:%s] with capacity %d"},
	"highlen": {"[:%s]", "[:%s] with length %d"},
	"low3":    {"[%s::]", "[%s:%d:]"},
	"high3":   {"[:%s:]", "[:%s:%d]"},
	"maxcap":  {"[::%s]", "[::%s] with capacity %d"},
	"maxlen":  {"[::%s]", "[::%s] with length %d"},
	"array":   {}, // the length of an array, and that of a slice converted to it
}

// Reason words the fault of a Panic, or of a check that failed on x and y, as
// the Go runtime does.
func (v *Value) Reason(x, y uint64) string {
	var negative, tooLarge string
	switch v.Op {
	case CheckIndex:
		negative, tooLarge = "index out of range [%s]", "index out of range [%s] with length %d"
	case CheckSlice:
		if v.Text == "array" {
			return fmt.Sprintf("cannot convert slice with length %d to array or pointer to array with length %d", y, x)
		}
		const outside = "slice bounds out of range "
		negative, tooLarge = outside+sliceBounds[v.Text][0], outside+sliceBounds[v.Text][1]
	case CheckNil:
		return "invalid memory address or nil pointer dereference"
	case CheckDivisor:
		return "integer divide by zero"
	case CheckShift:
		return "negative shift amount"
	default:
		return v.Text
	}
	t := v.Args[0].Type
	if t.IsSigned() && int64(x) < 0 {
		return fmt.Sprintf(negative, t.Format(x))
	}
	return fmt.Sprintf(tooLarge, t.Format(x), y)
}

// Line returns what a Print writes for the given arguments.
func (v *Value) Line(args []uint64) string {
	var line strings.Builder
	text, next := v.Text, 0
	for {
		before, after, found := strings.Cut(text, "%")
		line.WriteString(before)
		if !found {
			return line.String() + "\n"
		}
		if after[0] == '%' {
			line.WriteByte('%')
		} else {
			line.WriteString(v.Args[next].Type.Format(args[next]))
			next++
		}
		text = after[1:]
	}
}

// Format spells a value as Go's println does.
func (t Type) Format(bits uint64) string {
	switch {
	case t == Bool:
		return strconv.FormatBool(bits != 0)
	case t.IsFloat():
		return strconv.FormatFloat(t.Float(bits), 'g', -1, 8*t.Size())
	case t.IsSigned():
		return strconv.FormatInt(int64(bits), 10)
	}
	return strconv.FormatUint(bits, 10)
}
