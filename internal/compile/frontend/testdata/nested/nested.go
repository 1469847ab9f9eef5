// Package nested has kernels whose types double at each level of nesting.
package nested

type (
	two[T any]     struct{ a, b T }
	sixteen[T any] = two[two[two[two[T]]]]

	// A Tree has 2¹⁷ leaves.
	Tree[T any] = two[sixteen[sixteen[sixteen[sixteen[T]]]]]
)

//braid:kernel
func compare(x, y *Tree[byte], same *bool) { *same = *x == *y } // want has too many parts … the limit is 65536 … pointer

//braid:kernel
func assign(x, y *Tree[byte]) { *x = *y } // want too many parts

//braid:kernel
func zero(x *Tree[byte]) { *x = Tree[byte]{} } // want too many parts

// Large values of no size cost nothing, however many parts they have.
//
//braid:kernel
func compareEmpty(same *bool) {
	var x, y Tree[struct{}]
	*same = x == y
}

//braid:kernel
func references(x []int) {
	var tree Tree[[]int] // want too many parts
	tree.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a = x
}

//braid:kernel
func emptyArrays(x *int) {
	var a, b [16384][16384][0]int
	if a == b {
		*x = 1
	}
}

//braid:kernel
func smallPart(x, y *Tree[byte]) {
	x.b.a.b.a.b.a.b.a.b.a.b.a.b = y.b.b.b.b.b.b.b.b.b.b.b.b.b
}
