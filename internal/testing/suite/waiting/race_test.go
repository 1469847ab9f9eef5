//go:build race

package waiting

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestChangingABoundSliceIsADataRace(t *testing.T) {
	const variable = "BRAID_TEST_CHANGE_SLICE"
	if os.Getenv(variable) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"=1")
		output, err := child.CombinedOutput()
		if err == nil || !strings.Contains(string(output), "readWhileBound") {
			t.Fatalf("got error %v and output:\n%s", err, output)
		}
		return
	}
	Real(t, func(t *testing.T, dev *braid.Device) {
		data, f := make([]int, 4), flow.New(dev)
		x := flow.Bind(f, data)
		f.Do(addOp(x.Range(), x, 1))
		OK(t, f.Fence().Sync(Context(t)))
		data[0] = 5 // which Finish undoes
		OK(t, f.Finish(Context(t)))
	})
}
