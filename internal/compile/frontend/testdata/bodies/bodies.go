// Package bodies has kernels that are refused for what they do.
package bodies

import (
	"fmt"
	"math/rand/v2"
	"sort"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func makeMap(x []int) {
	m := map[int]int{} // want maps … index a slice or an array
	x[0] = m[1]
}

//braid:kernel
func nilMap(x []int) {
	var m map[int]int
	x[0] = m[1] // want maps
}

//braid:kernel
func rangeMap(x []int) {
	var m map[int]int
	for k := range m { // want maps
		x[k] = 1
	}
}

//braid:kernel
func makeChannel(x []int) {
	c := make(chan int, 1) // want channels … reduction or an atomic
	c <- x[0]
}

//braid:kernel
func receive(x []int) {
	var c chan int
	x[0] = <-c // want channels
}

//braid:kernel
func closeChannel() {
	var c chan int
	close(c) // want channels
}

//braid:kernel
func deleteKey() {
	var m map[int]int
	delete(m, 1) // want maps
}

//braid:kernel
func blockForever() {
	select {} // want channels
}

func nothing() {}

//braid:kernel
func goroutine() {
	go nothing() // want goroutines … kernel.Index
}

//braid:kernel
func deferred() {
	defer nothing() // want defer … before each return
}

func one(yield func() bool) { yield() }

//braid:kernel
func deferredInLoop() {
	for range one {
		defer nothing() // want defer
	}
}

//braid:kernel
func recovers() {
	recover() // want recover is not available
}

type shape interface{ area() int }

type square int

func (s square) area() int { return int(s * s) }

//braid:kernel
func dynamicCall(x []int) {
	x[0] = shape(square(x[0])).area() // want interfaces … generic helper
}

func isInt[T any](v T) bool {
	_, ok := any(v).(int) // want interfaces
	return ok
}

//braid:kernel
func assertion(x []bool) { x[0] = isInt(1) }

func failing() any { return nil } // want interfaces

//braid:kernel
func errorResult(x []bool) {
	x[0] = failing() != nil
}

type link struct{ next *link }

//braid:kernel
func linkedList(x []int) {
	var head *link
	for range x {
		head = &link{head} // want a composite literal outlives the loop pass … declare it before the loop
	}
}

func factorial(n int) int {
	if n == 0 {
		return 1
	}
	return n * factorial(n-1) // want recursion … write factorial as a loop
}

//braid:kernel
func recursion(x []int) { x[0] = factorial(x[0]) }

func even(n int) bool { return n == 0 || odd(n-1) }
func odd(n int) bool  { return n != 0 && even(n-1) } // want recursion … write even as a loop

//braid:kernel
func mutualRecursion(x []bool) { x[0] = even(len(x)) }

//braid:kernel
func recursiveLiteral(x []int) {
	var f func(int) int
	f = func(n int) int { return 1 + f(n-1) } // want recursion
	x[0] = f(3)
}

var scale = 3

func init() { scale++ }

//braid:kernel
func joinsStrings(x []byte) {
	x[0] = ("abc"[x[1]:] + "d")[0] // want strings … use bytes
}

//braid:kernel
func makesString(x []byte) {
	x[0] = byte(len(string(x))) // want strings
}

//braid:kernel
func panicsWithValue(x []int) {
	panic(nil) // want panic in a kernel cannot take a value of an interface type
}

//braid:kernel
func prints(x []int) {
	fmt.Println(x[0]) // want fmt.Println is not available … println
}

//braid:kernel
func printsSlice(x []int) {
	println(x) // want println in a kernel takes … []int
}

//braid:kernel
func standardRandom(x []int) {
	x[0] = rand.Int() // want kernel/rand
}

//braid:kernel
func pointerAtomic(x *int32) {
	var p atomic.Pointer[int32]
	p.Store(x) // want Store is not available … keep an index in an atomic.Int32
}

//braid:kernel
func valueAtomic(x *int32) {
	var v atomic.Value
	v.Store(*x) // want (*sync/atomic.Value).Store is not available … keep an index in an atomic.Int32
}

//braid:kernel
func standardMutex(m *sync.Mutex) {
	m.Lock() // want (*sync.Mutex).Lock is not available … spin on CompareAndSwap(0, 1) of an atomic.Int32
}

//braid:kernel
func clock(x *int64) {
	*x = time.Now().Unix() // want time.Now is not available … call it on the host
}

//braid:kernel
func sorts(x []int) {
	sort.Slice(x, func(i, j int) bool { return x[i] < x[j] }) // want sort.Slice is not available … use slices.Sort
}

//braid:kernel
func searches(x []int) {
	x[0] = sort.Search(9, func(i int) bool {
		return i > scale // want package variable scale
	})
}

//braid:kernel
func reinterprets(x *int32, y *float32) {
	*y = *(*float32)(unsafe.Pointer(x)) // want unsafe.Pointer is not supported
}

//braid:kernel
func readsReduction(i kernel.Index, x []int, total *kernel.Sum[int]) {
	x[i] = total.Value() // want can only call Add on reduction total
}

//braid:kernel
func makesMat(x []int) {
	kernel.NewMat(x, 1, 1, 1).Set(0, 0, 1) // want kernel.NewMat is for tests
}

//braid:kernel
func inventsThread(x []int) {
	var t kernel.Thread
	x[0] = t.Rank() // want first parameter is a kernel.Thread
}

//braid:kernel
func hugeLocal(x []int) { // want bytes of local arrays, and the limit is 65536
	var local [16384]int
	local[x[0]] = 1
	x[1] = local[x[2]]
}

//braid:kernel
func hugeShared(t kernel.Thread, s *kernel.Shared[[1 << 14]int32]) { // want bytes of shared memory
	s.Data[t.Rank()] = 1
}

//braid:kernel
func hugeValue(table [9000]int, x []int) { x[0] = table[x[1]] } // want passed by value, and the limit is 65536

//braid:kernel
func emptyElements(x []struct{}) {} // want the elements of x are empty

type ratio int

func (ratio) Identity() ratio         { return 1 }
func (r ratio) Combine(s ratio) ratio { return r / s } // want Combine is part of a reduction … able to panic

//braid:kernel
func fallibleReduction(i kernel.Index, r *kernel.Reduce[ratio]) { r.Add(ratio(i)) }

type misspelt int

func (misspelt) Identity() misspelt            { return 0 }
func (m misspelt) Combine(n misspelt) misspelt { return m + o } // want undefined: o

//braid:kernel
func brokenReduction(i kernel.Index, r *kernel.Reduce[misspelt]) { r.Add(misspelt(i)) }

//braid:kernel
func genericMap[T kernel.Number](x []T) {
	x[0] = map[int]T{}[0] // want maps
}
