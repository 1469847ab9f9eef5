package stencilfusion

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func diffuse(i, j kernel.Index, next, a kernel.Mat[int]) {
	next.Set(i, j, a.At(i-1, j)+3*a.At(i+1, j)+5*a.At(i, j-1)+7*a.At(i, j+1)+a.At(i-1, j-1))
}

//braid:kernel
func leap(i, j kernel.Index, next, now, before kernel.Mat[int]) {
	next.Set(i, j, now.At(i-1, j)+3*now.At(i+1, j)+5*now.At(i, j-1)+7*now.At(i, j+1)-before.At(i, j))
}

//braid:kernel
func wrapRows(j kernel.Index, a kernel.Mat[int]) {
	a.Set(0, j, a.At(a.Rows()-2, j))
	a.Set(a.Rows()-1, j, a.At(1, j))
}

//braid:kernel
func mirrorColumns(i kernel.Index, a kernel.Mat[int]) {
	a.Set(i, 0, a.At(i, 1))
	a.Set(i, a.Cols()-1, a.At(i, a.Cols()-2))
}

//braid:kernel
func mirrorAll(i, j kernel.Index, a kernel.Mat[int]) {
	if i == 0 || j == 0 || i == a.Rows()-1 || j == a.Cols()-1 {
		a.Set(i, j, a.At(min(max(i, 1), a.Rows()-2), min(max(j, 1), a.Cols()-2)))
	}
}

//braid:kernel
func commit(i, j kernel.Index, a, next kernel.Mat[int]) { a.Set(i, j, next.At(i, j)) }

//braid:kernel
func bumpIfOdd(a kernel.Mat[int], i, j int) {
	if a.At(3, 3)%2 != 0 {
		a.Set(i, j, 11)
	}
}

const side = 12

var (
	whole    = box(0, side, 0, side)
	interior = whole.Inner(1)
	edge     = braid.Span(1, side-1)
	fullEdge = braid.Span(0, side)
)

func copyOver(r braid.Range, dst, src *braid.Array[int]) braid.Op {
	return braid.Copy(dst.View(r), src.View(r))
}

func row(a *braid.Array[int], i int) *braid.Array[int] { return a.View(box(i, i+1, 0, side)) }

func column(a *braid.Array[int], j int) *braid.Array[int] { return a.View(box(0, side, j, j+1)) }

func ghosts(a *braid.Array[int]) braid.Op {
	return braid.Seq(wrapRowsOp(edge, a), mirrorColumnsOp(fullEdge, a))
}

// borderLoops has bodies as users write them, over a grid and the next one.
var borderLoops = map[string]func(a, next *braid.Array[int]) []braid.Op{
	"ghosts first": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{ghosts(a), diffuseOp(interior, next, a), copyOver(interior, a, next)}
	},
	"ghosts last": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{diffuseOp(interior, next, a), commitOp(interior, a, next), ghosts(a)}
	},
	"ghosts by a guarded kernel": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{mirrorAllOp(whole, a), diffuseOp(interior, next, a), commitOp(interior, a, next)}
	},
	"ghosts by Copy and Fill": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{
			braid.Copy(row(a, 0), row(a, side-2)), braid.Copy(row(a, side-1), row(a, 1)), braid.Fill(column(a, 0), 4),
			diffuseOp(interior, next, a), copyOver(interior, a, next),
		}
	},
	"ghosts of next, and a whole copy": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{diffuseOp(interior, next, a), ghosts(next), braid.Copy(a, next)}
	},
	"ghosts of next by a guarded kernel": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{diffuseOp(interior, next, a), mirrorAllOp(whole, next), commitOp(whole, a, next)}
	},
	"ghosts of next without corners": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{diffuseOp(interior, next, a), wrapRowsOp(edge, next), mirrorColumnsOp(edge, next), braid.Copy(a, next)}
	},
	"a fixed border that is copied forward": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{
			braid.Copy(row(next, 0), row(a, 0)), braid.Copy(row(next, side-1), row(a, side-1)),
			braid.Fill(column(next, 0), 1), braid.Fill(column(next, side-1), 2),
			diffuseOp(interior, next, a), braid.Copy(a, next),
		}
	},
	"a fixed border in both grids": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{diffuseOp(interior, next, a), braid.Copy(a, next)}
	},
	"ghosts after a whole copy": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{diffuseOp(interior, next, a), braid.Copy(a, next), ghosts(a)}
	},
	"a source first": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{bumpOp(a, 4, 5), diffuseOp(interior, next, a), copyOver(interior, a, next)}
	},
	"a source in next": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{diffuseOp(interior, next, a), bumpOp(next, 4, 5), copyOver(interior, a, next)}
	},
	"a source last": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{diffuseOp(interior, next, a), copyOver(interior, a, next), bumpOp(a, 4, 5)}
	},
	"a source last, on some condition": func(a, next *braid.Array[int]) []braid.Op {
		return []braid.Op{diffuseOp(interior, next, a), copyOver(interior, a, next), bumpIfOddOp(a, 4, 5)}
	},
}

