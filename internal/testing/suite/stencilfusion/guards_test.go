package stencilfusion

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// curl adds to a field the difference of two others, each along its own direction.
//
//braid:kernel
func curl(i, j, k kernel.Index, e, g, h kernel.Vol[int], gi, gj, gk, hi, hj, hk int) {
	e.Set(i, j, k, e.At(i, j, k)+(g.At(i, j, k)-g.At(i+gi, j+gj, k+gk))-(h.At(i, j, k)-h.At(i+hi, j+hj, k+hk)))
}

//braid:kernel
func exciteAt(i, j, k kernel.Index, e kernel.Vol[int], step *int) {
	e.Set(i, j, k, e.At(i, j, k)+*step)
}

//braid:kernel
func exciteOnce(e kernel.Vol[int], i, j, k int, step *int) {
	e.Set(i, j, k, e.At(i, j, k)+*step)
	*step++
}

//braid:kernel
func exciteCell(cell *int, step *int) { *cell += *step }

//braid:kernel
func exciteNumbered(source kernel.Index, e kernel.Vol[int]) {
	e.Set(2, source, 3, e.At(2, source, 3)+source)
}

//braid:kernel
func count(n *int) { *n++ }

// yee returns a step of a Yee grid in which each field has its own range, with a source between E and H.
func yee(s *scene, n int, source func(ez, step *braid.Array[int]) braid.Op) []braid.Op {
	ex, ey, ez := s.grid("ex", n, n, n), s.grid("ey", n, n, n), s.grid("ez", n, n, n)
	hx, hy, hz := s.grid("hx", n, n, n), s.grid("hy", n, n, n), s.grid("hz", n, n, n)
	return []braid.Op{
		curlOp(box(0, n, 1, n, 1, n), ex, hz, hy, 0, -1, 0, 0, 0, -1),
		curlOp(box(1, n, 0, n, 1, n), ey, hx, hz, 0, 0, -1, -1, 0, 0),
		curlOp(box(1, n, 1, n, 0, n), ez, hy, hx, -1, 0, 0, 0, -1, 0),
		source(ez, s.counter("step")),
		curlOp(box(0, n, 0, n-1, 0, n-1), hx, ez, ey, 0, 1, 0, 0, 0, 1),
		curlOp(box(0, n-1, 0, n, 0, n-1), hy, ex, ez, 0, 0, 1, 1, 0, 0),
		curlOp(box(0, n-1, 0, n-1, 0, n), hz, ey, ex, 1, 0, 0, 0, 1, 0),
	}
}

func TestAYeeGridIsTwoKernels(t *testing.T) {
	var programs []program
	for name, source := range map[string]func(ez, step *braid.Array[int]) braid.Op{
		"exciteAt": func(ez, step *braid.Array[int]) braid.Op {
			return braid.Seq(exciteAtOp(box(3, 4, 2, 3, 4, 5), ez, step), countOp(step))
		},
		"exciteOnce": func(ez, step *braid.Array[int]) braid.Op { return exciteOnceOp(ez, 3, 2, 4, step) },
		"exciteCell": func(ez, step *braid.Array[int]) braid.Op {
			return braid.Seq(exciteCellOp(ez.View(box(3, 4, 2, 3, 4, 5)), step), countOp(step))
		},
		"exciteNumbered": func(ez, _ *braid.Array[int]) braid.Op { return exciteNumberedOp(braid.Span(4, 5), ez) },
	} {
		programs = append(programs, program{name, 8, func(s *scene) []braid.Op { return yee(s, 6, source) }, []string{
			"fused: curl×3+" + name + " …with guards",
			"fused: curl×3 …with guards",
			"cannot be fused…at other indices",
			"gpu persistent:…barriers in a pass: 2",
		}})
	}
	checkAll(t, programs)
}

//braid:kernel
func addShifted(i, j kernel.Index, dst, src kernel.Mat[int], di, dj int) {
	dst.Set(i, j, dst.At(i, j)+src.At(i+di, j+dj))
}

//braid:kernel
func setShifted(i, j kernel.Index, dst, src kernel.Mat[int], di, dj int) {
	dst.Set(i+di, j+dj, 3*src.At(i, j))
}

type offset struct{ rows, cols int }

//braid:kernel
func addOffset(i, j kernel.Index, dst, src kernel.Mat[int], by offset) {
	dst.Set(i, j, dst.At(i, j)+src.At(i+by.rows, j+by.cols))
}

//braid:kernel
func halveEven(i, j kernel.Index, dst, src kernel.Mat[int]) {
	if src.At(i, j)%2 == 0 {
		dst.Set(i, j, src.At(i, j)/2)
	}
}

