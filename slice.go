package braid

// This file has the calls that move a whole array to or from a Go slice, and wait for that.

import (
	"cmp"
	"context"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// From returns a new array with a copy of data, in row-major order. Without extents it has
// one dimension. It returns once the copy is made, and does not wait for any stream.
func From[T any](dev *Device, data []T, extents ...int) (*Array[T], error) {
	site := errs.Caller()
	a, err := allocate(dev, "From", site, core.NewArrayFor[T](site, len(data), extents))
	if err != nil {
		return nil, err
	}
	s := dev.NewStream()
	s.Do(Upload(a, data))
	if err := cmp.Or(s.Sync(context.Background()), s.Close()); err != nil {
		_ = a.Close() // which cannot fail for a whole array
		return nil, err
	}
	return a, nil
}

var errGetSkipped = errs.Invalid("Get was skipped after an error that another goroutine's wait has cleared; give each goroutine a stream of its own")

// Get returns the elements of a, in row-major order, as the work submitted to s so far
// leaves them. It ends with a [Stream.Sync], so it returns and clears the stream's error,
// cancels the work if ctx ends, and is refused during a capture.
func Get[T any](ctx context.Context, s *Stream, a *Array[T]) ([]T, error) {
	site := errs.Caller()
	if err := s.checkWait(ctx, "Get"); err != nil {
		return nil, site.Wrap(err)
	}
	// Unlike a Download, a host function shows whether it has run.
	result := make(chan []T, 1)
	keep := func(_ context.Context, elements []byte) error {
		result <- core.Elements[T](elements)
		return nil
	}
	if v, err := a.inside().View(); err != nil {
		s.inside().Do(site, core.Failed(site, err))
	} else {
		s.inside().Do(site, core.NewOp(&plan.Host{Func: keep, View: v, Brief: true, Made: site}))
	}
	if err := s.inside().Sync(ctx); err != nil {
		return nil, site.Wrap(err)
	}
	if len(result) == 0 {
		return nil, site.Wrap(errGetSkipped)
	}
	return <-result, nil
}
