package optimiser

import (
	"context"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// optimising runs test on every device, with the optimiser on, and no loop blocked in time.
func optimising(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Setenv("BRAID_OPT", "1")
	EachUnblocked(t, test)
}

// reasons returns the lines of an explanation that say what was left unchanged.
func reasons(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "unchanged: ") {
			lines = append(lines, line)
		}
	}
	return lines
}

// givesOneReason checks that exactly one line says what was left unchanged, and that it has each phrase.
func givesOneReason(t *testing.T, text string, phrases ...string) {
	t.Helper()
	lines := reasons(text)
	if len(lines) != 1 {
		t.Fatalf("%d reasons in:\n%s", len(lines), text)
	}
	for _, phrase := range phrases {
		if !strings.Contains(lines[0], phrase) {
			t.Errorf("the reason lacks %q in:\n%s", phrase, text)
		}
	}
}

// vectors returns a function that makes named arrays of one length.
func vectors(t *testing.T, dev *braid.Device, n int) func(name string) *braid.Array[int] {
	return func(name string) *braid.Array[int] { return Zeros[int](t, dev, n).Named(name) }
}

//braid:kernel
func multiply(i kernel.Index, dst, a, b []int) { dst[i] = a[i] * b[i] }

//braid:kernel
func product(i kernel.Index, dst []int, m kernel.Mat[int], x []int) {
	total := 0
	for j := range x {
		total += m.At(i, j) * x[j]
	}
	dst[i] = total
}

//braid:kernel
func show(i kernel.Index, x []int) { println(x[i]) }

func TestExplainGivesTheTrueReasonOnce(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		const n = 16
		vector := vectors(t, dev, n)
		a, b, c, x, y, z := vector("a"), vector("b"), vector("c"), vector("x"), vector("y"), vector("z")
		m, total, all := Zeros[int](t, dev, n, n), Zeros[int](t, dev).Named("total"), a.Range()
		look := braid.Read(a, func(context.Context, []int) error { return nil })
		front, back := braid.Span(0, n-1), braid.Span(1, n)
		for _, test := range []struct {
			name    string
			ops     []braid.Op
			phrases []string
		}{
			{"two products and their elementwise product",
				[]braid.Op{productOp(all, a, m, x), productOp(all, b, m, y), multiplyOp(all, c, a, b)},
				[]string{"product at explain_test.go", "can run side by side", "write them as one kernel"}},
			{"a third that has nothing to do with two",
				[]braid.Op{scaleOp(all, a, x, 2), addOp(all, b, a), mirrorOp(all, c, y)},
				[]string{"mirror", "scale+add", "no array in common"}},
			{"a clash with the second of two",
				[]braid.Op{scaleOp(all, a, x, 2), addOp(all, b, a), mirrorOp(all, c, b)},
				[]string{"mirror at", "cannot be fused with add at", "mirror reads b at other indices", "only at their own indices"}},
			{"two clash with the first",
				[]braid.Op{scaleOp(all, a, x, 2), mirrorOp(all, b, a), mirrorOp(all, c, a)},
				[]string{"cannot be fused with scale at", "scale writes a"}},
			{"a kernel that joins the second, having clashed with the first",
				[]braid.Op{scaleOp(all, a, x, 2), mirrorOp(all, b, a), mirrorOp(all, c, a), addOp(all, c, b)},
				[]string{"mirror at", "cannot be fused with scale at"}},
			{"a reduction",
				[]braid.Op{sumOp(all, a, total), sumOp(all, b, total)},
				[]string{"sum reduces into total", "only one may use total"}},
			{"shifted views",
				[]braid.Op{scaleOp(front, a.View(front), x, 2), addOp(front, z, a.View(back))},
				[]string{"writes the view a[0:15]", "reads the view a[1:16]", "pass both the same view"}},
			{"a range and a prefix",
				[]braid.Op{scaleOp(all, a, x, 2), addOp(braid.Prefix(front, total), b, a)},
				[]string{"is over [Prefix(0:15)]", "over [0:16]", "one range"}},
			{"a copy in between",
				[]braid.Op{scaleOp(all, a, x, 2), braid.Copy(b, a), addOp(all, c, b)},
				[]string{"Copy at", "must run between them"}},
			{"a host function that needs only the first",
				[]braid.Op{scaleOp(all, a, x, 2), look, addOp(all, b, a)},
				[]string{"host function at", "would have to wait for add at"}},
			{"a kernel that prints",
				[]braid.Op{scaleOp(all, a, x, 2), showOp(all, a), addOp(all, a, x)},
				[]string{"show at", "remove the println"}},
			{"a kernel of threads",
				[]braid.Op{scaleOp(all, a, x, 2), bumpAllOp(braid.Blocks(1).Threads(n), a), addOp(all, a, x)},
				[]string{"bumpAll at", "kernel.Thread"}},
		} {
			t.Run(test.name, func(t *testing.T) { givesOneReason(t, Explain(t, dev, test.ops...), test.phrases...) })
		}
	})
}

