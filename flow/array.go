package flow

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/core"
	"github.com/braid-gpu/braid/internal/engine"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// An array is one that the flow owns.
type array struct {
	*core.Array
	number int
	view   *plan.View
	slice  []byte // empty unless it is bound

	coherence
}

// Make returns a zeroed array, allocated when first used. It has one element if
// there are no extents. Closing it releases its memory before the flow ends.
func Make[T any](f *Flow, extents ...int) *braid.Array[T] {
	return adopt[T](f, errs.Caller(), extents, nil, false)
}

// Bind returns an array that starts with the elements of data, in row-major
// order. Without extents it has one dimension.
//
// The views that ops read are uploaded when first needed, and those that ops
// could have changed are written back by [Flow.Finish]. Until then, do not
// change the slice, nor close an array that has changes.
func Bind[T any](f *Flow, data []T, extents ...int) *braid.Array[T] {
	if len(extents) == 0 {
		extents = []int{len(data)}
	}
	return adopt(f, errs.Caller(), extents, data, true)
}

func adopt[T any](f *Flow, site errs.Site, extents []int, data []T, bound bool) *braid.Array[T] {
	a := core.NewArray[T](site, extents)
	err := f.locked(func() error {
		v, err := a.Untyped().View()
		if err == nil && bound && v.Len() != len(data) {
			err = errs.Invalid("a slice of %d elements cannot have shape %s", len(data), v.Shape())
		}
		if err != nil {
			f.submit(site, core.Failed(site, err))
			return err
		}
		f.own(&array{Array: a.Untyped(), view: v, slice: core.Bytes(data)})
		return nil
	})
	if err != nil {
		a = core.Broken[T](site.Wrap(err))
	}
	return (*braid.Array[T])(a)
}

func (f *Flow) own(a *array) {
	if f.engine != nil {
		f.engine.Adopt(a.view.Buffer)
		f.prune()
	}
	if a.bound() {
		a.missing = region{a.view.Box()}
	}
	a.number, f.arrays[a.view.Buffer] = f.made, a
	f.made++
}

// prune forgets closed arrays, often enough to keep their number in proportion.
func (f *Flow) prune() {
	if len(f.arrays) < f.pruneAt {
		return
	}
	maps.DeleteFunc(f.arrays, func(b *plan.Buffer, a *array) bool { return engine.Released(b) && len(a.changed) == 0 })
	f.pruneAt = 2*len(f.arrays) + 16
}

// inOrder returns the flow's arrays in the order made.
func (f *Flow) inOrder() []*array {
	return slices.SortedFunc(maps.Values(f.arrays), func(a, b *array) int { return a.number - b.number })
}

func (a *array) bound() bool { return len(a.slice) > 0 }

// part returns the view of some of the array's indices.
func (a *array) part(box plan.Box) *plan.View {
	v, _ := a.view.Sub(box) // the flow's boxes all come from views of the array
	return v
}

// window returns the bytes of the slice that a contiguous view stands for.
func (a *array) window(v *plan.View) []byte { return a.slice[v.Offset:][:v.Len()*v.Elem] }