//braid:kernel
func total(i, j kernel.Index, src kernel.Mat[int], sum *kernel.Sum[int]) {
	sum.Add(src.At(i, j) * (i + j))
}

//braid:kernel
func addFlat(i, j kernel.Index, dst, src []int, n int) { dst[i*n+j] += src[i*n+j] }

//braid:kernel
func addPlanes(y, x kernel.Index, f, g kernel.Vol[int]) {
	for q := range f.Planes() {
		f.Set(q, y, x, f.At(q, y, x)+g.At(f.Planes()-1-q, y, x))
	}
}

//braid:kernel
func bump(a kernel.Mat[int], i, j int) { a.Set(i, j, a.At(i, j)+1) }

//braid:kernel
func exchange(a kernel.Mat[int]) { a.Set(1, 1, a.At(2, 2)) }

//braid:kernel
func record(history []int, a kernel.Mat[int], step *int) { history[*step] = a.At(2, 2) }

//braid:kernel
func addRow(i, j kernel.Index, dst, src kernel.Mat[int]) {
	for _, v := range src.Row(i) {
		dst.Set(i, j, dst.At(i, j)+v)
	}
}

func TestWhatFootprintsLetFuse(t *testing.T) {
	const n = 20
	all, inner, corner := box(0, n, 0, n), box(1, n-1, 1, n-1), box(0, 9, 0, 9)
	three := func(ops func(a, b, c *braid.Array[int]) []braid.Op) func(*scene) []braid.Op {
		return func(s *scene) []braid.Op { return ops(s.grid("a", n, n), s.grid("b", n, n), s.grid("c", n, n)) }
	}
	checkAll(t, []program{
		{"flat indices", 0, three(func(a, b, c *braid.Array[int]) []braid.Op {
			return []braid.Op{addFlatOp(all, b.Reshape(-1), a.Reshape(-1), n), addFlatOp(inner, c.Reshape(-1), b.Reshape(-1), n)}
		}), []string{"fused: addFlat×2…with guards"}},
		{"flat indices whose rows differ", 0, three(func(a, b, c *braid.Array[int]) []braid.Op {
			return []braid.Op{addFlatOp(inner, b.Reshape(-1), a.Reshape(-1), n), addFlatOp(inner, c.Reshape(-1), b.Reshape(-1), n-1)}
		}), []string{"no fused:"}},
		{"a grid and its flat view", 0, three(func(a, b, c *braid.Array[int]) []braid.Op {
			return []braid.Op{addShiftedOp(corner, b, a, 0, 0), addFlatOp(corner, c.Reshape(-1), b.Reshape(-1), n)}
		}), []string{"fused: addShifted+addFlat", "no with guards"}},
		{"planes", 0, func(s *scene) []braid.Op {
			f, g := s.grid("f", 3, n, n), s.grid("g", 3, n, n)
			return []braid.Op{addPlanesOp(all, f, g), addPlanesOp(all, g, f)}
		}, []string{"fused: addPlanes×2"}},
		{"equal offsets", 0, three(func(a, b, c *braid.Array[int]) []braid.Op {
			return []braid.Op{setShiftedOp(inner, b, a, 1, -1), addShiftedOp(inner, c, b, 1, -1)}
		}), []string{"fused: setShifted+addShifted"}},
		{"unequal offsets", 0, three(func(a, b, c *braid.Array[int]) []braid.Op {
			return []braid.Op{setShiftedOp(inner, b, a, 1, -1), addShiftedOp(inner, c, b, 1, 0)}
		}), []string{"no fused:", "setShifted writes b…addShifted reads b…one and the same offset"}},
		{"offsets that differ only in a struct", 0, three(func(a, b, c *braid.Array[int]) []braid.Op {
			first, second := inner, box(1, n-1, 2, n-1)
			return []braid.Op{
				setShiftedOp(first, b, a, 1, 0), addOffsetOp(second, c, b, offset{1, 0}), braid.Copy(a, c),
				setShiftedOp(first, b, a, 1, 0), addOffsetOp(second, c, b, offset{0, 1}),
			}
		}), []string{"fused: setShifted+addOffset", "addOffset…cannot be fused with setShifted"}},
		{"a source before the sweep", 0, three(func(a, b, _ *braid.Array[int]) []braid.Op {
			return []braid.Op{bumpOp(a, 4, 5), addShiftedOp(inner, b, a, 1, 0)}
		}), []string{"fused: bump+addShifted…with guards"}},
		{"a kernel that runs once and uses two cells", 0, three(func(a, b, _ *braid.Array[int]) []braid.Op {
			return []braid.Op{addShiftedOp(all, a, b, 0, 0), exchangeOp(a)}
		}), []string{"no fused:", "exchange…cannot be fused…must belong to one index"}},
		{"a small part with a loop", 0, three(func(a, b, c *braid.Array[int]) []braid.Op {
			return []braid.Op{addShiftedOp(all, a, b, 0, 0), addRowOp(box(0, n, 0, 1), a, c)}
		}), []string{"no fused:", "addRow has a loop"}},
		{"ranges far apart", 0, func(s *scene) []braid.Op {
			a, b := s.grid("a", 50, 50), s.grid("b", 50, 50)
			return []braid.Op{addShiftedOp(box(0, 50, 0, 2), a, b, 0, 0), addShiftedOp(box(0, 2, 0, 50), a, b, 0, 0)}
		}, []string{"no fused:", "too little in common"}},
		{"a temporary under a guard", 0, three(func(a, b, c *braid.Array[int]) []braid.Op {
			between := braid.Temp[int](n, n).Named("between")
			return []braid.Op{addShiftedOp(all, a, b, 0, 0), tripleOp(inner, between, a), addOp(box(2, 9, 1, 9), c, between)}
		}), []string{"fused: addShifted+triple+add…with guards", "gpu dropped: between"}},
		{"three independent groups and one that follows them", 0, func(s *scene) []braid.Op {
			p, q, r, out := braid.Temp[int](n, n), braid.Temp[int](n, n), s.grid("r", n, n), s.grid("out", n, n)
			return []braid.Op{
				tripleOp(all, p, s.grid("x", n, n)), tripleOp(all, q, s.grid("y", n, n)), tripleOp(inner, r, s.grid("z", n, n)),
				multiplyAddOp(all, out, p, q, r),
			}
		}, []string{"fused: triple×3+multiplyAdd", "gpu dropped:", "no unchanged:"}},
		{"large kernels that share only what they read", 0, func(s *scene) []braid.Op {
			const large = 66
			shared, a, b, c := s.grid("shared", large, large), s.grid("a", large, large), s.grid("b", large, large), s.grid("c", large, large)
			return []braid.Op{addOp(a.Range(), a, shared), braid.Fill(b, 1), multiplyAddOp(a.Range(), c, b, shared, shared)}
		}, []string{"large fused: add+multiplyAdd"}},
	})
}

