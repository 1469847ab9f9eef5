// Package shape is a helper's package that carries its source.
package shape

// The sides of a box.
const (
	Wide = iota + 2
	High
)

type sides[T ~int] struct{ W, H T }

func (s sides[T]) Area() T { return max(s.W*s.H, 0) }

// A Box has the fields and methods of its sides.
type Box struct {
	sides[int]
	Open bool
}

// Standard returns a box of the usual size.
func Standard() Box { return Box{sides: sides[int]{Wide, High}} }
