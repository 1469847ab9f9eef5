package source

// This file sums up how a type lies in memory, which the host and a kernel must agree on.

import (
	"fmt"
	"reflect"
)

// A Layout is a hash of the kinds, names and order of all that a plain type holds. The
// generator computes it from the type as it was, and a program from the type as it is.
type Layout uint64

// A Field is a field of a struct.
type Field struct {
	Name   string
	Layout Layout
}

// BasicLayout takes the name of a predeclared type other than byte and rune.
func BasicLayout(name string) Layout { return hashLayout(name) }

// ArrayLayout returns the layout of an array.
func ArrayLayout(length int, element Layout) Layout {
	return hashLayout(fmt.Sprintf("[%d]%d", length, element))
}

// StructLayout returns the layout of a struct.
func StructLayout(fields []Field) Layout {
	text := "struct"
	for _, f := range fields {
		text += fmt.Sprintf(" %s %d", f.Name, f.Layout)
	}
	return hashLayout(text)
}

// ListLayout returns one layout for several, such as those of a kernel's arguments.
func ListLayout(layouts []Layout) Layout { return hashLayout(fmt.Sprint(layouts)) }

func hashLayout(text string) Layout {
	f := form{text: []byte(text)}
	return Layout(f.hash())
}

// LayoutOf returns the layout that a type has in this program.
func LayoutOf(t reflect.Type) Layout { return knownLayouts{}.of(t) }

// knownLayouts keeps the work linear where structs nest and repeat.
type knownLayouts map[reflect.Type]Layout

func (known knownLayouts) of(t reflect.Type) Layout {
	if layout, ok := known[t]; ok {
		return layout
	}
	switch t.Kind() {
	case reflect.Array:
		known[t] = ArrayLayout(t.Len(), known.of(t.Elem()))
	case reflect.Struct:
		var fields []Field
		for field := range t.Fields() {
			fields = append(fields, Field{field.Name, known.of(field.Type)})
		}
		known[t] = StructLayout(fields)
	default:
		known[t] = BasicLayout(t.Kind().String())
	}
	return known[t]
}
