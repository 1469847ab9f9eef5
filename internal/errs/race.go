package errs

import (
	"fmt"
	"strings"
)

// A Race is two indices of one launch that are sure to use the same memory, which the first writes.
type Race struct {
	Kernel        string
	First, Second IndexAccess
	Memory        string // the array, in words
}

// An IndexAccess is one side of a Race.
type IndexAccess struct {
	Index    []int  // of the kernel
	Argument string // the name of the parameter
	Element  []int  // of that argument; empty for a pointer
	File     string // of the access, within the kernel
	Line     int
	Writes   bool
}

func (a IndexAccess) String() string {
	verb := "reads"
	if a.Writes {
		verb = "writes"
	}
	element := "*" + a.Argument
	if len(a.Element) > 0 {
		element = a.Argument + strings.ReplaceAll(fmt.Sprint(a.Element), " ", ", ")
	}
	return fmt.Sprintf("index %v %s %s (%s)", a.Index, verb, element, fileAndLine(a.File, a.Line))
}

func (r *Race) Error() string {
	advice := "read from one array and write to another, or use a reduction or an atomic"
	if r.Second.Writes {
		advice = "give each index an element of its own, or use a reduction or an atomic"
	}
	return fmt.Sprintf("kernel %s has a race: %v and %v, which is the same memory of %s; %s", r.Kernel, r.First, r.Second, r.Memory, advice)
}

// Unwrap returns ErrInvalid.
func (r *Race) Unwrap() error { return ErrInvalid }
