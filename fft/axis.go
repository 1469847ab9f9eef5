package fft

// This file reduces an array of any shape to three dimensions, with the one to transform in the middle.

// An axis is the shape of an array as a transform along one dimension sees it.
type axis struct {
	outer  int // the product of the extents before the dimension
	length int
	inner  int // the product of those after it
}

func axisOf(shape []int, dimension int) axis {
	return axis{product(shape[:dimension]), shape[dimension], product(shape[dimension+1:])}
}

func (a axis) elements() int { return a.outer * a.length * a.inner }

// An elementFinder gives a kernel the three indices of an element, from its number in row-major order.
// Any of the extents may be 1, so a range over all three would often have very short rows.
type elementFinder struct{ length, inner divisor }

func (a axis) finder() elementFinder { return elementFinder{newDivisor(a.length), newDivisor(a.inner)} }

func (f elementFinder) find(element int) (outer, position, inner int) {
	row, inner := f.inner.divide(element)
	outer, position = f.length.divide(row)
	return outer, position, inner
}
