package passes

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

func TestExpandBFloat16KeepsTheBits(t *testing.T) {
	fn, err := ir.Parse(`braid-ir 2
kernel "round" 0
scalar "x" f32
b0:
	v0 = arg f32 p0
	v1 = tobfloat16 u16 v0
	return v1
`)
	if err != nil {
		t.Fatal(err)
	}
	caller := *fn
	caller.Entry.Functions = []*ir.Kernel{fn}
	whole := ExpandBFloat16(&caller)
	for _, expanded := range []*ir.Kernel{whole, whole.Entry.Functions[0]} {
		if expanded.Count(ir.ToBFloat16)+expanded.Count(ir.Call) > 0 || fn.Count(ir.ToBFloat16) != 1 {
			t.Fatalf("%v has become %v", fn, expanded)
		}
		for _, bits := range []uint64{0, 0x80008000, 0x8001, 0x3f808000, 0x3f818000, 0x7f7fffff, 0xff800000, 0x7f800001, 0xffffffff} {
			if got, want := interp.Call(expanded, []uint64{bits}), interp.Call(fn, []uint64{bits}); !slices.Equal(got, want) {
				t.Errorf("%#x rounds to %#x, want %#x", bits, got, want)
			}
		}
	}
}
