package ir

import "slices"

const kernelPackage = "github.com/braid-gpu/braid/kernel"

// Portable lists the standard packages that kernels can call into. The others
// lead to assembly or the runtime.
var Portable = []string{"cmp", "encoding/binary", "image", "image/color", "math/cmplx", "slices", "sort", "unicode/utf8"}

// Unlocated lists the packages whose code counts as being at the line that calls it.
// Their own lines mean little to users, and move between releases.
var Unlocated = slices.Concat(Portable, []string{
	kernelPackage, kernelPackage + "/fast", kernelPackage + "/half", kernelPackage + "/math32", kernelPackage + "/rand",
})
