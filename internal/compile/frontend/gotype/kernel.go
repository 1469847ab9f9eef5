package gotype

// This file recognises the types of package kernel.

import (
	"cmp"
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// These are import paths.
const (
	BraidPackage  = "github.com/braid-gpu/braid"
	KernelPackage = BraidPackage + "/kernel"
)

// OfKernel returns the name and type argument of a type from package kernel, and ""
// for any other type. One without a type argument, such as All or Any, counts as of bool.
func OfKernel(t types.Type) (name string, elem types.Type) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || PackageOf(named.Obj()) != KernelPackage {
		return "", nil
	}
	if named.TypeArgs().Len() == 0 {
		return named.Obj().Name(), types.Typ[types.Bool]
	}
	return named.Obj().Name(), named.TypeArgs().At(0)
}

// PackageOf returns the path of the package that declares obj, or "" if none does.
func PackageOf(obj types.Object) string {
	if obj == nil || obj.Pkg() == nil {
		return ""
	}
	return obj.Pkg().Path()
}

// reductionOps gives the instruction that combines the values of each reduction. A Reduce has none.
var reductionOps = map[string]ir.Op{"Sum": ir.Add, "Min": ir.Min, "Max": ir.Max, "All": ir.And, "Any": ir.Or}

// keyedOps is reductionOps for the reductions by key.
var keyedOps = map[string]ir.Op{"Sums": ir.Add, "Mins": ir.Min, "Maxes": ir.Max}

// IsReduction reports whether t is a kernel.Sum or the like. The reductions by key do not count.
func IsReduction(t types.Type) bool {
	name, _ := OfKernel(t)
	_, hasOp := reductionOps[name]
	return hasOp || HasCombiner(t)
}

// HasCombiner reports whether t is a kernel.Reduce, whose values are combined by their own methods.
func HasCombiner(t types.Type) bool {
	name, _ := OfKernel(t)
	return name == "Reduce"
}

// IsKeyed reports whether t is a reduction by key.
func IsKeyed(t types.Type) bool {
	name, _ := OfKernel(t)
	_, hasOp := keyedOps[name]
	return hasOp
}

// CombineOp returns the instruction that combines the values of any reduction of which [HasCombiner] does not hold.
func CombineOp(t types.Type) ir.Op {
	name, _ := OfKernel(t)
	return cmp.Or(reductionOps[name], keyedOps[name])
}
