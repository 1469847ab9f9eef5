//go:build !linux || nocuda

package driver

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/errs"
)

func openLibrary() (Library, error) {
	return Library{}, fmt.Errorf("%w: CUDA needs Linux and a build without the nocuda tag", errs.ErrNoGPU)
}
