package gen

// This file writes host structs. Where a kernel takes a struct of arrays, its
// constructor takes a generated struct that has Braid's arrays in their place:
//
//	type csr struct{ starts []int32; values []float64 }
//
//	type csrArrays struct {
//		starts *braid.Array[int32]
//		values *braid.Array[float64]
//	}

import (
	"fmt"
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/frontend"
)

// structType returns the type of a parameter whose form is Struct.
func structType(p frontend.Param) *types.Named { return types.Unalias(p.Type).(*types.Named) }

func hostStructName(p frontend.Param) string { return structType(p).Obj().Name() + "Arrays" }

// hostStruct declares that of a parameter. It is generic if the kernel's struct is.
func (w *writer) hostStruct(p frontend.Param) {
	origin := structType(p).Origin()
	w.printf("\n// %s is what a constructor takes where its kernel takes a %s.\n", hostStructName(p), origin.Obj().Name())
	w.printf("type %s%s struct {\n", hostStructName(p), w.typeParams(origin.TypeParams()))
	for _, field := range p.Declared {
		w.printf("%s %s\n", field.Name, w.hostType(field))
	}
	w.printf("}\n")
}

// A hostStructSet has the host structs of one package, which its tests share. For the
// name of each, it gives the qualified name of the kernel's struct that it stands for.
type hostStructSet map[string]string

// add returns a parameter for each host struct that the unit needs and the set lacked.
func (set hostStructSet) add(unit *frontend.Unit) (added []frontend.Param, err error) {
	var queue []frontend.Param
	for _, k := range unit.Kernels {
		if !k.Requested {
			queue = append(queue, k.Params...)
		}
	}
	for len(queue) > 0 {
		p := queue[0]
		queue = queue[1:]
		if p.Form == frontend.ArrayOf {
			queue = append(queue, p.Declared...)
		}
		if p.Form != frontend.Struct {
			continue
		}
		name := hostStructName(p)
		obj := structType(p).Obj()
		original := obj.Pkg().Path() + "." + obj.Name()
		if set[name] == original {
			continue
		}
		if isTaken := set[name] != "" || unit.Names[name]; isTaken {
			return nil, fmt.Errorf("%s: kernels take %s as a generated struct named %s, and that name is taken; rename one", unit.Path, original, name)
		}
		set[name] = original
		added = append(added, p)
		queue = append(queue, p.Declared...) // a field may be a struct of arrays too
	}
	return added, nil
}
