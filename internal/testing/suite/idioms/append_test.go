package idioms

import (
	"path"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

func hashOf(s []int) (h int) {
	for _, v := range s {
		h = h*31 + v + 1
	}
	return h
}

type stack[T any] struct{ items []T }

func newStack[T any](capacity int) *stack[T] {
	s := new(stack[T])
	s.items = make([]T, 0, capacity)
	return s
}

func (s *stack[T]) push(v T) { s.items = append(s.items, v) }

func (s *stack[T]) pop() T {
	v := s.items[len(s.items)-1]
	s.items = s.items[:len(s.items)-1]
	return v
}

//braid:kernel
func stacks(i kernel.Index, in []int, out [][5]int) {
	// This visits a binary tree of in[i] nodes, depth first.
	var buffer [8]int
	pending := append(buffer[:0], 0)
	for len(pending) > 0 {
		node := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if node < in[i] {
			out[i][0] = out[i][0]*31 + node
			pending = append(pending, 2*node+1, 2*node+2)
		}
	}

	s := make([]int, i%3, 24)
	s = append(s, in[:i]...)
	s = append(s, make([]int, i%2)...)
	s = append(s[:len(s)/2], s[len(s)/3:]...)
	s = append(s, nil...)
	out[i][1] = hashOf(s) + cap(s)

	parts := newStack[[]int](4)
	parts.push(s)
	parts.push(in[i:])
	out[i][2] = hashOf(parts.pop()) - 3*hashOf(parts.pop())

	for k := range 3 {
		counter, fresh := new(k), make([]int, 2)
		*counter++
		fresh[k%2] += *counter
		out[i][3] += hashOf(fresh)
	}

	var text [8]byte
	out[i][4] = int(append(append(text[:0], "ab"...), byte(i))[i%3])
}

//braid:kernel
func edits(i kernel.Index, in []int, out [][6]int) {
	s := append(make([]int, 0, 32), 5, 5, 6, 7, 7, 8, in[i])
	s = slices.Insert(s, i%5, 1, 2)
	out[i][0] = hashOf(s)
	s = slices.Insert(s, i%4, s[2:6]...)
	out[i][1] = hashOf(s)
	s = slices.Replace(s, 1, 2+i%3, s[i%7:i%7+4]...)
	out[i][2] = hashOf(s)
	s = slices.Delete(slices.Grow(s, 3), i%2, 3)
	out[i][3] = hashOf(s[:cap(s)])
	s = slices.DeleteFunc(slices.Compact(s), func(v int) bool { return v == 6 })
	out[i][4] = hashOf(slices.AppendSeq(s, slices.Values(in[:2])))
	for chunk := range slices.Chunk(slices.Clip(s), 3) {
		out[i][5] = out[i][5]*7 + slices.Max(chunk)
	}
}

func TestAppendWithinTheCapacity(t *testing.T) {
	agree(t, upTo(12), stacks, stacksOp)
	agree(t, upTo(12), edits, editsOp)
}

//braid:kernel
func overflows(n int, length, grew *int) {
	s := make([]int, 0, 4)
	for k := range n {
		s = append(s, k)
	}
	*length = len(s)
	if cap(s) > 4 {
		*grew = 1
	}
}

//braid:kernel
func alwaysOverflows(moved *int) {
	var buffer [1]int
	s := append(buffer[:], 2)
	s[0] = 1
	if buffer[0] == 0 {
		*moved = 1
	}
}

func TestPastTheCapacityAGPUFaultsAndTheCPUGrowsTheSlice(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		length, grew := Zeros[int](t, dev, 1), Zeros[int](t, dev, 1)
		OK(t, Run(t, dev, overflowsOp(4, length, grew)))
		Holds(t, dev, grew, 0)

		sometimes := Run(t, dev, overflowsOp(5, length, grew))
		always := Run(t, dev, alwaysOverflowsOp(length))
		if path.Base(t.Name()) != "cpu" {
			faults(t, sometimes, "append needs length 5 with capacity 4, and a kernel cannot grow a slice")
			faults(t, always, "append needs length 2 with capacity 1")
			return
		}
		OK(t, sometimes)
		OK(t, always)
		Holds(t, dev, grew, 1)
		Holds(t, dev, length, 1)
	})
}

//braid:kernel
func appendsToArgument(i kernel.Index, x []int, end int) { _ = append(x[i:i:end], 1) }

func TestTheIRCoversWhatTheCPUDoesWithAGrownSlice(t *testing.T) {
	x := braid.Temp[int](1)
	if access := analysis.Accesses(irOf(t, overflowsOp(5, x, braid.Temp[int](1))))[2]; access != ir.Writes {
		t.Errorf("the write that depends on the capacity is lost")
	}
	if access := analysis.Accesses(irOf(t, alwaysOverflowsOp(x)))[0]; access != ir.Writes {
		t.Errorf("the write that depends on the slice's array is lost")
	}
	if pattern := analysis.Patterns(irOf(t, appendsToArgumentOp(x.Range(), x, 0)))[0]; pattern&analysis.Overwritten != 0 {
		t.Errorf("an append is said to overwrite an array, which the CPU leaves alone if the slice is full")
	}
}
