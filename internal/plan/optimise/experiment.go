package optimise

import (
	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/plan/blocking"
)

// Experiment is for tuning.
var Experiment func(*blocking.Loop, stencil.Tiling, error) (stencil.Tiling, error)

func experiment(l *blocking.Loop, t stencil.Tiling, err error) (stencil.Tiling, error) {
	if Experiment == nil {
		return t, err
	}
	return Experiment(l, t, err)
}
