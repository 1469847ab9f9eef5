package globals

// This file is the memory in which initialisers run.
//
// A value is its bytes, in Go's layout. Only the word that a pointer, slice, string or
// function starts with differs from Go's: it is an [address].

import (
	"encoding/binary"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An address has the number of an object in its upper half and an offset in its lower half. Zero is nil.
type address uint64

// OffsetBits is the width of the offset in an address.
const OffsetBits = 32

func addressOf(number, offset int) address { return address(number<<OffsetBits + offset) }

func (a address) number() int { return int(a >> OffsetBits) }
func (a address) offset() int { return int(a % (1 << OffsetBits)) }

// An object is a variable, the elements of a slice or string, an error or a function.
type object struct {
	bytes  []byte
	slacks slacks
	elem   types.Type // the bytes hold any number of these

	fn       *ssa.Function
	captured []datum
	isError  bool // errors.New made it

	// Go may give more capacity than was asked for to a slice that append or a conversion makes.
	// It is then not known whether the next append moves the elements, so an object
	// that has been appended to is superseded, and must not be used again.
	hasUnknownCapacity bool
	isSuperseded       bool

	// These are set once the object is part of a variable's value. It cannot change after that.
	table *Table
	start int // its offset in the table
}

// A datum is a Go value, or the results of a call.
type datum struct {
	bytes  []byte // these never change
	slacks slacks
	tuple  []datum
}

// WordBytes is the size of an address or an int.
const WordBytes = 8

// wordsDatum makes a pointer, an int, a string or a slice.
func wordsDatum(words ...uint64) datum {
	bytes := make([]byte, 0, len(words)*WordBytes)
	for _, word := range words {
		bytes = binary.LittleEndian.AppendUint64(bytes, word)
	}
	return datum{bytes: bytes}
}

func scalarDatum(t ir.Type, bits uint64) datum {
	bytes := make([]byte, t.Size())
	t.Encode(bytes, bits)
	return datum{bytes: bytes}
}

func boolDatum(b bool) datum {
	if b {
		return scalarDatum(ir.Bool, 1)
	}
	return scalarDatum(ir.Bool, 0)
}

func (a address) datum() datum { return wordsDatum(uint64(a)) }

func sliceDatum(start address, length, capacity int) datum {
	return wordsDatum(uint64(start), uint64(length), uint64(capacity))
}

func (d datum) word(i int) uint64 { return binary.LittleEndian.Uint64(d.bytes[i*WordBytes:]) }

func (d datum) address() address { return address(d.word(0)) }
func (d datum) length() int      { return int(d.word(1)) }
func (d datum) capacity() int    { return int(d.word(2)) }

// part returns some bytes of a struct or array.
func (d datum) part(offset, size int) datum {
	return datum{bytes: d.bytes[offset:][:size], slacks: d.slacks.part(offset, size)}
}

// joined returns a datum's bytes and then another's. Like append, it may use the room after the first.
func (d datum) joined(next datum) datum {
	d.slacks.overwrite(len(d.bytes), len(next.bytes), slices.Clone(next.slacks)) // which may lie in that room
	d.bytes = append(d.bytes, next.bytes...)
	return d
}

func (d datum) clone() datum {
	return datum{bytes: slices.Clone(d.bytes), slacks: slices.Clone(d.slacks)}
}

func (o *object) contents() datum { return datum{bytes: o.bytes, slacks: o.slacks} }

// objectAt returns the object that an address leads into, or nil.
func (s *Set) objectAt(a address) *object {
	if a.number() == 0 {
		return nil
	}
	return s.objects[a.number()-1]
}

func (s *Set) addObject(o *object) address {
	s.objects = append(s.objects, o)
	return addressOf(len(s.objects), 0)
}

// allocate returns the address of some zeroed values.
func (e *evaluator) allocate(elem types.Type, count int) address {
	size := e.sizeOf(elem)
	if count < 0 || size > 0 && count > maxWorkingBytes/size {
		e.fail("needs more than %d bytes at once", maxWorkingBytes)
	}
	e.charge(count * size)
	return e.addObject(&object{bytes: make([]byte, count*size), elem: elem})
}

// memory returns some bytes from an address on, which are only to be read.
func (e *evaluator) memory(a address, size int) datum {
	if size == 0 {
		return datum{}
	}
	o := e.objectAt(e.nonNil(a))
	if o.isSuperseded {
		e.fail("uses a slice after appending to it, so that the result depends on how much room append leaves")
	}
	e.charge(size)
	return o.contents().part(a.offset(), size)
}

// write copies a datum to an address.
func (e *evaluator) write(a address, d datum) {
	size := len(d.bytes)
	if size == 0 {
		return
	}
	target := e.memory(a, size)
	o := e.objectAt(a)
	if o.table != nil {
		e.fail("changes package variable %s", o.table.Name)
	}
	copy(target.bytes, d.bytes)
	o.slacks.overwrite(a.offset(), size, d.slacks)
}

func (e *evaluator) nonNil(a address) address {
	e.require(a != 0)
	return a
}

// text returns the contents of a string, or of a slice of bytes.
func (e *evaluator) text(d datum) string { return string(e.memory(d.address(), d.length()).bytes) }

func (e *evaluator) newString(text string) datum {
	start := e.allocate(gotype.Byte, len(text))
	e.write(start, datum{bytes: []byte(text)})
	return wordsDatum(uint64(start), uint64(len(text)))
}

// newSlice returns a slice as append or a conversion makes it, which takes over the bytes of its elements.
func (e *evaluator) newSlice(elem types.Type, length int, elements datum) datum {
	start := e.addObject(&object{bytes: elements.bytes, slacks: elements.slacks, elem: elem, hasUnknownCapacity: true})
	return sliceDatum(start, length, length)
}
