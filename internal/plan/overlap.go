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

import (
	"math"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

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
	switch {
	case vSpan == 0 || wSpan == 0:
		return false
	case v.Offset == w.Offset:
		return true
	case v.Offset+vSpan <= w.Offset || w.Offset+wSpan <= v.Offset:
		return false
	}
	if overlap, areBoxes := overlapAsBoxes(v, w); areBoxes {
		return overlap
	}
	var all steps
	all.addView(v)
	all.addView(w)
	all.merge()
	return canSum(all.list[:all.len], w.Offset+wSpan-1-v.Offset)
}

// overlapAsBoxes is a shortcut for the usual case, in which two views that are not empty are
// boxes of one array: they have the same elements and strides, and no row of either runs into the next.
func overlapAsBoxes(v, w *View) (overlap, areBoxes bool) {
	if v.Rank != w.Rank || v.Elem != w.Elem {
		return false, false
	}
	overlap = true
	vRest, wRest := v.Offset, w.Offset
	outer := math.MaxInt // the stride of the dimension before
	for dim, stride := range v.Strides[:v.Rank] {
		if stride == 0 || stride != w.Strides[dim] {
			return false, false
		}
		vLo, wLo := vRest/stride, wRest/stride
		vHi, wHi := vLo+v.Extents[dim], wLo+w.Extents[dim]
		if max(vHi, wHi)*stride > outer {
			return false, false
		}
		if vHi <= wLo || wHi <= vLo {
			overlap = false
		}
		vRest -= vLo * stride
		wRest -= wLo * stride
		outer = stride
	}
	return overlap, vRest == 0 && wRest == 0 && v.Elem <= outer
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
	restReach := reachOf(rest)

	// Take as many of the longest step as fit, and leave the remainder to the rest.
	most := min(longest.count, distance/longest.bytes)
	left := distance - most*longest.bytes
	if left > restReach {
		return false
	}
	if restHasNoGaps := len(rest) == 1 && rest[0].bytes == 1; restHasNoGaps {
		return true
	}

	// Then take fewer, for as long as the rest can reach what is left.
	if hasManyTries := restReach/2 > longest.bytes; hasManyTries && !remaindersAllow(steps, distance) {
		return false
	}
	for count := most; count >= 0 && left <= restReach; count-- {
		if canSum(rest, left) {
			return true
		}
		left += longest.bytes
	}
	return false
}

// reachOf returns the sum of all the steps.
func reachOf(steps []step) int {
	reach := 0
	for _, s := range steps {
		reach += s.count * s.bytes
	}
	return reach
}

// remaindersAllow is a quick test that a distance must pass for canSum to hold. The first few steps can
// only sum to a multiple of their greatest common divisor, so the others must reach the remainder.
func remaindersAllow(steps []step, distance int) bool {
	divisor := 0
	for i, s := range steps {
		divisor = greatestCommonDivisor(divisor, s.bytes)
		if distance%divisor > reachOf(steps[i+1:]) {
			return false
		}
	}
	return true
}

func greatestCommonDivisor(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
