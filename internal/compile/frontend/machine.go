package frontend

// This file refuses what would bake the generating machine into a kernel.
//
// runtime.GOOS, os.PathSeparator and syscall.EAGAIN are constants, so their values
// would be folded into the IR. On another system a GPU would run with those, and
// the CPU with its own. Each is declared in a file that only some builds have, or
// is computed from something that is.

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/packages"
)

// refuseMachineDependent returns a problem if an identifier in pkg names a
// constant or type of the standard library that differs between systems.
func (p *program) refuseMachineDependent(pkg *packages.Package, id *ast.Ident) []error {
	obj := pkg.TypesInfo.Uses[id]
	if pkg.Module == nil || !p.dependsOnMachine(obj) {
		return nil
	}
	return []error{diagnose(p.fset, id.Pos(), "%s.%s depends on the system or processor, and kernels are compiled once for all of them; "+
		"compute what the kernel needs on the host, and pass it as a parameter", obj.Pkg().Name(), obj.Name())}
}

func (p *program) dependsOnMachine(obj types.Object) bool {
	_, isConstant := obj.(*types.Const)
	_, isType := obj.(*types.TypeName)
	if !isConstant && !isType {
		return false
	}
	home := p.packages[obj.Pkg()]
	if home == nil || home.Module != nil { // what modules declare is checked as it is reached
		return false
	}
	decl := p.declarationAt(home, obj.Pos())
	if decl == nil {
		return false
	}
	if constrained(home, decl.file) {
		return true
	}
	if isType {
		return false
	}
	if decl.repeats != nil {
		decl = decl.repeats
	}
	for node := range ast.Preorder(decl.Node) {
		if id, ok := node.(*ast.Ident); ok && p.dependsOnMachine(home.TypesInfo.Uses[id]) {
			return true
		}
	}
	return false
}
