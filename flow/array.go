package flow

import (
	"maps"
	"slices"
	"weak"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// An array is one that the flow owns.
type array struct {
	*core.Array
	number int
	view   *plan.View
	slice  []byte // empty unless it is bound

	binding
	coherence
}

// IsCoherence implements [memory.Coherence].
func (*array) IsCoherence() {}

// Make returns a zeroed array, allocated when first used. It has one element if
// there are no extents. Closing it releases its memory before the flow ends, and so
// does garbage collection.
func Make[T any](f *Flow, extents ...int) *braid.Array[T] {
	return adopt[T](f, errs.Caller(), extents, nil, false)
}

// Bind returns an array that starts with the elements of data, in row-major
// order. Without extents it has one dimension.
//
// The views that ops read are uploaded when first needed, and those that ops
// could have changed are written back by [Flow.Finish]. Until then the slice
// belongs to the flow, and Go's race detector reports a change to what the flow has read.
// The flow fails if another flow or a download writes elements that it uses, if it
// reaches changed elements through a second binding or an upload, or if an array
// with changes is closed.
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
	a.view.Buffer.Recorded = f.tape != nil
	a.number = f.made
	f.made++
	if f.engine != nil {
		f.engine.Adopt(a.view.Buffer, a)
		f.prune()
	} else {
		f.arrays[a.view.Buffer] = a
	}
	f.owned = append(f.owned, weak.Make(a))
	if a.bound() {
		a.missing = plan.BoxSet{a.view.Box()}
		f.register(a)
	}
}

// arrayOf returns the flow's array that has a buffer, or nil.
func (f *Flow) arrayOf(b *plan.Buffer) *array {
	if f.engine == nil {
		return f.arrays[b]
	}
	a, _ := f.engine.CoherenceOf(b).(*array)
	return a
}

// prune forgets the arrays that were collected, often enough to keep their number in proportion.
func (f *Flow) prune() {
	if len(f.owned) < f.pruneAt {
		return
	}
	f.owned = slices.DeleteFunc(f.owned, func(a weak.Pointer[array]) bool { return a.Value() == nil })
	f.pruneAt = 2*len(f.owned) + 16
}

// reachable returns the arrays that have not been collected.
func (f *Flow) reachable() (arrays []*array) {
	for _, pointer := range f.owned {
		if a := pointer.Value(); a != nil {
			arrays = append(arrays, a)
		}
	}
	return arrays
}

// inOrder returns the arrays that the flow keeps alive, in the order made.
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
