package abi

// This file passes a value whose type is a type parameter with methods. Such a type is often a
// pointer, since its methods have pointer receivers. The kernel then gets a pointer to a copy,
// and braid gen has made sure that it only reads that.

import (
	"reflect"
	"unsafe"

	"github.com/braid-gpu/braid/internal/run/core"
)

// sizeOfNil is the size of the [Arg] for a nil pointer.
const sizeOfNil = -1

// ValueOrPointer is [Value] for plain data, and for a pointer passes what that points to.
func ValueOrPointer[T any](v T) Arg {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Pointer {
		return Value(v)
	}
	pointee := *(**byte)(unsafe.Pointer(&v))
	if pointee == nil {
		return Arg{size: sizeOfNil, witness: (*T)(nil)}
	}
	size := int(t.Elem().Size())
	words := make([]uint64, max(wordsFor(size), 1))
	copy(core.Bytes(words), unsafe.Slice(pointee, size))
	return Arg{words: words, size: size, witness: (*T)(nil)}
}

// ScalarOrPointer is [Scalar] for a parameter that [ValueOrPointer] has passed.
func ScalarOrPointer[T any](c *Chunk, param int) T {
	if reflect.TypeFor[T]().Kind() != reflect.Pointer {
		return Scalar[T](c, param)
	}
	launch := c.whole().Launch
	pointer := &launch.Values[launch.Args[param].Bits]
	return *(*T)(unsafe.Pointer(&pointer))
}
