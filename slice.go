package braid

// This file has the calls that move a whole array to or from a Go slice, and wait for that.

import (
	"cmp"
	"context"

	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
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

// Get returns the elements of a, in row-major order, as the work submitted to s so far
// leaves them. It is a [Download] to a new slice and then a [Stream.Sync], so it returns and
// clears the stream's error, cancels the work if ctx ends, and is refused during a capture.
func Get[T any](ctx context.Context, s *Stream, a *Array[T]) ([]T, error) {
	site := errs.Caller()
	if err := s.checkWait(ctx, "Get"); err != nil {
		return nil, site.Wrap(err)
	}
	var (
		elements []T
		bytes    int
	)
	if v := a.inside().Shape(); v != nil {
		bytes = v.Len() * v.Elem
	}
	if err := cpu.WithRoom(bytes, func() { elements = make([]T, a.Len()) }); err != nil {
		return nil, site.Wrap(err)
	}

	// Another goroutine's Sync may clear the error that skips the download. The event still has it.
	downloaded := (*Device)(s.inside().Device()).NewEvent()
	s.Do(Download(elements, a), Record(downloaded))
	if err := s.Sync(ctx); err != nil {
		return nil, err
	}
	if err := downloaded.Sync(ctx); err != nil {
		return nil, err
	}
	return elements, nil
}
