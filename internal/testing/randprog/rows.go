package randprog

// This file binds matrices whose rows have gaps between them.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
)

// gapValue fills the gaps, which nothing may change.
const gapValue = -1

// A paddedMatrix is the slice that a flow is given in place of an array's own elements.
type paddedMatrix struct {
	data         []int64
	elements     []int64 // of the array, in the result
	cols, stride int
}

// bindRows binds a copy of a matrix that has a gap after each row but the last.
func (s *session) bindRows(f *flow.Flow, elements []int64, spec array) *braid.Array[int64] {
	rows, cols := spec.extents[0], spec.extents[1]
	m := paddedMatrix{elements: elements, cols: cols, stride: cols + spec.gap}
	m.data = slices.Repeat([]int64{gapValue}, rows*m.stride-spec.gap)
	m.spread()
	s.padded = append(s.padded, m)
	return flow.BindRows(f, m.data, rows, cols, m.stride)
}

// spread copies the array's elements to the rows.
func (m paddedMatrix) spread() {
	for n, element := range m.elements {
		m.data[n/m.cols*m.stride+n%m.cols] = element
	}
}

// gatherRows copies the rows of each padded matrix to the result. It returns an error if a gap has changed.
func (s *session) gatherRows() error {
	for _, m := range s.padded {
		for n, value := range m.data {
			row, col := n/m.stride, n%m.stride
			if col < m.cols {
				m.elements[row*m.cols+col] = value
			} else if value != gapValue {
				return fmt.Errorf("the gap after row %d of a bound matrix has changed", row)
			}
		}
	}
	return nil
}
