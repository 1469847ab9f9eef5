package source

// This file tells whether a package-level variable still has the value that was compiled into kernels.
//
// A generated file has a hash of that value. Computing the hash again takes reflection, so a
// program does it once and keeps a copy of the variable's memory, which is quick to compare.

import (
	"bytes"
	"encoding/binary"
	"hash"
	"hash/fnv"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A ValueHash sums up a value and all that it points to, in the order of its fields and elements.
// Padding and blank fields do not count, and all NaNs are alike, as are all functions.
// Generated files hold it, so it must never change.
type ValueHash struct {
	hash    hash.Hash64
	visited map[span]bool
	word    [8]byte // room to encode a scalar
}

// NewValueHash returns the hash of nothing.
func NewValueHash() *ValueHash { return &ValueHash{hash: fnv.New64a(), visited: map[span]bool{}} }

func (h *ValueHash) write(bytes []byte) {
	_, _ = h.hash.Write(bytes) // a hash never fails
}

// A span is some memory that a pointer or a slice leads to.
type span struct {
	start uint64
	size  int
}

// Visit reports whether some memory has yet to be added, which the caller then does. So a value may have cycles.
func (h *ValueHash) Visit(start uint64, size int) bool {
	if size == 0 || h.visited[span{start, size}] {
		return false
	}
	h.visited[span{start, size}] = true
	return true
}

// Scalar adds a number or a bool, which is in the canonical form of its type.
func (h *ValueHash) Scalar(t ir.Type, bits uint64) {
	switch {
	case t.IsFloat() && math.IsNaN(t.Float(bits)):
		bits = math.MaxUint64
	case t.IsFloat():
		bits = math.Float64bits(t.Float(bits))
	}
	h.write(binary.LittleEndian.AppendUint64(h.word[:0], bits))
}

// IsNil adds whether a pointer, slice, function, map, channel or interface is nil.
func (h *ValueHash) IsNil(isNil bool) {
	if isNil {
		h.Text("0")
	} else {
		h.Text("1")
	}
}

// Length adds that of a string, or of a slice that is not nil.
func (h *ValueHash) Length(n int) { h.Scalar(ir.I64, uint64(n)) }

// Text adds the bytes of a string.
func (h *ValueHash) Text(text string) { h.write([]byte(text)) }

// Sum returns the hash.
func (h *ValueHash) Sum() uint64 { return h.hash.Sum64() }

// A Snapshot is a copy of a variable and of all that it points to.
type Snapshot struct {
	Hash      uint64    // see [ValueHash]
	Functions []uintptr // the code of each function that it holds, in the order of the hash
	copies    []memoryCopy
}

type memoryCopy struct{ live, copied []byte }

// TakeSnapshot copies the variable that a pointer leads to. For a float that is within its leeway, the hash gets the compiled value.
func TakeSnapshot(pointer reflect.Value, leeways Leeways) *Snapshot {
	w := snapshotWriter{hash: NewValueHash(), leeways: leeways}
	w.addPointee(pointer)
	return &Snapshot{Hash: w.hash.Sum(), Functions: w.functions, copies: w.copies}
}

// IsCurrent reports whether no byte has changed since the snapshot was taken.
func (s *Snapshot) IsCurrent() bool {
	for _, c := range s.copies {
		if !bytes.Equal(c.live, c.copied) {
			return false
		}
	}
	return true
}

type snapshotWriter struct {
	hash      *ValueHash
	leeways   Leeways
	floats    int // how many the hash has got
	functions []uintptr
	copies    []memoryCopy
}

func (w *snapshotWriter) copy(start unsafe.Pointer, size int) {
	live := unsafe.Slice((*byte)(start), size)
	w.copies = append(w.copies, memoryCopy{live, slices.Clone(live)})
}

// visit copies some memory, and reports whether it has yet to be added to the hash.
func (w *snapshotWriter) visit(start unsafe.Pointer, size int) bool {
	isNew := w.hash.Visit(uint64(uintptr(start)), size)
	if isNew {
		w.copy(start, size)
	}
	return isNew
}

func (w *snapshotWriter) addPointee(pointer reflect.Value) {
	if w.visit(pointer.UnsafePointer(), int(pointer.Type().Elem().Size())) {
		w.add(pointer.Elem())
	}
}

func (w *snapshotWriter) addElements(v reflect.Value) {
	for i := range v.Len() {
		w.add(v.Index(i))
	}
}

func (w *snapshotWriter) addFloat(x float64) {
	w.hash.Scalar(ir.F64, math.Float64bits(w.leeways.settle(w.floats, x)))
	w.floats++
}

func (w *snapshotWriter) add(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type().Size() == 0:
	case v.CanInt():
		w.hash.Scalar(ir.I64, uint64(v.Int()))
	case v.CanUint():
		w.hash.Scalar(ir.U64, v.Uint())
	case v.CanFloat():
		w.addFloat(v.Float())
	case v.CanComplex():
		w.addFloat(real(v.Complex()))
		w.addFloat(imag(v.Complex()))
	case kind == reflect.Bool && v.Bool():
		w.hash.Scalar(ir.Bool, 1)
	case kind == reflect.Bool:
		w.hash.Scalar(ir.Bool, 0)
	case kind == reflect.String:
		w.hash.Length(v.Len())
		w.hash.Text(v.String())
		w.copy(v.UnsafePointer(), min(v.Len(), 1)) // this keeps it alive, so that no other string gets its address
	case kind == reflect.Array:
		w.addElements(v)
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "_" {
				w.add(value)
			}
		}
	default:
		w.addReference(v)
	}
}

func (w *snapshotWriter) addReference(v reflect.Value) {
	w.hash.IsNil(v.IsNil())
	if v.IsNil() {
		return
	}
	switch v.Kind() {
	case reflect.Slice:
		w.hash.Length(v.Len())
		if w.visit(v.UnsafePointer(), v.Len()*int(v.Type().Elem().Size())) {
			w.addElements(v)
		}
	case reflect.Pointer:
		w.addPointee(v)
	case reflect.Interface:
		w.add(v.Elem())
	case reflect.Func:
		w.functions = append(w.functions, v.Pointer())
	}
}
