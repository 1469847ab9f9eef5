// Package startup tests that kernels cost a program nothing until it uses them: no work as it starts, and no room in its binary.
//
// That must hold for the kernels of this package, which are of every kind, and for those of each package that this file imports.
package startup

import (
	// Each package of Braid's library that has kernels gets a line.
	_ "github.com/braid-gpu/braid/algo"
	_ "github.com/braid-gpu/braid/fft"
	_ "github.com/braid-gpu/braid/internal/library"
	_ "github.com/braid-gpu/braid/linalg"
	_ "github.com/braid-gpu/braid/scan"
)
