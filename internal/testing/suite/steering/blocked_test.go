package steering

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// Each loop takes the place of the one before, from which it differs only in fields.
func TestLoopsAreBlockedThroughFields(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		if !RunsIR(dev) {
			t.Skip("the device blocks no loop")
		}
		BlockingOf(t, dev).MaxTimePercent = 100_000
		const rows, cols, sweeps = 12, 20, 9
		const cells = rows * cols
		data := Sequence(cells, func(i int) int { return i * i % 101 })
		x, y := Zeros[int](t, dev, cells), Zeros[int](t, dev, cells)
		onGrid := func(p params) braid.Op {
			return braid.Seq(blendOp(braid.Box(braid.Span(0, p.ny), braid.Span(0, p.nx)), y, x, p), braid.Copy(x, y))
		}
		onRing := func(p params) braid.Op { return braid.Seq(shiftedOp(x.Range(), y, x, p), braid.Copy(x, y)) }

		g := braid.NewGraph(dev)
		node := g.Add(braid.Repeat(sweeps, onRing(params{})))
		e := Instantiate(t, g)
		for _, sweep := range []braid.Op{
			onGrid(params{nx: cols, ny: rows, step: 1}),
			onGrid(params{nx: cols, ny: rows, step: 2}),
			onGrid(params{nx: rows, ny: cols}),
			onRing(params{nx: cells, shift: 1, periodic: true}),
			onRing(params{nx: cells, shift: -2, periodic: true}),
		} {
			OK(t, Run(t, dev, braid.Upload(x, data)))
			for range sweeps {
				OK(t, Run(t, dev, sweep))
			}
			want := Get(t, dev, x)

			OK(t, Run(t, dev, braid.Upload(x, data)))
			OK(t, e.Set(node, braid.Repeat(sweeps, sweep)))
			OK(t, Launch(t, dev, e, 1))
			Holds(t, dev, x, want...)
			text, err := e.Explain()
			OK(t, err)
			if !strings.Contains(text, "blocked: the loop") {
				t.Errorf("the loop is not blocked:\n%s", text)
			}
		}
		OK(t, e.Set(node, braid.Repeat(sweeps, onRing(params{nx: cells, shift: -2}))))
		faults(t, Launch(t, dev, e, 1), "out of range")
	})
}
