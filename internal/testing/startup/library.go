// Package startup tests that kernels cost a program nothing until it uses them: no work as it starts, and no room in its binary.
//
// That must hold for the kernels of this package, which are of every kind, and for those of each package that this file imports.
package startup

import (
	_ "github.com/braid-gpu/braid/scan" // one line for each package of Braid's library
)
