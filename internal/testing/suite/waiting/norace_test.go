//go:build !race

package waiting

import (
	"context"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// Changing the slice is the only way to see that it is not written back, and is a data race.
func TestASliceThatIsOnlyReadIsNeverWritten(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		data, f := []int{1, 2, 3}, flow.New(dev)
		x := flow.Bind(f, data)
		change := braid.Host(func(context.Context) error { data[0] = 50; return nil })
		f.Do(sumOp(x.Range(), x, flow.Make[int](f)), change)
		OK(t, f.Finish(Context(t)))
		Equal(t, data, []int{50, 2, 3})
	})
}
