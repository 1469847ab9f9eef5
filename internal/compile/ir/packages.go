package ir

import "slices"

const kernelPackage = "github.com/braid-gpu/braid/kernel"

// Portable lists the standard packages that kernels can call into. The others
// lead to assembly, the runtime or package variables.
var Portable = []string{"cmp", "image", "image/color", "math/cmplx", "slices", "sort"}

// Unlocated lists the packages whose code counts as being at the line that calls it.
// Their own lines mean little to users, and move between releases.
var Unlocated = slices.Concat(Portable, []string{kernelPackage, kernelPackage + "/fast", kernelPackage + "/rand"})
