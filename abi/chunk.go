package abi

import (
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/kernel"
)

// A Chunk is some rows of a launch, for one goroutine. For each, generated code
// counts the last dimension of Index up to End, so that a panic can be traced.
type Chunk struct {
	Index [4]int
	End   int
}

// A Chunk is the head of a plan.Chunk, whose other fields must not become public.
// These fail to compile if the two drift apart.
var (
	_ [unsafe.Offsetof(Chunk{}.Index)]byte = [unsafe.Offsetof(plan.Chunk{}.Index)]byte{}
	_ [unsafe.Offsetof(Chunk{}.End)]byte   = [unsafe.Offsetof(plan.Chunk{}.End)]byte{}
)

func headOf(c *plan.Chunk) *Chunk { return (*Chunk)(unsafe.Pointer(c)) }

func (c *Chunk) whole() *plan.Chunk { return (*plan.Chunk)(unsafe.Pointer(c)) }

// Next moves to the next row, and reports whether there is one.
func (c *Chunk) Next() bool { return c.whole().Next() }

// Threads runs the chunk's blocks. Before each it calls reset, which zeroes shared memory.
func (c *Chunk) Threads(reset func(), body func(kernel.Thread)) {
	c.whole().Threads(reset, func(h simt.Handle) { body(kernel.Thread(h)) })
}

// Scalar returns the value of a parameter.
func Scalar[T any](c *Chunk, param int) (value T) {
	launch := c.whole().Launch
	bits := &launch.Args[param].Bits
	if launch.Code.IR.Params[param].Type == ir.Void { // a struct or an array, which is in the launch's values
		bits = &launch.Values[*bits]
	}
	return *(*T)(unsafe.Pointer(bits))
}

// Pointer returns a parameter's one element.
func Pointer[T any](c *Chunk, param int) *T { return &elements[T](c, param)[0] }

// Slice returns a one-dimensional parameter. As on a GPU, it is never nil.
func Slice[T any](c *Chunk, param int) []T {
	n := c.whole().Launch.Args[param].View.Extents[0]
	if n == 0 {
		return []T{}
	}
	return elements[T](c, param)[:n:n]
}

// Mat returns a two-dimensional parameter.
func Mat[T any](c *Chunk, param int) kernel.Mat[T] {
	v := c.whole().Launch.Args[param].View
	rows, cols := v.Extents[0], v.Extents[1]
	rowStride := max(v.Strides[0]/v.Elem, cols)
	return kernel.NewMat(elements[T](c, param), rows, cols, rowStride)
}

// Vol returns a three-dimensional parameter.
func Vol[T any](c *Chunk, param int) kernel.Vol[T] {
	v := c.whole().Launch.Args[param].View
	planes, rows, cols := v.Extents[0], v.Extents[1], v.Extents[2]
	planeStride := v.Strides[0] / v.Elem
	rowStride := max(v.Strides[1]/v.Elem, cols)
	return kernel.NewVol(elements[T](c, param), planes, rows, cols, planeStride, rowStride)
}

// Vol4 returns a four-dimensional parameter.
func Vol4[T any](c *Chunk, param int) kernel.Vol4[T] {
	v := c.whole().Launch.Args[param].View
	vols, planes, rows, cols := v.Extents[0], v.Extents[1], v.Extents[2], v.Extents[3]
	volStride := v.Strides[0] / v.Elem
	planeStride := v.Strides[1] / v.Elem
	rowStride := max(v.Strides[2]/v.Elem, cols)
	return kernel.NewVol4(elements[T](c, param), vols, planes, rows, cols, volStride, planeStride, rowStride)
}

// Yield hands over the chunk's part of a reduction.
func Yield[T any](c *Chunk, param int, v T) {
	core.Elements[T](c.whole().Result(param))[0] = v
}

// Combine joins the parts of a reduction that chunks have yielded.
func Combine[T kernel.Combiner[T]](total, part []byte) {
	into := &core.Elements[T](total)[0]
	*into = (*into).Combine(core.Elements[T](part)[0])
}

func elements[T any](c *Chunk, param int) []T {
	return core.Elements[T](c.whole().Launch.Args[param].View.Host())
}