func TestExplainReportsOnePhaseOfARotatedLoop(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		vector := vectors(t, dev, 100)
		x, y, z := vector("x"), vector("y"), vector("z")
		text := Explain(t, dev, braid.Repeat(9, scaleOp(x.Range(), y, x, 2), mirrorOp(x.Range(), z, y), braid.Copy(x, y)))
		givesOneReason(t, text, "scale writes y, and mirror reads y at other indices")
		if !strings.Contains(text, "rotated:") {
			t.Error(text)
		}
	})
}

//braid:kernel
func fillColumns(i, j kernel.Index, g, u kernel.Vol[int]) {
	for k := range g.Cols() {
		g.Set(i, j, k, u.At(i, j, k)+1)
	}
}

//braid:kernel
func takeNeighbours(i kernel.Index, u []int) {
	if i%2 == 0 {
		u[i] = u[i-1] + u[i+1]
	}
}

func TestExplainSaysWhatAKernelReallyDoes(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		g, v := Zeros[int](t, dev, 4, 4, 2).Named("g"), Zeros[int](t, dev, 4, 4, 2)
		columns := braid.Box(braid.Span(0, 4), braid.Span(0, 4))
		text := Explain(t, dev, braid.Repeat(9, fillColumnsOp(columns, g, v), braid.Copy(v, g)))
		givesOneReason(t, text, "writes g, but Braid cannot prove that it writes all of g[0:4, 0:4, 0:2]", "an index for each dimension")

		vector := vectors(t, dev, 100)
		u, w := vector("u"), vector("w")
		inner := u.Range().Inner(1)
		text = Explain(t, dev, takeNeighboursOp(inner, u), addOp(inner, u, w))
		givesOneReason(t, text, "takeNeighbours writes u and reads it at other indices than its own, and add updates u;")

		text = Explain(t, dev, braid.Repeat(9, smoothOp(braid.Span(1, 30), w, u), braid.Copy(u, w)))
		givesOneReason(t, text, "is the next to write w, but leaves out w[0:1]; copy only what it writes")
	})
}

func TestExplainQuotesWhatCannotBePrinted(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		vector := vectors(t, dev, 4)
		x, y := vector("x"), vector("é\nfused: \x1b[2J\xff\"")
		text := Explain(t, dev, scaleOp(x.Range(), y, x, 2), mirrorOp(x.Range(), x, y))
		givesOneReason(t, text, `é\nfused: \x1b[2J\xff"`)
		if strings.Contains(text, "\nfused") || strings.Contains(text, "\x1b") {
			t.Errorf("%q", text)
		}
	})
}

func TestExplainKeepsTheLineOfEachOp(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		vector := vectors(t, dev, 100)
		x, y, z := vector("x"), vector("y"), vector("z")
		first, firstLine := mirrorOp(x.Range(), y, x), Here()
		second, secondLine := mirrorOp(x.Range(), z, y), Here()
		text := Explain(t, dev, braid.Repeat(9, first, second, braid.Copy(x, z)))
		givesOneReason(t, text, "mirror at "+secondLine+" cannot be fused with mirror at "+firstLine)
	})
}

type paddedCell struct {
	heat  float64
	isWet bool
}

type filledCell struct {
	heat  float64
	isWet bool
	spare [7]uint8
}

//braid:kernel
func coolPadded(i kernel.Index, next, cells []paddedCell) {
	next[i] = paddedCell{heat: cells[(i+1)%len(cells)].heat / 2, isWet: true}
}

//braid:kernel
func coolFilled(i kernel.Index, next, cells []filledCell) {
	next[i] = filledCell{heat: cells[(i+1)%len(cells)].heat / 2, isWet: true, spare: [7]uint8{}}
}

// explainCooling explains a loop that runs one of those kernels, and copies its result back.
func explainCooling[T any](t *testing.T, dev *braid.Device, cool func(r braid.Range, next, cells *braid.Array[T]) braid.Op) string {
	cells, next := Zeros[T](t, dev, 100), Zeros[T](t, dev, 100)
	return Explain(t, dev, braid.Repeat(9, cool(cells.Range(), next, cells), braid.Copy(cells, next)))
}

func TestExplainSaysThatPaddingPreventsRotation(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		if text := explainCooling(t, dev, coolPaddedOp); !strings.Contains(text, "fill any padding of the struct") {
			t.Error(text)
		}
		if text := explainCooling(t, dev, coolFilledOp); !strings.Contains(text, "trade buffers") {
			t.Error("the advice does not help:", text)
		}
	})
}
