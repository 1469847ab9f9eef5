package plan

// This file says whether two views have a byte in common.
//
// The bytes of a view are at Offset + i₀·stride₀ + i₁·stride₁ + … + b, for each index
// within its extent and each b below Elem. Count the bytes of one view up from its
// first, and those of the other down from its last. They meet if
//
//	first + (steps of one view) = last − (steps of the other)
//
// that is, if some steps of both views add up to the distance last − first. So the question
// is one of making change: given some sizes of step and how many there are of each, can they
// sum to a distance? It no longer matters which view a step came from, or what its shape is.
//
// Take the first two columns of a 4×6 array of bytes, and its columns 3 and 4. The distance from the
// first byte of the one to the last of the other is 22. Each has three steps of 6 and one of 1, so
// there are six steps of 6 and two of 1. Those make 18, 19, 20 and 24, but not 22: the views are apart.

import "github.com/braid-gpu/braid/internal/compile/ir"

// Overlaps reports whether two views have a byte in common. The answer is exact, whatever
// their shapes and elements. Views of different buffers never overlap.
//
// It takes a few divisions for views of one array, and for any two whose strides divide
// each other. At worst, for different shapes, it takes one step for each of their rows.
func (v *View) Overlaps(w *View) bool {
	if v.Buffer != w.Buffer {
		return false
	}
	vSpan, wSpan := v.Span(), w.Span()
	if vSpan == 0 || wSpan == 0 {
		return false
	}
	if v.Offset == w.Offset {
		return true
	}
	if v.Offset+vSpan <= w.Offset || w.Offset+wSpan <= v.Offset {
		return false
	}
	var all steps
	all.addView(v)
	all.addView(w)
	all.merge()
	return canSum(all.list[:all.len], w.Offset+wSpan-1-v.Offset)
}

// Span returns how many bytes there are from the view's first to its last, gaps included. It is 0 for an empty view.
func (v *View) Span() int {
	span := v.Elem
	for dim, extent := range v.Extents[:v.Rank] {
		if extent == 0 || v.Elem == 0 {
			return 0
		}
		span += (extent - 1) * v.Strides[dim]
	}
	return span
}

// A step is a number of bytes that a sum may hold up to count times.
type step struct{ bytes, count int }

// steps holds those of two views, the longest first. Each view has one for each dimension and one for the bytes of an element.
type steps struct {
	list [2 * (ir.MaxRank + 1)]step
	len  int
}

func (s *steps) addView(v *View) {
	for dim, extent := range v.Extents[:v.Rank] {
		s.add(step{bytes: v.Strides[dim], count: extent - 1})
	}
	s.add(step{bytes: 1, count: v.Elem - 1})
}

// add puts a step in its place in the order. Steps of one size become one, and those that lead nowhere are left out.
func (s *steps) add(added step) {
	if added.bytes == 0 || added.count == 0 {
		return
	}
	place := 0
	for place < s.len && s.list[place].bytes > added.bytes {
		place++
	}
	if place < s.len && s.list[place].bytes == added.bytes {
		s.list[place].count += added.count
		return
	}
	for i := s.len; i > place; i-- {
		s.list[i] = s.list[i-1]
	}
	s.list[place] = added
	s.len++
}

// merge replaces the two shortest steps with one, for as long as the shorter fills all the gaps
// of the longer. Seven steps of 1 and nine of 8, which is a row of ten words, are 79 steps of 1.
func (s *steps) merge() {
	for s.len >= 2 {
		longer, shorter := s.list[s.len-2], s.list[s.len-1]
		fillsGaps := shorter.bytes == 1 && shorter.count+1 >= longer.bytes
		if !fillsGaps {
			return
		}
		s.list[s.len-2] = step{bytes: 1, count: shorter.count + longer.count*longer.bytes}
		s.len--
	}
}

// canSum reports whether some of the steps, which come longest first, add up to a distance that is not negative.
func canSum(steps []step, distance int) bool {
	if len(steps) == 0 {
		return distance == 0
	}
	longest, rest := steps[0], steps[1:]

	// Try each count of the longest step that leaves no more than the rest can reach.
	reach := 0
	for _, s := range rest {
		reach += s.count * s.bytes
	}
	most := min(longest.count, distance/longest.bytes)
	left := distance - most*longest.bytes
	if left > reach {
		return false
	}
	if len(rest) == 1 && rest[0].bytes == 1 {
		return true
	}
	if hasManyCounts := reach/2 > longest.bytes; hasManyCounts && !remainderAllows(steps, distance) {
		return false
	}
	for count := most; count >= 0 && left <= reach; count-- {
		if canSum(rest, left) {
			return true
		}
		left += longest.bytes
	}
	return false
}

// remainderAllows is a quick test that canSum must pass. All steps but the shortest, of which there
// must be some, sum to a multiple of their greatest common divisor. The shortest must cover what that leaves.
func remainderAllows(steps []step, distance int) bool {
	shortest := steps[len(steps)-1]
	divisor := 0
	for _, s := range steps[:len(steps)-1] {
		divisor = greatestCommonDivisor(divisor, s.bytes)
	}
	return distance%divisor <= shortest.count*shortest.bytes
}

func greatestCommonDivisor(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
