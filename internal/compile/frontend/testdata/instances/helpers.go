package instances

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/braid-gpu/braid/kernel"
)

//braid:helper
func Fine(t kernel.Thread, m kernel.Mat[float32], f func(float32) float32, sum *kernel.Sum[float32], at ...int) ([]float32, bool) {
	t.Barrier()
	sum.Add(f(m.At(at[0], t.Rank())))
	kernel.AtomicAdd(&m.Row(0)[0], 1)
	return m.Row(1), true
}

var primes = [...]int{2, 3, 5}

//braid:helper
func AlsoFine(stack []int, bins *kernel.Sums[int], count *atomic.Int32, name string, big [1000]float64) ([]int, [1000]float64) {
	bins.Add(int(name[0]), primes[count.Add(1)])
	slices.Sort(stack)
	big[len(stack)]++
	return append(stack, 1), big
}

//braid:helper
func Prints(x int) {
	if x > 0 {
		fmt.Println(x) // want fmt.Println is not available
	}
}

//braid:helper
func TakesMap(m map[int]int) {} // want maps are not supported

type Stack[T any] struct{ items [4]T }

//braid:helper
func (s *Stack[T]) Top() T { return s.items[3] }

//braid:helper
func (s Stack[T]) Spawn() {
	go s.Top() // want goroutines are not supported
}

type body[T any] interface {
	mass() T
	Near(other body[T]) bool
}

//braid:helper
func Total[S ~[]B, B body[T], T kernel.Number](bodies S) (total T) {
	for _, b := range bodies {
		total += b.mass()
	}
	return total
}

//braid:helper
func Fold[C kernel.Combiner[C]](a, b C) C { return a.Combine(b).Combine(a.Identity()) }

//braid:helper
func StepTwice[S any, P interface {
	*S
	Step()
}](s *S) {
	P(s).Step()
	defer P(s).Step() // want defer is not supported
}