//braid:kernel
func triple(i, j kernel.Index, dst, src kernel.Mat[int]) { dst.Set(i, j, 3*src.At(i, j)) }

//braid:kernel
func add(i, j kernel.Index, dst, src kernel.Mat[int]) { dst.Set(i, j, dst.At(i, j)+src.At(i, j)) }

//braid:kernel
func multiplyAdd(i, j kernel.Index, dst, a, b, c kernel.Mat[int]) {
	dst.Set(i, j, a.At(i, j)*b.At(i, j)+c.At(i, j))
}

func TestRandomRangesFuseRight(t *testing.T) {
	const rows, cols = 18, 24
	var programs []program
	for seed := range *randomPrograms {
		programs = append(programs, program{name: fmt.Sprint(seed), ops: func(s *scene) (ops []braid.Op) {
			r := rand.New(rand.NewPCG(seed, 0))
			grids := []*braid.Array[int]{s.grid("a", rows, cols), s.grid("b", rows, cols), s.grid("c", rows, cols), braid.Temp[int](rows, cols)}
			ops = append(ops, tripleOp(box(1, rows, 0, cols), grids[3], grids[0]))
			for range 5 {
				r.Shuffle(len(grids), func(i, j int) { grids[i], grids[j] = grids[j], grids[i] })
				dst, src := grids[0], grids[1]
				indices := box(1+r.IntN(2), rows-1-r.IntN(2), 1+r.IntN(3), cols-1-r.IntN(3))
				if r.IntN(4) == 0 {
					row := 1 + r.IntN(rows-2)
					indices = box(row, row+1, 1, 2+r.IntN(cols-2))
				}
				ops = append(ops, []braid.Op{
					addOp(indices, dst, src), tripleOp(indices, dst, src), halveEvenOp(indices, dst, src),
					addShiftedOp(indices, dst, src, r.IntN(2), -r.IntN(2)), totalOp(indices, src, s.counter("sum")),
					bumpOp(dst, r.IntN(rows), r.IntN(cols)),
				}[r.IntN(6)])
			}
			return ops
		}})
	}
	checkAll(t, programs)
}

