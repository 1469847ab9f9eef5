package gotype

import (
	"fmt"
	"go/types"
	"math/rand/v2"
	"testing"
)

func randomType(r *rand.Rand, depth int) types.Type {
	switch choice := r.IntN(4); {
	case depth == 0 || choice == 0:
		return types.Typ[types.Bool+types.BasicKind(r.IntN(int(types.Complex128)))]
	case choice == 1:
		return types.NewArray(randomType(r, depth-1), r.Int64N(4))
	}
	var fields []*types.Var
	for i := range r.IntN(5) {
		fields = append(fields, types.NewField(0, nil, fmt.Sprint("F", i), randomType(r, depth-1), false))
	}
	return types.NewStruct(fields, nil)
}

func TestLayoutsAreGos(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		typ := randomType(r, 3)
		got := LayoutOf(typ)
		if int64(got.Size) != Sizes.Sizeof(typ) || int64(got.Align) != Sizes.Alignof(typ) {
			t.Fatalf("%v has size %d and alignment %d, want %d and %d", typ, got.Size, got.Align, Sizes.Sizeof(typ), Sizes.Alignof(typ))
		}
	}
}