func TestLoopsRotateAroundTheirBorders(t *testing.T) {
	var programs []program
	for name, body := range borderLoops {
		says := []string{"rotated:…trade buffers", "rotated:…border", "no is still copied"}
		if name == "a fixed border in both grids" || name == "ghosts after a whole copy" { // four edges are still copied
			says = []string{"large rotated:…trade buffers", "large rotated:…still copies the border"}
		}
		ofArrays := func(s *scene) []braid.Op { return body(s.grid("a", side, side), s.grid("next", side, side)) }
		ofTemp := func(s *scene) []braid.Op { return body(s.grid("a", side, side), braid.Temp[int](side, side)) }
		programs = append(programs, program{name + "/8", 8, ofArrays, says}, program{name + "/9", 9, ofArrays, says}, program{name + "/Temp", 9, ofTemp, says})
	}
	programs = append(programs, program{"no border task", 8, func(s *scene) []braid.Op {
		a, next := s.grid("a", side, side), s.grid("next", side, side)
		return []braid.Op{diffuseOp(interior, next, a), copyOver(interior, a, next)}
	}, []string{"rotated:", "no rotated:…border"}})
	checkAll(t, programs)
}

func TestFourEdgesAreNotCopiedInPlaceOfASmallGrid(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	dev := Limited(t, func(gpu *target.Target) {
		gpu.Rotation.BranchBytes = 8 << 20
		gpu.Blocking = target.Blocking{}
	})
	ops := func(s *scene) []braid.Op {
		return borderLoops["a fixed border in both grids"](s.grid("a", side, side), s.grid("next", side, side))
	}
	program{passes: 8, ops: ops, says: []string{"no rotated:", "the edges of next would still have to be copied"}}.check(t, dev)
}

func TestGhostCellsAreNotCopiedInEachPass(t *testing.T) {
	for _, name := range []string{"ghosts first", "ghosts last", "ghosts of next, and a whole copy"} {
		a, next := braid.Temp[int](side, side), braid.Temp[int](side, side)
		loops := 0
		plan.Walk(optimised(t, nil, braid.Fill(a, 1), braid.Repeat(9, borderLoops[name](a, next)...)), func(task plan.Task) {
			if p, isPersistent := task.(*plan.Persistent); isPersistent {
				loops++
				if len(p.Phases) != 2 || len(p.Phases[0]) > 4 { // the three kernels, and the stage that counts passes
					t.Errorf("%s has %d phases of %s", name, len(p.Phases), plan.Title(p))
				}
			}
		})
		if loops != 1 {
			t.Errorf("%s has %d persistent loops", name, loops)
		}
	}
}

// randomBorderLoop returns a leapfrog or a plain sweep, with small tasks on any of its grids at any point.
func randomBorderLoop(s *scene, r *rand.Rand) []braid.Op {
	now, before, next := s.grid("now", side, side), s.grid("before", side, side), braid.Temp[int](side, side)
	if r.IntN(3) > 0 {
		next = s.grid("next", side, side)
	}
	copied := []braid.Range{whole, interior}[r.IntN(2)]
	ops := []braid.Op{diffuseOp(interior, next, now), copyOver(copied, now, next)}
	if r.IntN(2) == 0 {
		ops = []braid.Op{leapOp(interior, next, now, before), copyOver(copied, before, now), copyOver(copied, now, next)}
	}
	for range 1 + r.IntN(3) {
		a := []*braid.Array[int]{now, now, now, next, before}[r.IntN(5)]
		i, j := r.IntN(side), r.IntN(side)
		small := []braid.Op{
			wrapRowsOp(edge, a), mirrorColumnsOp(fullEdge, a), bumpOp(a, i, j), bumpIfOddOp(a, i, j), braid.Fill(row(a, 0), i),
			braid.Copy(row(a, side-1), row(now, 2)), totalOp(box(0, 1, 0, side), a, s.counter("sum")),
		}
		ops = slices.Insert(ops, r.IntN(len(ops)+1), small[r.IntN(len(small))])
	}
	return ops
}

func TestRandomBorderLoopsRotateRight(t *testing.T) {
	var programs []program
	for seed := range *randomPrograms {
		ops := func(s *scene) []braid.Op { return randomBorderLoop(s, rand.New(rand.NewPCG(seed, 1))) }
		programs = append(programs, program{name: fmt.Sprint(seed), passes: 3 + int(seed%8), ops: ops})
	}
	checkAll(t, programs)
}

// Other work may be reading the border of next, which the loop only reads.
func TestAnElementThatIsOnlyCopiedIsNeverWritten(t *testing.T) {
	inner := plan.Box{Rank: 2, Lo: [4]int{1, 1}, Hi: [4]int{side - 1, side - 1}}
	Each(t, func(t *testing.T, dev *braid.Device) {
		s := &scene{t: t, dev: dev}
		a, next := s.grid("a", side, side), s.grid("next", side, side)
		loop := braid.Repeat(9, borderLoops["ghosts after a whole copy"](a, next)...)
		plan.Walk(optimised(t, nil, loop), func(task plan.Task) {
			plan.OwnUses(task, func(u plan.Use) {
				if u.Writes() && u.View.Buffer.Name() == "next" && !inner.Contains(u.View.Bounds()) {
					t.Errorf("%s may write next%v", plan.Title(task), u.View.Bounds())
				}
			})
		})
	})
}
