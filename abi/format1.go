package abi

// This file loads the kernels of files in format 1; see package migrate.

import "reflect"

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
