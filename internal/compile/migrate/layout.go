package migrate

// This file works out the two layouts of a Go type.

import (
	"reflect"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/kernel"
)

// A layout says where the parts of a type lie, narrow and wide. Unless it is empty, it has an element
// if it is that of an array or a complex number, fields if that of a struct, and otherwise a scalar.
type layout struct {
	narrow, wide int  // the sizes
	align        int  // the narrow alignment
	changed      bool // narrow and wide differ

	element *layout
	fields  []field // without those that are empty
	scalar  ir.Type

	plain, sums typeSet // the types of all the scalars within: those outside narrow sums, and those of narrow sums
}

// A field is a part of a struct.
type field struct {
	*layout
	narrowOffset, wideOffset int
}

// A typeSet has a bit for each [ir.Type].
type typeSet uint16

func setOf(t ir.Type) typeSet { return 1 << t }

func (s typeSet) has(t ir.Type) bool { return s&setOf(t) != 0 }

// knownLayouts keeps the work linear where structs nest and repeat.
type knownLayouts map[reflect.Type]*layout

func (known knownLayouts) of(t reflect.Type) *layout {
	if known[t] != nil {
		return known[t]
	}
	l := &layout{narrow: int(t.Size()), wide: int(t.Size()), align: t.Align()}
	known[t] = l
	switch summed := summedType(t); {
	case summed != ir.Void:
		l.narrow = summed.Size()
		l.align = summed.Size()
		l.changed = true
		l.scalar = summed
		l.sums = setOf(summed)
	case t.Kind() == reflect.Array:
		l.setElement(known.of(t.Elem()), t.Len())
	case t.Kind() == reflect.Struct:
		known.setFields(l, t)
	case t.Kind() == reflect.Complex64:
		l.setElement(known.of(reflect.TypeFor[float32]()), 2)
	case t.Kind() == reflect.Complex128:
		l.setElement(known.of(reflect.TypeFor[float64]()), 2)
	default:
		l.scalar = ir.TypeOfKind(t.Kind().String())
		l.plain = setOf(l.scalar)
	}
	return l
}

// summedType returns the T of a kernel.Sum[T] or of a type defined from one, and otherwise Void.
// Only those have Sum's unexported field for the total as their second, after an empty array of T.
func summedType(t reflect.Type) ir.Type {
	sum := reflect.TypeFor[kernel.Sum[int]]()
	if t.Kind() != reflect.Struct || t.NumField() != sum.NumField() {
		return ir.Void
	}
	field := t.Field(1)
	total := sum.Field(1)
	if field.Name != total.Name || field.PkgPath != total.PkgPath {
		return ir.Void
	}
	return ir.TypeOfKind(t.Field(0).Type.Elem().Kind().String())
}

// setElement completes the layout of an array.
func (l *layout) setElement(element *layout, length int) {
	l.narrow = length * element.narrow
	l.align = element.align
	l.changed = element.changed
	if l.narrow > 0 {
		l.element = element
		l.plain = element.plain
		l.sums = element.sums
	}
}

// setFields completes the layout of a struct, placing its narrow fields as Go's compiler does.
func (known knownLayouts) setFields(l *layout, t reflect.Type) {
	end := 0
	align := 1
	lastIsEmpty := false
	for f := range t.Fields() {
		part := known.of(f.Type)
		start := ir.RoundUp(end, part.align)
		end = start + part.narrow
		align = max(align, part.align)
		lastIsEmpty = part.narrow == 0
		l.changed = l.changed || part.changed
		l.plain |= part.plain
		l.sums |= part.sums
		if part.narrow > 0 {
			l.fields = append(l.fields, field{layout: part, narrowOffset: start, wideOffset: int(f.Offset)})
		}
	}
	if lastIsEmpty && end > 0 {
		end++ // which keeps a pointer to that field within the struct
	}
	if l.changed {
		l.narrow = ir.RoundUp(end, align)
		l.align = align
	}
}

// locate returns the wide offset that stands for a narrow one, and the type of the narrow sum there, or Void.
func (l *layout) locate(offset int) (wide int, sum ir.Type) {
	switch {
	case !l.changed || l.narrow == 0:
		return offset, ir.Void
	case l.element != nil:
		wide, sum = l.element.locate(offset % l.element.narrow)
		return offset/l.element.narrow*l.element.wide + wide, sum
	case l.fields != nil:
		within := l.fields[0]
		for _, f := range l.fields {
			if f.narrowOffset <= offset {
				within = f
			}
		}
		wide, sum = within.locate(offset - within.narrowOffset)
		return within.wideOffset + wide, sum
	}
	return offset, l.scalar
}
