// Package guard is what generated files use to notice that they are stale. It is not for people.
//
// It imports nothing of Braid, so a helper's package that carries its source does not link the rest.
package guard

import (
	"io/fs"
	"sync"
)

// Builtin is there to be named. A generated file imports this package as min, say, and
// declares a min.Builtin, so that it fails to compile once its own package declares a min.
type Builtin struct{}

// Basic has a field of each predeclared type that kernels compute with. A generated file
// assigns Float32 to a float32, say, which fails to compile once its package gives that
// name to another type.
type Basic struct {
	Bool       bool
	Byte       byte
	Rune       rune
	Int        int
	Int8       int8
	Int16      int16
	Int32      int32
	Int64      int64
	Uint       uint
	Uint8      uint8
	Uint16     uint16
	Uint32     uint32
	Uint64     uint64
	Uintptr    uintptr
	Float32    float32
	Float64    float64
	Complex64  complex64
	Complex128 complex128
}

var carried sync.Map // from an import path to an fs.FS

// Carry makes known the files of a package that other packages' kernels use.
func Carry(path string, files fs.FS) { carried.Store(path, files) }

// Carried returns what a package has given to Carry, or nil.
func Carried(path string) fs.FS {
	entry, _ := carried.Load(path)
	files, _ := entry.(fs.FS)
	return files
}

var carriedVariables sync.Map // from a name with its import path to a pointer

// CarryVariable makes known a variable that other packages' kernels read and cannot name.
func CarryVariable(name string, pointer any) { carriedVariables.Store(name, pointer) }

// CarriedVariable returns what a package has given to CarryVariable, or nil.
func CarriedVariable(name string) any {
	pointer, _ := carriedVariables.Load(name)
	return pointer
}
