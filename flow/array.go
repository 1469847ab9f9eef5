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
	number int            // in the order that the flow made its arrays
	view   *plan.View     // of all its elements
	slice  plan.HostArray // empty unless it is bound

	binding
	coherence
}

// IsCoherence lets the engine keep the array with its buffer, so that each keeps the other alive.
func (*array) IsCoherence() {}

// Make returns a zeroed array, allocated when first used. It has one element if
// there are no extents. Closing it releases its memory before the flow ends, and so
// does garbage collection.
func Make[T any](f *Flow, extents ...int) *braid.Array[T] {
	site := errs.Caller()
	return newArray(f, site, core.NewArray[T](site, extents), plan.HostArray{})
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
	site := errs.Caller()
	return newArray(f, site, core.NewArrayFor[T](site, len(data), extents), plan.HostArray{Bytes: core.Bytes(data)})
}

// BindRows is [Bind] for a rows × cols matrix whose rows start stride elements apart in data, as
// those of a gonum matrix or of a part of an image do. The slice may end with the last row's elements.
//
// The flow never reads or writes the elements between the rows, so others may use them meanwhile.
// The array itself has no gaps.
func BindRows[T any](f *Flow, data []T, rows, cols, stride int) *braid.Array[T] {
	site := errs.Caller()
	host, err := rowsOf(data, rows, cols, stride)
	if err != nil {
		return newArray(f, site, core.Broken[T](site.Wrap(err)), plan.HostArray{})
	}
	return newArray(f, site, core.NewArray[T](site, []int{rows, cols}), host)
}

// rowsOf returns the part of a slice that holds a matrix.
func rowsOf[T any](data []T, rows, cols, stride int) (plan.HostArray, error) {
	switch {
	case rows < 0 || cols < 0:
		return plan.HostArray{}, errs.Invalid("a matrix cannot have %d rows and %d columns", rows, cols)
	case stride < cols:
		return plan.HostArray{}, errs.Invalid("rows of %d elements cannot have a stride of %d", cols, stride)
	case rows == 0 || cols == 0:
		return plan.HostArray{}, nil
	case cols > len(data) || rows-1 > (len(data)-cols)/stride:
		return plan.HostArray{}, errs.Invalid("a slice of %d elements cannot hold %d rows of %d with a stride of %d", len(data), rows, cols, stride)
	}
	host := plan.HostArray{Bytes: core.Bytes(data[:(rows-1)*stride+cols])}
	if hasGaps := rows > 1 && stride > cols; hasGaps {
		host.RowBytes = len(core.Bytes(data[:cols]))
		host.GapBytes = len(core.Bytes(data[cols:stride]))
	}
	return host, nil
}

// newArray gives the flow a new array, which is bound to a slice unless that is empty. A mistake fails both the array and the flow.
func newArray[T any](f *Flow, site errs.Site, a *core.TypedArray[T], slice plan.HostArray) *braid.Array[T] {
	err := f.locked(func() error {
		v, err := a.Untyped().View()
		if err != nil {
			f.submit(site, core.Failed(site, err))
			return err
		}
		f.own(&array{Array: a.Untyped(), view: v, slice: slice})
		return nil
	})
	if err != nil {
		a = core.Broken[T](site.Wrap(err))
	}
	return (*braid.Array[T])(a)
}

// The methods of Flow below need f.mu.

// own adds a new array to the flow.
func (f *Flow) own(a *array) {
	a.number = f.made
	f.made++
	if f.isLive() {
		f.engine.Adopt(a.view.Buffer, a)
		f.forgetCollected()
	} else {
		a.view.Buffer.Recorded = true
		f.kept[a.view.Buffer] = a
	}
	f.owned = append(f.owned, weak.Make(a))
	if a.isBound() {
		a.missing = plan.BoxSet{a.view.Box()}
		f.register(a)
	}
}

// arrayOf returns the flow's array that has a buffer, or nil.
func (f *Flow) arrayOf(b *plan.Buffer) *array {
	if !f.isLive() {
		return f.kept[b]
	}
	a, _ := f.engine.CoherenceOf(b).(*array)
	return a
}

// forgetCollected forgets the arrays that were collected, often enough to keep their number in proportion.
func (f *Flow) forgetCollected() {
	if len(f.owned) < f.pruneAt {
		return
	}
	f.owned = slices.DeleteFunc(f.owned, func(a weak.Pointer[array]) bool { return a.Value() == nil })
	f.pruneAt = 2*len(f.owned) + 16
}

// reachableArrays returns the arrays that have not been collected.
func (f *Flow) reachableArrays() []*array {
	var arrays []*array
	for _, pointer := range f.owned {
		if a := pointer.Value(); a != nil {
			arrays = append(arrays, a)
		}
	}
	return arrays
}

// keptArrays returns the arrays that the flow keeps alive, in the order made.
func (f *Flow) keptArrays() []*array {
	return slices.SortedFunc(maps.Values(f.kept), func(a, b *array) int { return a.number - b.number })
}

// eachUse visits a task's accesses to the elements of the flow's arrays.
func (f *Flow) eachUse(t plan.Task, visit func(*array, plan.Use)) {
	plan.Walk(t, func(part plan.Task) {
		plan.OwnUses(part, func(u plan.Use) {
			a := f.arrayOf(u.View.Buffer)
			if a != nil && u.Access != 0 && u.View.Len() > 0 {
				visit(a, u)
			}
		})
	})
}

func (a *array) isBound() bool { return len(a.slice.Bytes) > 0 }
