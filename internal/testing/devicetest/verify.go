package devicetest

import (
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan/optimise"
)

// Every test that uses a device also checks the output of each of the compiler's passes.
func init() {
	passes.VerifyAfterEachPass()
	optimise.VerifyAfterEachPass(true)
}
