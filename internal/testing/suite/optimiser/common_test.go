package optimiser

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func scale(i kernel.Index, dst, src []int, by int) { dst[i] = src[i] * by }

//braid:kernel
func add(i kernel.Index, dst, src []int) { dst[i] += src[i] }

//braid:kernel
func mirror(i kernel.Index, dst, src []int) { dst[i] = src[len(src)-1-i] }

//braid:kernel
func sum(i kernel.Index, x []int, total *kernel.Sum[int]) { total.Add(x[i]) }

//braid:kernel
func count(n *int) { *n++ }

//braid:kernel
func tick(n *int, limit int, again *bool) {
	*n++
	*again = *n < limit
}

// always runs test on every device, with the optimiser on and off. No loop is
// blocked in time, which would take the place of the rewrites that are tested here.
func always(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	OnAndOff(t, func(t *testing.T) { EachUnblocked(t, test) })
}

// evenIfBlocked is always, and then runs test where loops may be blocked in time.
func evenIfBlocked(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	always(t, test)
	t.Run("blocked", func(t *testing.T) {
		t.Setenv("BRAID_OPT", "1")
		EachThatBlocks(t, test)
	})
}

// sizes returns lengths that take one block of threads, several, and more than fill a GPU.
func sizes(dev *braid.Device) []int {
	if IsGPU(dev) && !testing.Short() {
		return []int{5, 1000, 70_001, 1<<21 + 3}
	}
	return []int{5, 1000}
}

func counting(t *testing.T, dev *braid.Device, n int) *braid.Array[int] {
	return Array(t, dev, Sequence(n, func(i int) int { return i }))
}

func compile(t *testing.T, dev *braid.Device, ops ...braid.Op) *braid.Exec {
	t.Helper()
	return Instantiate(t, GraphOf(dev, ops...))
}

// says checks for phrases in what the optimiser says, and for the absence of those
// that start with "no ". It passes over those that need IR on a device that runs Go, and
// those that need a persistent loop of several blocks on a GPU that cannot have one.
// It asks nothing of a loop that is blocked in time.
func says(t *testing.T, dev *braid.Device, e *braid.Exec, phrases ...string) {
	t.Helper()
	text, err := e.Explain()
	OK(t, err)
	if !Optimising() {
		phrases = []string{"the optimiser is off"}
	}
	if MayBlock(t, dev) && strings.HasPrefix(text, "blocked:") {
		return
	}
	for _, phrase := range phrases {
		phrase, absent := strings.CutPrefix(phrase, "no ")
		needsIR := phrase == "dropped:" || phrase == "folded:" || phrase == "persistent:"
		needsBarriers := !absent && (phrase == "persistent:" || phrase == "rotated:")
		if needsBarriers && !Features(t, dev).GridBarriers && strings.Contains(text, "cannot make blocks wait") {
			continue
		}
		if strings.Contains(text, phrase) == absent && (RunsIR(dev) || !needsIR) {
			t.Errorf("%q is present=%v in:\n%s", phrase, absent, text)
		}
	}
}
