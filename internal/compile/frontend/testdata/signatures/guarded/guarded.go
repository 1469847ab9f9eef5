// Package guarded exports types whose parts other packages cannot name.
package guarded

import "github.com/braid-gpu/braid/internal/compile/frontend/testdata/signatures/guarded/internal/shape"

type (
	cell   struct{ V int }
	number interface{ ~int | ~float64 }

	Cells            []cell
	Mesh             struct{ Points []shape.Point }
	Pairs            [][2]struct{ first int }
	Sparse[T number] struct{ Values []T }
	Boxed            struct{ c cell }
)
