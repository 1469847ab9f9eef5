package frontend

// This file lays out the value of a package variable as a table.
//
// The table starts with the variable, in Go's layout. The elements of its slices and strings,
// and whatever its pointers lead to, come after it. So however many of those there are,
// a kernel reads them all with one load that has a computed offset. For
//
//	var rows = [][]int8{{1, 2}, {3}}
//
// the table is
//
//	 0  link 1 offset 24, length 2, capacity 2      rows
//	24  link 1 offset 72, length 2, capacity 2      rows[0]
//	48  link 1 offset 74, length 1, capacity 1      rows[1]
//	72  1 2 3
//
// A link says which table an address leads into, since variables may share memory, or which function it is.

import (
	"encoding/binary"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A table is constant memory.
type table struct {
	name  string
	data  []byte
	links []link // an address in the data has the number of one, from 1, in place of an object's

	// text is the string that the table holds, if it is a string constant, a variable of that type or an error.
	text *string
	// isPackageError is set for an error that an initialiser has made.
	isPackageError bool
	// hasUnknownCapacity is set if Go may have given more room to some slice in it; see [object].
	hasUnknownCapacity bool
}

// A link is a table or a function.
type link struct {
	table *table
	fn    *ssa.Function
}

// tableOf returns the table of a variable that has been evaluated.
func (p *program) tableOf(v *packageVar) *table { return p.objectAt(v.address).table }

func requireFitsTable(bytes int) {
	if bytes > ir.MaxTableBytes {
		panic(failure(fmt.Sprintf("it has more than %d bytes; pass it as an array", ir.MaxTableBytes)))
	}
}

// A tableBuilder lays out one variable.
type tableBuilder struct {
	*evaluator
	table   *table
	objects []*object      // those that have been copied to the table, and may still have addresses of objects
	strings map[string]int // the offset of each string in the table
}

// layOut makes the table of a variable, from the objects that it leads to and that no other table has.
func (e *evaluator) layOut(v *packageVar) {
	root := e.objectAt(v.address)
	b := &tableBuilder{evaluator: e, table: &table{name: v.obj.Name()}, strings: map[string]int{}}
	if isString(root.elem) {
		b.table.text = new(e.text(datum{bytes: root.bytes}))
	}
	b.add(root)
	for len(b.objects) > 0 {
		o := b.objects[0]
		b.objects = b.objects[1:]
		if !isPlain(o.elem) {
			e.layouts.eachLeafOf(o.elem, o.start, len(o.bytes), b.relocate)
		}
	}
}

func (b *tableBuilder) add(o *object) {
	if o.isSuperseded {
		b.fail("keeps a slice that it has appended to, so that the result depends on how much room append leaves")
	}
	if holds(o.elem, isStruct) { // only a Mat or the like is both a reference and a struct
		panic(failure("it holds a view of package kernel, which only a launch can make; " + passInstead))
	}
	o.table = b.table
	o.start = b.append(o.bytes, b.layouts.of(o.elem).align)
	b.table.hasUnknownCapacity = b.table.hasUnknownCapacity || o.hasUnknownCapacity
	b.objects = append(b.objects, o)
}

// append adds bytes to the table, and returns their offset.
func (b *tableBuilder) append(bytes []byte, align int) int {
	start := roundUp(len(b.table.data), align)
	requireFitsTable(start + len(bytes))
	padding := make([]byte, start-len(b.table.data))
	b.table.data = append(append(b.table.data, padding...), bytes...)
	return start
}

// relocate replaces the address of an object at some offset of the table, if a value of type t has one.
func (b *tableBuilder) relocate(t types.Type, offset int) {
	if !isReference(t) {
		return
	}
	old := datum{bytes: b.table.data[offset:]}
	target := b.objectAt(old.address())
	var relocated address
	switch {
	case target == nil:
		return
	case isString(t):
		relocated = b.addressIn(link{table: b.table}, b.addString(b.text(old)))
	case target.isError:
		relocated = b.addressIn(link{table: b.errorTable(target)}, 0)
	case len(target.captured) > 0:
		b.fail("makes a function that captures variables")
	case target.fn != nil:
		relocated = b.addressIn(link{fn: target.fn}, 0)
	default:
		if target.table == nil {
			b.add(target)
		}
		relocated = b.addressIn(link{table: target.table}, target.start+old.address().offset())
	}
	binary.LittleEndian.PutUint64(b.table.data[offset:], uint64(relocated))
}

func (b *tableBuilder) addString(text string) int {
	if _, ok := b.strings[text]; !ok {
		b.strings[text] = b.append([]byte(text), 1)
	}
	return b.strings[text]
}

// addressIn returns an address as the table holds it.
func (b *tableBuilder) addressIn(to link, offset int) address {
	if !slices.Contains(b.table.links, to) {
		b.table.links = append(b.table.links, to)
	}
	return addressOf(1+slices.Index(b.table.links, to), offset)
}

// A valueHasher computes what [source.Snapshot] will for a variable in a running program.
type valueHasher struct {
	*program
	hash           *source.ValueHash
	layouts        layouts
	holdsFunctions bool
}

// hashOf returns the hash of a variable's value. If that holds functions, no program can compute the same.
func (p *program) hashOf(v *packageVar) (hash uint64, holdsFunctions bool) {
	h := &valueHasher{program: p, hash: source.NewValueHash(), layouts: layouts{}}
	h.elements(v.address, v.obj.Type(), 1)
	return h.hash.Sum(), h.holdsFunctions
}

func (h *valueHasher) elements(start address, elem types.Type, count int) {
	size := count * h.layouts.of(elem).size
	if !h.hash.Visit(uint64(start), size) {
		return
	}
	bytes := h.objectAt(start).bytes
	h.layouts.eachLeafOf(elem, start.offset(), size, func(t types.Type, offset int) {
		h.leaf(t, datum{bytes: bytes[offset:]})
	})
}

func (h *valueHasher) leaf(t types.Type, d datum) {
	if isNumberOrBool(t) {
		for _, s := range scalarsOf(t, 0) {
			h.hash.Scalar(s.Type, s.Type.Decode(d.bytes[s.Offset:]))
		}
		return
	}
	if isString(t) {
		h.hash.Length(d.length())
		h.elementsOfString(d)
		return
	}
	h.hash.IsNil(d.address() == 0)
	if d.address() == 0 { // as every map and channel is
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		h.hash.Length(d.length())
		h.elements(d.address(), u.Elem(), d.length())
	case *types.Pointer:
		h.elements(d.address(), u.Elem(), 1)
	case *types.Interface: // an error, which holds a pointer to a string
		h.hash.IsNil(false)
		h.elements(d.address(), types.Typ[types.String], 1)
	case *types.Signature:
		h.holdsFunctions = true
	}
}

func (h *valueHasher) elementsOfString(d datum) {
	if d.length() > 0 {
		h.hash.Text(string(h.objectAt(d.address()).bytes[d.address().offset():][:d.length()]))
	}
}
