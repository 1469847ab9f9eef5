package variables

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/fast"
)

func identity(n int) int { return n }
func deeper(n int) int   { return deeper(n + 1) }
func adder(n int) func(int) int {
	return func(m int) int { return m + n }
}

func twoAppends() []int {
	base := append([]int(nil), 1, 2, 3)
	first := append(base, 4)
	_ = append(base, 5)
	return first
}

var (
	sine      = math.Sin(1)
	rough     = fast.Exp2(1.5)
	process   = os.Getpid()
	printed   = len(fmt.Sprint(1))
	looked    = map[int]int{1: 2}[1]
	divided   = 1 / identity(0)
	endless   = deeper(0)
	addsTwo   = adder(2)
	uncertain = twoAppends()
	grown     = append([]int{1}, 2)
	view      kernel.Mat[int]
	huge      [1 << 30]byte
	words     = []string{"a", "b"}
)

//go:embed initialisers.go
var text string

//braid:kernel
func readsSine(x *float64) { *x = sine } // want at initialisers.go:28 its initialiser calls math.Sin, whose last bits differ … write its value as a literal

//braid:kernel
func readsRough(x *float32) { *x = rough } // want at initialisers.go:29 … whose last bits differ

//braid:kernel
func readsProcess(x *int) { *x = process } // want calls os.Getpid

//braid:kernel
func readsPrinted(x *int) { *x = printed } // want calls fmt.Sprint

//braid:kernel
func readsLooked(x *int) { *x = looked } // want uses a map

//braid:kernel
func readsDivided(x *int) { *x = divided } // want at initialisers.go:33 its initialiser panics

//braid:kernel
func readsEndless(x *int) { *x = endless } // want nests more than 1000 calls

//braid:kernel
func callsClosure(x *int) { *x = addsTwo(*x) } // want a function that captures variables

//braid:kernel
func readsUncertain(x *int) { *x = uncertain[3] } // want how much room append or a conversion leaves

//braid:kernel
func readsCapacity(x *int) { *x = cap(grown) } // want capacity of a slice in package variable grown … use len

//braid:kernel
func readsView(x *int) { *x = view.At(0, 0) } // want a view of package kernel

//braid:kernel
func readsHuge(x *byte) { *x = huge[*x] } // want more than 16777216 bytes; pass it as an array

//braid:kernel
func readsEmbedded(x *byte) { *x = text[*x] } // want //go:embed

//braid:kernel
func readsArguments(x *int) { *x = len(os.Args) } // want package variable Args … package os may change it

//braid:kernel
func panicsFromATable(x *int) { panic(words[*x]) } // want a whole constant string

//braid:kernel
func printsASlice(x *int) { println("abc"[*x:]) } // want a whole constant string

//braid:kernel
func unwrapsAnError(x *int) { println(errors.Is(fmt.Errorf("at %d: %w", *x, errors.New("a")), nil)) } // want errors.Is cannot find it

func failure() error { return errors.New("failed") }

//braid:kernel
func comparesErrors(x *bool) { *x = failure() == failure() } // want only with nil or with a package variable
