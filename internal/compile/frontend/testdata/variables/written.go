// Package variables has package variables that are not constants, and some that only seem not to be.
package variables

import (
	"flag"
	"fmt"
	"slices"
	"sort"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

type counter struct{ n int }

func (c *counter) add()     { c.n++ }
func (c *counter) get() int { return c.n }

func fill(dst []int)             { dst[0] = 1 }
func tail[T any](s []T) []T      { return s[1:] }
func exposed() (result []int)    { return returned[:] }
func firstOf(rows ...[]int) *int { return &rows[0][0] }

var (
	assigned, pointed, ranged, flagged int
	sliced, passed, copied, returned   [4]int
	passedBack, sorted, downloaded     [4]int
	appended, variadic, captured       [4]int
	method                             counter
	nested                             = struct{ rows [][]int }{[][]int{{1}}}
	whole                              = []int{1, 2}
	part                               = whole[1:]
	derived                            = assigned + 1
)

func init() {
	assigned = 1
	p := &pointed
	*p++
	for ranged = range 3 {
	}
	flag.IntVar(&flagged, "n", 0, "")
	var s = sliced[1:]
	s[0] = 1
	fill(passed[:])
	copy(copied[:], s)
	exposed()[0] = 1
	tail(passedBack[:])[0] = 1
	sort.Ints(sorted[:])
	_ = braid.Download(downloaded[:], nil)
	_ = append(appended[:1], 2)
	*firstOf(variadic[:]) = 1
	method.add()
	for _, row := range nested.rows {
		clear(row)
	}
	part[0] = 1
	func(q *[4]int) { captured[q[0]] = 1 }(nil)
}

//braid:kernel
func readsAssigned(x *int) { *x = assigned } // want package variable assigned is not a constant … written at written.go:37 … pass it as a parameter

//braid:kernel
func readsPointed(x *int) { *x = pointed } // want written at written.go:39

//braid:kernel
func readsRanged(x *int) { *x = ranged } // want written at written.go:40

//braid:kernel
func readsFlagged(x *int) { *x = flagged } // want written at written.go:42

//braid:kernel
func readsSliced(x *int) { *x = sliced[0] } // want written at written.go:44

//braid:kernel
func readsPassed(x *int) { *x = passed[0] } // want written at written.go:19

//braid:kernel
func readsCopied(x *int) { *x = copied[0] } // want written at written.go:46

//braid:kernel
func readsReturned(x *int) { *x = returned[0] } // want written at written.go:47

//braid:kernel
func readsPassedBack(x *int) { *x = passedBack[0] } // want written at written.go:48

//braid:kernel
func readsSorted(x *int) { *x = sorted[0] } // want written at written.go:49

//braid:kernel
func readsDownloaded(x *int) { *x = downloaded[0] } // want written at written.go:50

//braid:kernel
func readsAppended(x *int) { *x = appended[0] } // want written at written.go:51

//braid:kernel
func readsVariadic(x *int) { *x = variadic[0] } // want written at written.go:52

//braid:kernel
func readsMethod(x *int) { *x = method.get() } // want written at written.go:16

//braid:kernel
func readsNested(x *int) { *x = nested.rows[0][0] } // want written at written.go:55

//braid:kernel
func readsWhole(x *int) { *x = whole[1] } // want written at written.go:57

//braid:kernel
func readsCaptured(x *int) { *x = captured[0] } // want written at written.go:58

//braid:kernel
func readsDerived(x *int) { *x = derived } // want its initialiser uses assigned, which is not one … written at written.go:37

var (
	direct, hidden [4]int
	total          int64
	rows           = [][]int{{1}}
)

//braid:kernel
func writesDirectly(x *int) { direct[1] = *x } // want package variable direct … written at written.go:122

//braid:kernel
func writesThroughAField(x *int) {
	holder := struct{ s []int }{hidden[:]}
	holder.s[1] = *x // want may write package variable hidden … write to a copy
}

//braid:kernel
func writesAReference(x []int) {
	holder := struct{ s [][]int }{rows}
	holder.s[0] = x // want may write package variable rows
}

//braid:kernel
func writesAtomically(x *int64) { kernel.AtomicAdd(&total, *x) } // want package variable total

var (
	onlyRead = [4]int{1, 2, 3, 4}
	list     = []int{3, 2, 1}
	settings = struct {
		counter
		list []int
	}{counter{1}, list}
)

func scaled(dst, src []int) { dst[0] = 2 * src[0] }

func median(s []int) int {
	s = slices.Clone(s)
	slices.Sort(s)
	return s[len(s)/2]
}

func reads(array *braid.Array[int]) {
	fmt.Println(&onlyRead, list, slices.Max(list), median(list), settings.get())
	_ = braid.Upload(array, onlyRead[:])
	own := onlyRead
	scaled(own[:], onlyRead[:])
	copy(own[:], list)
	slices.Sort(slices.Clone(list))
	fill(append([]int(nil), list...))
	changed := settings
	changed.n = 2
	changed.add()
	changed.list = nil
	_ = constantsOp(array, onlyRead)
}

//braid:kernel
func constants(x []int, copied [4]int) {
	scaled(x, onlyRead[:])
	scaled(x, settings.list)
	x[1] = slices.Index(list, copied[0])
}
