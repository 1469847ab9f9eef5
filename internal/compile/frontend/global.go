package frontend

// This file lowers the uses of package-level variables.

import "golang.org/x/tools/go/ssa"

// global returns a pointer to a package-level variable.
func (f *frame) global(v *ssa.Global) *ref {
	f.refuse("package variable %s is not supported in kernels; make it a constant or pass it as a parameter", v.Name())
	return nil
}
