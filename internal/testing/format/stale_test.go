package format

import (
	"embed"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/abi"
	"github.com/braid-gpu/braid/internal/compile/source"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

//go:embed stale_test.go
var thisFile embed.FS

const setToSevenIR = `
braid-ir 1
kernel "setToSeven" 0
array "x" i64 0
b0:
	v0 = const i64 7
	store p0 v0
	return
`

// compiledFrom returns an op as a file of format 1 makes it, given the declaration that its kernel was compiled from.
func compiledFrom(declaration string, x *braid.Array[int]) braid.Op {
	var declared []abi.Declaration
	for d := range source.Scan("stale_test.go", []byte("package format\n"+declaration)) {
		declared = append(declared, abi.Declared(d.File, d.First, d.Last, d.Hash))
	}
	k := abi.Define(abi.NewSource(thisFile, declared...), setToSevenIR, func(chunk *abi.Chunk) {
		setToSeven(abi.Pointer[int](chunk, 0))
	})
	return k.Op(braid.Range{}, abi.Array(x))
}

func setToSeven(x *int) { *x = 7 }

func TestVersion1NoticesAnEditedKernel(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev)
		Fails(t, Run(t, dev, compiledFrom("func setToSeven(x *int) { *x += 7 }", x)), braid.ErrStale, "stale_test.go")
		Holds(t, dev, x, 0)

		OK(t, Run(t, dev, compiledFrom("func setToSeven(x *int) { *x = 7 }", x)))
		Holds(t, dev, x, 7)
	})
}
