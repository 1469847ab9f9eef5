// Package migrate adapts the IR of files in format 1 to the program that loads them.
//
// The two differ in one thing. In format 1 a kernel.Sum[T] lies in memory as a T does.
// In the program it has sixteen bytes, and starts with a word: the bits of a float64, or those of an integer and zeros.
// This package calls the first layout narrow and the second wide:
//
//	struct{ n int32; s kernel.Sum[float32]; w float32 }
//
//	narrow   n at 0, s at 4, w at 8     12 bytes
//	wide     n at 0, s at 8, w at 24    32 bytes
//
// The file's Go loops are compiled with the program, so they are wide already. Its IR goes on
// computing narrow offsets, and each access to an argument is rewritten to find the wide place and
// convert what is there. Locals and shared memory stay narrow, since only the IR sees them.
package migrate

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/errs"
)

// Kernel takes a kernel of format 1 and the Go type of each passed parameter's value or elements.
// It returns k itself if no type holds a sum.
func Kernel(k *ir.Kernel, types []reflect.Type) (*ir.Kernel, error) {
	layouts, err := changedLayouts(k, types)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(layouts, func(l *layout) bool { return l != nil }) {
		return k, nil
	}
	migrated, err := widenKernel(k, layouts)
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w: %w; run go generate", k.Name, errs.ErrStale, err)
	}
	return migrated, nil
}

// changedLayouts returns a layout for each parameter of k, which is nil where narrow and wide are the same.
func changedLayouts(k *ir.Kernel, types []reflect.Type) ([]*layout, error) {
	layouts := make([]*layout, len(k.Params))
	known := knownLayouts{}
	for i, p := range k.Passed() {
		l := known.of(types[i])
		if !l.changed {
			continue
		}
		if p.Bytes != l.narrow {
			return nil, fmt.Errorf("argument %s of kernel %s: %w: %v has changed; run go generate", p.Name, k.Name, errs.ErrStale, types[i])
		}
		layouts[i] = l
	}
	return layouts, nil
}

// widenKernel returns a kernel that takes the parameters that have layouts in their wide form.
func widenKernel(k *ir.Kernel, layouts []*layout) (*ir.Kernel, error) {
	params := slices.Clone(k.Params)
	for i, l := range layouts {
		if l == nil {
			continue
		}
		params[i].Bytes = l.wide
		if params[i].Role != ir.Reduction {
			continue
		}
		if err := widenReduction(&params[i], l); err != nil {
			return nil, err
		}
	}
	words := sumWords{}
	return passes.Translate(k, params, func(b *ir.Builder, v ir.Value) *ir.Value {
		w := writer{b, words}
		switch v.Op {
		case ir.Address, ir.Load, ir.Store, ir.Atomic:
			if l := layouts[v.Param]; l != nil {
				return w.access(v, l)
			}
		case ir.Reduce:
			w.widenFields(v.Args, params[v.Param].Parts())
		}
		return w.keep(v)
	})
}
