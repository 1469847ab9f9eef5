package abi

// This file loads the kernels of files in format 1; see package migrate.

import (
	"reflect"

	"github.com/braid-gpu/braid/internal/compile/migrate"
	"github.com/braid-gpu/braid/internal/run/core"
)

// isFormat1 reports whether a kernel that has this source, which may be nil, is from a file in format 1.
func (s *Source) isFormat1() bool { return s == nil || s.format1 }

// typesOf returns the types of a kernel's arguments. Their layouts are the same
// in all of its ops, since each instance of a generic kernel is a [Kernel] of its own.
func typesOf(args []Arg) []reflect.Type {
	types := make([]reflect.Type, len(args))
	for i, arg := range args {
		types[i] = reflect.TypeOf(arg.witness).Elem()
	}
	return types
}

// pack gives two forms to each value that has a packer: first the one that the IR reads, and then
// the one that [Scalar] does. It works in place, since a copy would move every kernel's values to the heap.
func pack(args []Arg, packers []*migrate.Packer) {
	for i, arg := range args {
		if packers[i] == nil {
			continue
		}
		value := arg.words
		if value == nil {
			value = []uint64{arg.bits}
		}
		size := packers[i].Size()
		narrow := make([]uint64, wordsFor(size))
		packers[i].Pack(core.Bytes(narrow), core.Bytes(value))
		args[i] = Arg{words: append(narrow, value...), size: size}
	}
}

// wordsFor returns how many 8-byte words hold so many bytes.
func wordsFor(bytes int) int { return (bytes + 7) / 8 }
