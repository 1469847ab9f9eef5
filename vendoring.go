//go:build braid_vendoring

package braid

// No build has this file. Go mod vendor follows imports whatever their tags, so this has it
// copy what generated files import, even before the first has been generated.
import (
	_ "github.com/braid-gpu/braid/abi"
	_ "github.com/braid-gpu/braid/abi/vector"
)