//braid:kernel
func invert(i, j kernel.Index, a kernel.Mat[int]) {
	a.Set(i, j, 1000/(a.At(i, j)-7))
}

func TestAFaultUnderAGuardNamesItsKernelAndIndex(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	Each(t, func(t *testing.T, dev *braid.Device) {
		const n = 24
		for _, cell := range [][]int{{1, 2}, {10, 11}, {n - 2, n - 1}} {
			start := make([]int, n*n)
			start[0], start[cell[0]*n+cell[1]] = 7, 7 // the first lies outside the guard
			a, b := Zeros[int](t, dev, n, n), Array(t, dev, start, n, n)
			e := Instantiate(t, GraphOf(dev, addOp(a.Range(), a, b), invertOp(box(1, n-1, 2, n), a)))
			text, _ := e.Explain()
			fault, _ := errors.AsType[*braid.Fault](Launch(t, dev, e, 1))
			if !hasLine(text, "with guards") || fault == nil || fault.Kernel != "invert" || !slices.Equal(fault.Index, cell) {
				t.Errorf("at %v the fault is %v, after:\n%s", cell, fault, text)
			}
		}
	})
}

func TestAKernelThatRunsOnceFaultsWithNoIndex(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	Each(t, func(t *testing.T, dev *braid.Device) {
		a, b, history, step := Zeros[int](t, dev, 8, 8), Zeros[int](t, dev, 8, 8), Zeros[int](t, dev, 3), Array(t, dev, []int{3})
		e := Instantiate(t, GraphOf(dev, addOp(a.Range(), a, b), recordOp(history, a, step)))
		if text, _ := e.Explain(); !hasLine(text, "fused: add+record…with guards") {
			t.Error(text)
		}
		fault, _ := errors.AsType[*braid.Fault](Launch(t, dev, e, 1))
		if fault == nil || fault.Kernel != "record" || len(fault.Index) != 0 {
			t.Errorf("the fault is %v", fault)
		}
	})
}

func TestGuardsKeepProofsAndBatchesAtEverySize(t *testing.T) {
	cache := new(optimise.Cache)
	codes := map[plan.CodeID]bool{}
	for _, n := range []int{9, 100, 3001} {
		a, b, c := braid.Temp[int](n, n), braid.Temp[int](n, n+1), braid.Temp[int](n, n)
		l := launchesOf(t, cache,
			braid.Fill(b, 1),
			addShiftedOp(box(0, n, 0, n), a, b, 0, 1),
			addShiftedOp(box(0, n, 0, n-1), a, b.View(a.Range()), 0, 1),
			addOp(box(1, n, 0, n), c, a),
			bumpOp(c, n/2, n/3),
		)[0]
		codes[l.Code.ID] = true
		k := passes.Specialise(l.Code.IR, analysis.Prove(l.Code.IR, l.Facts(nil)), l.Disjoint())
		if len(l.Parts) != 4 || k.CanFault() {
			t.Errorf("at size %d there are %d parts in\n%v", n, len(l.Parts), k)
		}
	}
	if len(codes) != 1 {
		t.Errorf("three sizes have %d kernels", len(codes))
	}

	a, b := braid.Temp[int](99, 99), braid.Temp[int](99, 99)
	l := launchesOf(t, cache, braid.Fill(b, 1), addOp(a.Range(), a, b), addShiftedOp(a.Range().Inner(1), a, b, 1, 0))[0]
	if l.Parts == nil || l.Parts[0].At == nil || !passes.CanJam(l.Code.General()) {
		t.Errorf("there are no guards, or no batches, in\n%v", l.Code.General())
	}
}

func TestASourceJoinsALargeSweepOnlyIfThatHasGuardsAnyway(t *testing.T) {
	for _, c := range []struct{ side, firstRow, launches int }{{40, 1, 1}, {200, 1, 2}, {200, 0, 1}} {
		n := c.side
		ex, ey, h := braid.Temp[int](n, n, n), braid.Temp[int](n, n, n), braid.Temp[int](n, n, n)
		launches := launchesOf(t, nil,
			braid.Fill(h, 1),
			curlOp(box(1, n, 1, n, 1, n), ex, h, h, 0, -1, 0, 0, 0, -1),
			curlOp(box(c.firstRow, n, 1, n, 1, n), ey, ex, h, 0, 0, 0, 0, 0, -1),
			exciteOnceOp(ey, 3, 2, 4, braid.Temp[int]()),
		)
		if len(launches) != c.launches {
			t.Errorf("%+v has %d launches", c, len(launches))
		}
	}
}
