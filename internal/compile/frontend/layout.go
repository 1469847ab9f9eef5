package frontend

// This file gives the lowering the sizes and offsets of types.
//
// They are numbers, unless the type holds a placeholder. That is a type which the IR has as one of
// [ir.AnyTypes], and with which a kernel that only moves its elements is lowered for all types at once.
// The IR then describes the layout, and a program fills in the real type; see package template.

import (
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/template"
)

// errNeedsInstance abandons the lowering of a kernel that does more with a placeholder than move it,
// such as compare it. It is not reported: the kernel then takes the types that are instantiated.
var errNeedsInstance = &Diagnostic{Message: "the kernel needs an instance for each type"}

// requireOnlyMoves abandons a kernel that does anything else with a placeholder.
func requireOnlyMoves(k *ir.Kernel) {
	for v := range k.Instrs() {
		if v.UsesAny() && !v.Op.Moves() {
			panic(errNeedsInstance)
		}
	}
}

// exactLayoutOf abandons a kernel that needs to know a layout which varies. Lowering can mostly do without; see [frame.size].
func exactLayoutOf(t types.Type) gotype.Layout {
	l := gotype.LayoutOf(t)
	if l.Varies {
		panic(errNeedsInstance)
	}
	return l
}

func sizeOf(t types.Type) int { return exactLayoutOf(t).Size }

// offsetOf returns where a part of a struct, array or complex number starts.
func offsetOf(t types.Type, part int) int {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return exactLayoutOf(t).Offsets[part]
	case *types.Array:
		return part * sizeOf(u.Elem())
	}
	return part * sizeOf(gotype.ComplexPart(t))
}

// scalarsOf returns the offset and type of each scalar in a plain type that starts at an offset.
func scalarsOf(t types.Type, start int) (fields []ir.Field) {
	if gotype.IsScalar(t) {
		return []ir.Field{{Offset: start, Type: gotype.Scalar(t)}}
	}
	parts, _ := gotype.Parts(t)
	for i, part := range parts {
		fields = append(fields, scalarsOf(part, start+offsetOf(t, i))...)
	}
	return fields
}

// size emits the bytes of a type.
func (f *frame) size(t types.Type) *ir.Value {
	if l := gotype.LayoutOf(t); !l.Varies {
		return f.integer(l.Size)
	}
	return f.measure(describeLayout(t))
}

// fieldOffset emits where a field of a struct, or a half of a complex number, starts.
func (f *frame) fieldOffset(t types.Type, field int) *ir.Value {
	if field == 0 {
		return f.integer(0)
	}
	if !gotype.LayoutOf(t).Varies {
		return f.integer(offsetOf(t, field))
	}
	return f.measure(template.Offset(describeLayout(t), field))
}

func (f *frame) measure(description string) *ir.Value {
	return f.Emit(ir.Value{Op: ir.Measure, Type: ir.I64, Text: description})
}

// aggregate returns a parameter whose value or elements are the bytes of a type.
func aggregate(p ir.Param, t types.Type) ir.Param {
	p.Type = ir.Void
	p.Bytes = gotype.LayoutOf(t).Size
	p.Layout = varyingLayout(t)
	return p
}

// varyingLayout returns the [ir.Param.Layout] for a type.
func varyingLayout(t types.Type) string {
	if !gotype.LayoutOf(t).Varies {
		return ""
	}
	return describeLayout(t)
}

func describeLayout(t types.Type) string {
	if l := gotype.LayoutOf(t); !l.Varies {
		return template.Fixed(l.Size, l.Align)
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		return template.Array(int(u.Len()), describeLayout(u.Elem()))
	case *types.Struct:
		var fields []string
		for field := range u.Fields() {
			fields = append(fields, describeLayout(field.Type()))
		}
		return template.Struct(fields)
	}
	return gotype.Placeholder(t).String()
}
