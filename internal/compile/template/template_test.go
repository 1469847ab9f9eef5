package template

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func TestLayoutsAreGos(t *testing.T) {
	type element [3]int16
	var v struct {
		tag    uint8
		values [5]element
		weight float64
		last   [0]element
	}
	elements := []Element{{Kind: "array", Size: 6, Align: 2}}
	whole := Struct([]string{Fixed(1, 1), Array(5, "any0"), Fixed(8, 8), Array(0, "any0")})
	for description, want := range map[string]uintptr{
		whole:            unsafe.Sizeof(v),
		Offset(whole, 1): unsafe.Offsetof(v.values),
		Offset(whole, 2): unsafe.Offsetof(v.weight),
		Offset(whole, 3): unsafe.Offsetof(v.last),
	} {
		if got, err := measure(description, elements); got != int(want) || err != nil {
			t.Errorf("%s is %d with error %v, want %d", description, got, err, want)
		}
	}
	for _, malformed := range []string{"", "any1", "{any0", "{}", "[]any0", "4", "{any0}.1", "any0.0", "any0 "} {
		if got, err := measure(malformed, elements); err == nil {
			t.Errorf("%q is %d, want an error", malformed, got)
		}
	}
}

const copying = `braid-ir 2
kernel "copy" 1
array "dst" any0 1
array "src" any0 1
b0:
	v0 = index i64 0
	v1 = load any0 p1 v0
	store p0 v0 v1
	return
`

func TestElementsMoveInWordsAsWideAsTheirAlignment(t *testing.T) {
	template, err := ir.Parse(copying)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		element Element
		word    ir.Type
		loads   int
	}{
		{Element{"float32", 4, 4}, ir.F32, 1},
		{Element{"array", 3, 1}, ir.U8, 3},
		{Element{"struct", 12, 2}, ir.U16, 6},
		{Element{"complex128", 16, 8}, ir.U64, 2},
		{Element{"array", 1 << 20, 4}, ir.U32, 4}, // in a loop, and with no local memory
	} {
		k, err := Fill(template, []Element{c.element})
		if err != nil {
			t.Fatal(err)
		}
		ofWords := strings.Count(k.String(), "load "+c.word.String()+" ")
		if ofWords != c.loads || k.Count(ir.Load) != c.loads || len(k.Params) != 2 {
			t.Errorf("for %v, want %d loads of %v in\n%v", c.element, c.loads, c.word, k)
		}
	}
	if k, err := Fill(template, nil); err == nil {
		t.Errorf("a template with no element for its type gives\n%v", k)
	}
}
