package randstencil

// This file has a program's memory: the buffers that are compared, and the views of them that ops are given.

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid"
)

// A buffer is a whole array, of any type.
type buffer struct {
	name        string
	declaration string // as a line of the program's text
	shape       shape
	isTemp      bool

	// initial and final are the bytes before and after the program. A Temp has none.
	initial, final   []byte
	upload, download braid.Op
	close            func() error
	// element returns an element of final, for a message.
	element func(i int) any
	// writable holds every element that the program could write.
	writable []layout
}

// A layout says which elements of a buffer a view has.
type layout struct {
	first   int
	shape   shape
	strides []int
}

// part returns the layout of the elements in a box.
func (l layout) part(b box) layout {
	for dim, along := range b {
		l.first += along.lo * l.strides[dim]
	}
	l.shape = b.shape()
	return l
}

// sub returns the layout of the elements whose first index is i.
func (l layout) sub(i int) layout {
	return layout{l.first + i*l.strides[0], l.shape[1:], l.strides[1:]}
}

// mark sets the flag of each of the elements.
func (l layout) mark(flags []bool) {
	if len(l.shape) == 0 {
		flags[l.first] = true
		return
	}
	for i := range l.shape[0] {
		l.sub(i).mark(flags)
	}
}

func (l layout) hasGaps() bool { return !slices.Equal(l.strides, l.shape.strides()) }

// A field is an array or a view, with the expression that stands for it in the program's text.
type field[T any] struct {
	layout
	array  *braid.Array[T]
	buffer *buffer
	text   string
}

func (f field[T]) String() string { return f.text }

func (f field[T]) argument() any { return f.array }

func (f field[T]) view(b box) field[T] {
	return field[T]{f.part(b), f.array.View(b.indices()), f.buffer, f.text + b.String()}
}

func (f field[T]) plane(i int) field[T] {
	return field[T]{f.sub(i), f.array.Sub(i), f.buffer, fmt.Sprintf("%s.Sub(%d)", f.text, i)}
}

func (f field[T]) reshape(s shape) field[T] {
	return field[T]{layout{f.first, s, s.strides()}, f.array.Reshape(s...), f.buffer, fmt.Sprintf("%s.Reshape%v", f.text, s)}
}

// writtenIn notes that the program may write the elements in a box, and returns f.
// The test fails if an element changes that no such call has covered.
func (f field[T]) writtenIn(b box) field[T] {
	f.buffer.writable = append(f.buffer.writable, f.part(b))
	return f
}

// written is writtenIn for all the elements.
func (f field[T]) written() field[T] { return f.writtenIn(f.shape.whole()) }

// declare adds a buffer to the program. Its name has a number, which makes it unique.
func (g *generator) declare(name, kind string, s shape, element any) *buffer {
	b := &buffer{name: fmt.Sprint(name, len(g.buffers)), shape: s, close: func() error { return nil }}
	b.declaration = fmt.Sprintf("%s := %s[%T]%v", b.name, kind, element, s)
	g.buffers = append(g.buffers, b)
	return b
}

func wholeOf[T any](b *buffer, a *braid.Array[T]) field[T] {
	return field[T]{layout{0, b.shape, b.shape.strides()}, a.Named(b.name), b, b.name}
}

// allocate returns the array of a buffer.
func allocate[T any](g *generator, b *buffer) field[T] {
	a, err := braid.Make[T](g.dev, b.shape...)
	if err != nil {
		g.err = cmp.Or(g.err, err)
		return wholeOf(b, braid.Temp[T](b.shape...)) // the program will not run
	}
	b.close = a.Close
	return wholeOf(b, a)
}

// newArray returns an array whose elements start with the results of value.
// Those have random numbers of their own, so the statements of a program do not depend on its size.
func newArray[T any](g *generator, name string, s shape, value func(*rand.Rand) T) field[T] {
	initial, final := make([]T, s.cells()), make([]T, s.cells())
	random := rand.New(rand.NewPCG(g.Uint64(), 0))
	for i := range initial {
		initial[i] = value(random)
	}
	b := g.declare(name, "Make", s, initial[0])
	f := allocate[T](g, b)
	b.initial, b.final = bytesOf(initial), bytesOf(final)
	b.upload, b.download = braid.Upload(f.array, initial), braid.Download(final, f.array)
	b.element = func(i int) any { return final[i] }
	return f
}

func newTemp[T any](g *generator, name string, s shape) field[T] {
	var zero T
	b := g.declare(name, "Temp", s, zero)
	b.isTemp = true
	if !g.isOracle {
		return wholeOf(b, braid.Temp[T](s...))
	}
	f := allocate[T](g, b)
	g.zeroing = append(g.zeroing, fill(f, zero))
	return f
}

// newScalar returns an array of one element that starts as zero.
func newScalar[T any](g *generator, name string) field[T] {
	return newArray(g, name, nil, func(*rand.Rand) (zero T) { return zero }).written()
}

// newScratch is newScalar, but may return a Temp.
func newScratch[T any](g *generator, name string) field[T] {
	if g.chance(30) {
		return newTemp[T](g, name, nil)
	}
	return newScalar[T](g, name)
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), len(s)*int(unsafe.Sizeof(s[0])))
}

// differences returns the elements in which final differs from other bytes.
func (b *buffer) differences(other []byte) (elements []int) {
	size := len(b.final) / b.shape.cells()
	for i := range b.shape.cells() {
		if !bytes.Equal(b.final[i*size:][:size], other[i*size:][:size]) {
			elements = append(elements, i)
		}
	}
	return elements
}

// place returns the indices of an element.
func (b *buffer) place(element int) offset {
	place := make(offset, len(b.shape))
	for dim, stride := range b.shape.strides() {
		place[dim] = element / stride % b.shape[dim]
	}
	return place
}

// checkEqual fails unless b has ended as the oracle's buffer has.
func (b *buffer) checkEqual(oracle *buffer) error {
	wrong := b.differences(oracle.final)
	if len(wrong) == 0 {
		return nil
	}
	first, last := wrong[0], wrong[len(wrong)-1]
	return fmt.Errorf("%s%v is %v, want %v; %d of its %d elements differ, the last at %v",
		b.name, b.place(first), b.element(first), oracle.element(first), len(wrong), b.shape.cells(), b.place(last))
}

// checkUntouched fails if an element has changed that the program could not write.
func (b *buffer) checkUntouched() error {
	writable := make([]bool, b.shape.cells())
	for _, l := range b.writable {
		l.mark(writable)
	}
	for _, i := range b.differences(b.initial) {
		if !writable[i] {
			return fmt.Errorf("%s%v has changed to %v, though no statement writes it", b.name, b.place(i), b.element(i))
		}
	}
	return nil
}
