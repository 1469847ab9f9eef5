// Package idioms has kernels that would allocate, recurse or copy too much.
package idioms

import (
	"slices"

	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func makesAnyLength(x []int) {
	copy(x, make([]int, x[0])) // want make needs a constant capacity … make([]int, n, 16) … braid.Temp
}

//braid:kernel
func appendsToNil(x []int) {
	var s []int
	for _, v := range x {
		s = append(s, v) // want can never fit … var buf [16]int; s := buf[:0]
	}
	x[0] = s[0]
}

//braid:kernel
func appendsToEmpty(x []float32) {
	x[0] = append([]float32{}, x...)[1] // want can never fit … make([]float32, 0, 16)
}

//braid:kernel
func clones(x []int) {
	x[0] = slices.Clone(x)[1] // want slices.Clone is not available … a local array
}

//braid:kernel
func keepsMadeSlice(x []int) {
	last := x
	for i := range x {
		next := make([]int, 1)
		next[0] = i + last[0] // want a slice from make outlives the loop pass
		last = next
	}
}

type holder struct {
	large [40]int
	x     []int
}

//braid:kernel
func keepsFieldOfLoopVariable(x []int) {
	p := &x[0]
	for h := (holder{x: x}); h.large[0] < x[1]; h.large[0]++ { // want outlives the loop pass
		x[2] += *p
		p = &h.large[0]
	}
}

func chain(n int, previous *int) int {
	if n == 0 {
		return *previous
	}
	own := n + *previous
	return chain(n-1, &own) // want chain calls itself while a reference to own is kept … pass a copy
}

//braid:kernel
func passesOwnVariable(x []int) { x[0] = chain(x[1], &x[2]) }

func exchange(n, a, b int) (int, int) {
	if n == 0 {
		return a, b
	}
	b, a = exchange(n-1, a, b) // want unless a function ends by calling itself; write exchange as a loop
	return a, b
}

//braid:kernel
func exchangesResults(x []int) { x[0], x[1] = exchange(x[2], 1, 2) }

func countBack(x []int) {
	if len(x) > 0 {
		countBack(x[1:]) // want recursion
		x[0]++
	}
}

//braid:kernel
func worksAfterTheCall(x []int) { countBack(x) }

//braid:kernel
func shufflesSlice(t kernel.Thread, x []int) {
	kernel.ShuffleDown(t, x, 1)[0] = 1 // want a shuffle takes plain data … not a []int
}

func scratch(x []int) []int {
	buffer := [2048]int{x[2]}
	buffer[x[0]] = 1
	return buffer[:]
}

//braid:kernel
func locals(rows [][5000]int, x []int) { // want 72768 bytes of local arrays … a copy of rows takes 40000 at idioms.go:103, buffer takes 16384 in each of 2 calls at idioms.go:96; … braid.Temp
	for j, v := range rows[0] {
		a, b := scratch(x), scratch(x[1:])
		x[j] = a[v] + b[v]
	}
}

type table [5000]int

//braid:kernel
func values( // want passed by value … b takes 40000 at idioms.go:114, a takes 32000 at idioms.go:113; put the largest in an array
	a [4000]int,
	b table,
	x []int,
) {
	x[0] = a[x[1]] + b[x[2]]
}
