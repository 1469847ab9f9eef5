package optimiser

import (
	"fmt"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func markDiagonal(i kernel.Index, a kernel.Mat[int]) { a.Set(i, i, 1) }

//braid:kernel
func markColumn(i kernel.Index, a kernel.Mat[int], back int) { a.Set(a.Rows()-1-i, a.Cols()-back, 1) }

//braid:kernel
func markEven(i kernel.Index, x []int) { x[2*i] = 1 }

//braid:kernel
func markLate(i kernel.Index, x []int) {
	if i >= 3 {
		x[i] = 1
	}
}

//braid:kernel
func markEither(i kernel.Index, x []int) {
	if i%3 == 0 {
		x[i] = 1
		return
	}
	x[i] = 2
}

//braid:kernel
func markChosen(i kernel.Index, x []int) { x[x[i]] = 1 }

func TestFootprints(t *testing.T) {
	a, x := braid.Temp[int](6, 8), braid.Temp[int](10)
	some := braid.Span(1, 5)
	for _, test := range []struct {
		name string
		op   braid.Op
		want []string // each is a write unless it says otherwise
	}{
		{"a diagonal", markDiagonalOp(some, a), []string{"[1:5, 1:5] maybe"}},
		{"backwards, in a column from the end", markColumnOp(braid.Span(0, 2), a, 3), []string{"[4:6, 5:6]"}},
		{"in a view", markColumnOp(braid.Span(0, 2), a.View(braid.Box(some, some)), 1), []string{"[3:5, 4:5]"}},
		{"every other element", markEvenOp(some, x), []string{"[2:9] maybe"}},
		{"under a condition", markLateOp(some, x), []string{"[3:5]"}},
		{"on every path", markEitherOp(some, x), []string{"[1:5]"}},
		{"rows as one slice", markLateOp(braid.Span(10, 20), a), []string{"[1:2, 2:8]", "[2:3, 0:4]"}},
		{"where the data says", markChosenOp(some, x), []string{"[1:5] read", "[0:10] maybe"}},
		{"no indices", markEvenOp(braid.Span(2, 2), x), nil},
		{"a loop that runs", braid.Repeat(2, braid.Fill(x.View(some), 1)), []string{"[1:5]"}},
		{"a loop that may not", braid.While(Zeros[bool](t, Cramped(t, 1)), braid.Fill(x, 1)), []string{"[0:10] maybe"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := lowered(t, test.op)
			var got []string
			for _, use := range plan.Footprint(p.Graph.Nodes[0].Task, p.Temps[0]) {
				text := fmt.Sprint(use.Box)
				if use.Access == ir.Reads {
					text += " read"
				}
				if !use.Certain {
					text += " maybe"
				}
				got = append(got, text)
			}
			Equal(t, got, test.want)
		})
	}
}
