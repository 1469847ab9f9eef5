// Package signatures has kernels that are refused for how they are declared.
package signatures

import (
	"bytes"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/compile/frontend/testdata/signatures/guarded"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func takesMap(m map[int]int) {} // want m has type map[int]int; a kernel takes plain data

//braid:kernel
func takesChannel(c chan int) {} // want c has type chan int

//braid:kernel
func takesInterface(e error) {} // want e has type error

//braid:kernel
func takesFunction(f func()) {} // want f has type func()

//braid:kernel
func takesString(s string) {} // want s has type string

//braid:kernel
func takesNestedSlices(x [][]int) {} // want x has type [][]int … kernel.Mat

type node struct{ next *node } // want next has type *signatures.node

//braid:kernel
func takesList(n node) {}

//braid:kernel
func takesUnnamedStruct(s struct{ x []int }) {} // want needs a type name

//braid:kernel
func takesForeignStruct(b bytes.Buffer) {} // want b has type bytes.Buffer … cannot set field buf

//braid:kernel
func reductionByValue(i kernel.Index, s kernel.Sum[int]) {} // want take a pointer to it

//braid:kernel
func lateIndex(x []int, i kernel.Index) {} // want make i an int

//braid:kernel
func fiveIndices(i, j, k, l, m kernel.Index) {} // want make m an int

//braid:kernel
func lateThread(x []int, t kernel.Thread) {} // want only be the first parameter

//braid:kernel
func threadAndIndex(t kernel.Thread, i kernel.Index) {} // want make i an int

//braid:kernel
func sharedWithoutThread(i kernel.Index, s *kernel.Shared[int]) {} // want needs kernel.Thread

//braid:kernel
func returns() int { return 0 } // want cannot return values; write to a pointer or a reduction

//braid:kernel
func variadic(x ...int) {} // want take a slice

//braid:kernel
func (node) method() {} // want make method a function

//braid:kernel
func init() {} // want cannot be named init

//braid:kernel
func taken() {}

var takenOp int // want constructor generated for kernel taken; rename one

//braid:kernel
func tooGeneric[T, U kernel.Number](x []T, y []U) {} // want more than 64 combinations

//braid:kernel
func misspelt(x []int) { x[0] = y } // want undefined: y

//braid:kernel
func launches() { misspeltOp(nil) } // want undefined: misspeltOp

//braid:kernal // want unknown directive
func typo() {}

// braid:kernel // want unknown directive
func spaced() {}

// want+1 directly above a package-level function
//braid:kernel

func detached() {}

type image kernel.Mat[float32]

//braid:kernel
func takesDefinedMat(m image) {} // want m has type signatures.image … declare it as an alias

type columns struct{ x []int }

//braid:kernel
func takesPointerToArrays(c *columns) {} // want take a struct of arrays by value

//braid:kernel
func blankTypeParameter[_ ~int]() {} // want needs a name

type celsius float32

type temperature interface{ celsius | float64 }

//braid:kernel
func definedTerm[T interface{ temperature | int }](x *T) {} // want defined type signatures.celsius; write ~float32

//braid:kernel
func unexportedElement(c guarded.Cells) {} // want must name cell of package … export it

//braid:kernel
func internalElement(m guarded.Mesh) {} // want m has type guarded.Mesh … must name Point of package

//braid:kernel
func unexportedField(p guarded.Pairs) {} // want must name first of package

//braid:kernel
func unexportedConstraint(s guarded.Sparse[int]) {} // want must name number of package

//braid:kernel
func hiddenOnlyWithin(b []guarded.Boxed) {}

type link struct{ next [2]atomic.Pointer[link] }

//braid:kernel
func takesAtomicPointers(links []link) {} // want links has type []signatures.link … keep an index in an atomic.Int32

//braid:kernel
func takesAtomicValue(v *atomic.Value) {} // want v has type *atomic.Value … keep an index in an atomic.Int32
