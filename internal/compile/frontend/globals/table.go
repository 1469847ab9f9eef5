package globals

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
// An address there has [OffsetBits] bits of offset, and the number of a link above them.
// A link says which table the address leads into, since variables may share memory, or which function it is.

import (
	"encoding/binary"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Table is constant memory.
type Table struct {
	Name  string
	Data  []byte
	Links []Link // an address in the data has the number of one, from 1, in place of an object's

	// Text is the string that the table holds, if it is a string constant, a variable of that type or an error.
	Text *string
	// IsPackageError is set for an error that an initialiser has made.
	IsPackageError bool
	// MayWrap is set for an error that fmt.Errorf may have made of another.
	MayWrap bool
	// HasUnknownCapacity is set if Go may have given more room to some slice in it than the table says.
	HasUnknownCapacity bool
}

// A Link is a table or a function.
type Link struct {
	Table *Table
	Func  *ssa.Function
}

func requireFitsTable(bytes int) {
	if bytes > ir.MaxTableBytes {
		panic(failure(fmt.Sprintf("it has more than %d bytes; pass it as an array", ir.MaxTableBytes)))
	}
}

// A tableBuilder lays out one variable.
type tableBuilder struct {
	*evaluator
	table   *Table
	objects []*object      // those that have been copied to the table, and may still have addresses of objects
	strings map[string]int // the offset of each string in the table
}

// layOut makes the table of a variable, from the objects that it leads to and that no other table has.
func (e *evaluator) layOut(v *Var) {
	root := e.objectAt(v.address)
	b := &tableBuilder{evaluator: e, table: &Table{Name: v.Object.Name()}, strings: map[string]int{}}
	if gotype.IsString(root.elem) {
		b.table.Text = new(e.text(datum{bytes: root.bytes}))
	}
	v.Table = b.table
	b.add(root)
	for len(b.objects) > 0 {
		o := b.objects[0]
		b.objects = b.objects[1:]
		if !gotype.IsPlain(o.elem) {
			e.layouts.EachLeafOf(o.elem, o.start, len(o.bytes), b.relocate)
		}
	}
}

func (b *tableBuilder) add(o *object) {
	if o.isSuperseded {
		b.fail("keeps a slice that it has appended to, so that the result depends on how much room append leaves")
	}
	if gotype.Holds(o.elem, gotype.IsStruct) { // only a Mat or the like is both a reference and a struct
		panic(failure("it holds a view of package kernel, which only a launch can make; " + passInstead))
	}
	o.table = b.table
	o.start = b.append(o.bytes, b.layouts.Of(o.elem).Align)
	b.table.HasUnknownCapacity = b.table.HasUnknownCapacity || o.hasUnknownCapacity
	b.objects = append(b.objects, o)
}

// append adds bytes to the table, and returns their offset.
func (b *tableBuilder) append(bytes []byte, align int) int {
	start := ir.RoundUp(len(b.table.Data), align)
	requireFitsTable(start + len(bytes))
	padding := make([]byte, start-len(b.table.Data))
	b.table.Data = append(append(b.table.Data, padding...), bytes...)
	return start
}

// relocate replaces the address of an object at some offset of the table, if a value of type t has one.
func (b *tableBuilder) relocate(t types.Type, offset int) {
	if !gotype.IsReference(t) {
		return
	}
	old := datum{bytes: b.table.Data[offset:]}
	target := b.objectAt(old.address())
	var relocated address
	switch {
	case target == nil:
		return
	case gotype.IsString(t):
		relocated = b.addressIn(Link{Table: b.table}, b.addString(b.text(old)))
	case target.isError:
		relocated = b.addressIn(Link{Table: b.errorTable(target)}, 0)
	case len(target.captured) > 0:
		b.fail("makes a function that captures variables")
	case target.fn != nil:
		relocated = b.addressIn(Link{Func: target.fn}, 0)
	default:
		if target.table == nil {
			b.add(target)
		}
		relocated = b.addressIn(Link{Table: target.table}, target.start+old.address().offset())
	}
	binary.LittleEndian.PutUint64(b.table.Data[offset:], uint64(relocated))
}

func (b *tableBuilder) addString(text string) int {
	if _, ok := b.strings[text]; !ok {
		b.strings[text] = b.append([]byte(text), 1)
	}
	return b.strings[text]
}

// addressIn returns an address as the table holds it.
func (b *tableBuilder) addressIn(to Link, offset int) address {
	if !slices.Contains(b.table.Links, to) {
		b.table.Links = append(b.table.Links, to)
	}
	return addressOf(1+slices.Index(b.table.Links, to), offset)
}

// errorTable returns the table of an error that an initialiser has made.
func (b *tableBuilder) errorTable(o *object) *Table {
	if o.table == nil {
		o.table = &Table{Name: b.table.Name, Text: new(b.text(datum{bytes: o.bytes})), IsPackageError: true}
	}
	return o.table
}
