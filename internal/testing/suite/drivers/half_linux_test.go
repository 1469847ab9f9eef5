package drivers

import (
	"testing"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel/half"
)

// The stand-in refuses a module whose target is newer than its GPU.
func TestBFloat16LoadsWithAndWithoutItsInstruction(t *testing.T) {
	for name, major := range map[string]int{"sm_70": 7, "sm_80": 8} {
		t.Run(name, func(t *testing.T) {
			_, dev := install(t, with(driver.CapabilityMajor, major))
			OK(t, Run(t, dev, roundToBFloat16Op(1, Zeros[half.BFloat16](t, dev))))
		})
	}
}
