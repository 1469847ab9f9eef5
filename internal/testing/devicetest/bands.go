package devicetest

// This file lets tests band grids of any size.

import (
	"math"
	"os"
	"testing"

	"github.com/braid-gpu/braid"
)

// Banding returns a CPU that bands all that it legally can, as if it had so many cores, in bands of about so many bytes.
// It skips the test if the CPU would band nothing, or if BRAID_DEVICE names another device.
func Banding(t *testing.T, cores, bandBytes int) *braid.Device {
	t.Helper()
	if only := os.Getenv("BRAID_DEVICE"); only != "" && only != "cpu" {
		t.Skip("needs the CPU")
	}
	dev := open(t, "cpu")
	cpu := TargetOf(t, dev)
	if !cpu.RunsBands || !Optimising() {
		t.Skip("needs the optimiser, and no race detector")
	}
	cpu.Cores = cores
	limits := &cpu.Bands
	limits.MinBytesPerCore = 0
	limits.MinSavedPercent = 0
	limits.MinCoveredPercent = 0
	limits.CacheBytes = math.MaxInt
	limits.BandBytes = bandBytes
	limits.MinGapsPerPiece = 1
	limits.GapsPerSparePiece = 1
	return dev
}
