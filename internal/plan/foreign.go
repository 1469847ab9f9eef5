package plan

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// A Foreign is CUDA work that Braid did not compile, so its accesses are declared.
// It has either a Kernel or an Enqueue.
type Foreign struct {
	Name string
	Args []ForeignArg
	Made errs.Site

	Kernel *ForeignKernel
	// Enqueue puts the work in a CUDA stream, given the address of each argument.
	Enqueue func(stream uintptr, addresses []uint64) error
}

// A ForeignArg is an array or the memory of a value.
type ForeignArg struct {
	View   *View
	Access ir.Access // if just Writes, every element is overwritten
	Value  []byte
}

// A ForeignKernel is a launch of a function of a module.
type ForeignKernel struct {
	// Module is an empty view that stands for the loaded code, so that work keeps it alive as it does arrays.
	Module      *View
	Function    uintptr
	Grid, Block [3]uint32
	SharedBytes int
}

func (*Foreign) isTask() {}

// moduleParam is the position of a kernel's module among its uses.
const moduleParam = -1

func (f *Foreign) uses(visit func(Use)) {
	if f.Kernel != nil {
		visit(Use{View: f.Kernel.Module, task: f, param: moduleParam})
	}
	for i, a := range f.Args {
		if a.View != nil {
			visit(Use{View: a.View, Access: a.Access, WritesAll: a.Access == ir.Writes, task: f, param: i})
		}
	}
}

func (f *Foreign) describe(u Use) string {
	if u.param == moduleParam {
		return fmt.Sprintf("the module of kernel %s, loaded at %v,", f.Name, u.View.Buffer.Made)
	}
	return fmt.Sprintf("argument %d of %s, %v,", u.param+1, f.Name, u.View.Buffer)
}

// withViews returns the same work on other arrays.
func (f *Foreign) withViews(replace func(*View) *View) *Foreign {
	bound := *f
	bound.Args = slices.Clone(f.Args)
	for i, a := range f.Args {
		bound.Args[i].View = replace(a.View)
	}
	return &bound
}
