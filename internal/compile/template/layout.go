package template

// This file writes and reads the descriptions of layouts that depend on type arguments.
// Generated files hold them, in [ir.Param.Layout] and in the text of [ir.Measure]:
//
//	any0            a type argument
//	12/4            a type that has none within it, by its size and alignment
//	[256]any0       an array
//	{4/4,any0}      a struct
//	{4/4,any0}.1    in a Measure alone: the offset of that field, in place of the size

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Fixed describes a type whose layout is known.
func Fixed(size, align int) string { return fmt.Sprintf("%d/%d", size, align) }

// Array describes an array.
func Array(length int, element string) string { return fmt.Sprintf("[%d]%s", length, element) }

// Struct describes a struct.
func Struct(fields []string) string { return "{" + strings.Join(fields, ",") + "}" }

// Offset describes where a field of a struct starts.
func Offset(structure string, field int) string { return fmt.Sprintf("%s.%d", structure, field) }

// A layout is the measurements of a type, by Go's rules.
type layout struct {
	size, align int
	offsets     []int // of a struct's fields
}

// measure returns the bytes that a description stands for.
func measure(description string, elements []Element) (int, error) {
	r := layoutReader{rest: description, elements: elements}
	l := r.layout()
	bytes := l.size
	if r.accept(".") {
		field := r.number()
		if field < len(l.offsets) {
			bytes = l.offsets[field]
		} else {
			r.failed = true
		}
	}
	if r.failed || r.rest != "" {
		return 0, fmt.Errorf("the layout %q is malformed", description)
	}
	return bytes, nil
}

// A layoutReader takes a description apart from the front.
type layoutReader struct {
	rest     string
	elements []Element
	failed   bool
}

func (r *layoutReader) layout() layout {
	switch {
	case r.accept("["):
		length := r.number()
		r.expect("]")
		element := r.layout()
		return layout{size: length * element.size, align: element.align}
	case r.accept("{"):
		return r.fields()
	}
	for i, e := range r.elements {
		if r.accept(ir.AnyTypes[i].String()) {
			return layout{size: e.Size, align: e.Align}
		}
	}
	size := r.number()
	r.expect("/")
	return layout{size: size, align: max(r.number(), 1)}
}

// fields reads the rest of a struct, which has at least one.
func (r *layoutReader) fields() layout {
	fields := []layout{r.layout()}
	for r.accept(",") {
		fields = append(fields, r.layout())
	}
	r.expect("}")

	whole := layout{align: 1}
	for _, field := range fields {
		start := ir.RoundUp(whole.size, field.align)
		whole.offsets = append(whole.offsets, start)
		whole.size = start + field.size
		whole.align = max(whole.align, field.align)
	}
	if whole.size > 0 && fields[len(fields)-1].size == 0 {
		whole.size++ // Go keeps a pointer to an empty last field inside its struct
	}
	whole.size = ir.RoundUp(whole.size, whole.align)
	return whole
}

func (r *layoutReader) accept(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *layoutReader) expect(prefix string) {
	if !r.accept(prefix) {
		r.failed = true
	}
}

func (r *layoutReader) number() int {
	after := strings.TrimLeft(r.rest, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(r.rest, after))
	r.rest = after
	if err != nil {
		r.failed = true
	}
	return n
}
