package steering

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/dispatch"
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type params struct {
	rate     float32
	nx, ny   int
	shift    int16
	periodic bool
	step     int
}

func (p *params) at(y, x int) int { return y*p.nx + x }

//braid:kernel
func blend(y, x kernel.Index, dst, src []int, p params) {
	east, south := (x+1)%p.nx, (y+1)%p.ny
	dst[p.at(y, x)] = src[p.at(y, east)] + 3*src[p.at(south, x)] + p.step + int(p.rate)
}

//braid:kernel
func shifted(i kernel.Index, dst, src []int, p params) {
	j := i + int(p.shift)
	if p.periodic {
		j = (j + p.nx) % p.nx
	}
	dst[i] = src[j] + p.step
}

//braid:kernel
func previous(i kernel.Index, dst, src []int, periodic bool) {
	j := i - 1
	if periodic && j < 0 {
		j = len(src) - 1
	}
	dst[i] = src[j]
}

//braid:kernel
func pick(i kernel.Index, dst, src []int, offsets [2]int) {
	sum := 0
	for _, offset := range offsets {
		sum += src[i+offset]
	}
	dst[i] = sum
}

type layout struct {
	_       float64
	strides [3]int
}

//braid:kernel
func along(i kernel.Index, dst, src []int, l layout, axis int) { dst[i] = src[i+l.strides[axis]] }

//braid:kernel
func raise(i kernel.Index, x []int, p params, twice bool) {
	if p.step%2 == 0 && twice {
		x[i] *= 2
	}
	x[i]++
}

func launchOf(t *testing.T, op braid.Op) *plan.Launch {
	t.Helper()
	task, err := core.Op(op).Task()
	OK(t, err)
	return task.(*plan.Launch)
}

// Each kernel comes several times, so an answer that was remembered for other values would show.
func TestFootprintsFollowFieldsAndBools(t *testing.T) {
	x, y, first := braid.Temp[int](24), braid.Temp[int](24), braid.Span(0, 3)
	row := braid.Box(braid.Span(1, 2), braid.Span(0, 4))
	for _, c := range []struct {
		op   braid.Op
		want string
	}{
		{blendOp(row, y, x, params{nx: 4, ny: 6}), "[4:12]"},
		{blendOp(row, y, x, params{nx: 4, ny: 2}), "[0:8]"},
		{shiftedOp(first, y, x, params{shift: 2}), "[2:5]"},
		{shiftedOp(first, y, x, params{shift: 5}), "[5:8]"},
		{shiftedOp(first, y, x, params{shift: -1, nx: 9, periodic: true}), "[8:9] [0:2]"},
		{shiftedOp(first, y, x, params{shift: 7, nx: 9, periodic: true}), "[7:9] [0:1]"},
		{shiftedOp(first, y, x, params{shift: 7, nx: 9}), "[7:10]"},
		{previousOp(first, y, x, true), "[23:24] [0:2]"},
		{previousOp(first, y, x, false), "[0:2]"},
		{pickOp(first, y, x, [2]int{0, 8}), "[0:3] [8:11]"},
		{pickOp(first, y, x, [2]int{4, 9}), "[4:7] [9:12]"},
		{alongOp(first, y, x, layout{strides: [3]int{12, 4, 1}}, 0), "[12:15]"},
		{alongOp(first, y, x, layout{strides: [3]int{12, 4, 1}}, 1), "[4:7]"},
		{alongOp(first, y, x, layout{strides: [3]int{12, 6, 1}}, 1), "[6:9]"},
	} {
		l := launchOf(t, c.op)
		var boxes []string
		for _, use := range plan.Footprint(l, l.Args[1].View.Buffer) {
			boxes = append(boxes, fmt.Sprint(use.Box))
		}
		if got := strings.Join(boxes, " "); got != c.want {
			t.Errorf("%s reads %s, want %s", l.Code.IR.Name, got, c.want)
		}
	}
}

func TestZonesFillAFlatGridTogether(t *testing.T) {
	x, y := braid.Temp[int](24), braid.Temp[int](24)
	for columns, fills := range map[int]bool{4: true, 3: false} {
		l := launchOf(t, blendOp(braid.Box(braid.Span(0, 6), braid.Span(0, columns)), y, x, params{nx: 4, ny: 6}))
		written := plan.Footprint(l, l.Args[0].View.Buffer)
		if isFilled := len(written) == 1 && written[0].Certain; isFilled != fills {
			t.Errorf("%d columns of 4 write %v", columns, written)
		}
	}
}

func TestProofsFollowFieldsAndBools(t *testing.T) {
	x, y := braid.Temp[int](24), braid.Temp[int](24)
	all, cells := x.Range(), braid.Box(braid.Span(0, 6), braid.Span(0, 4))
	for i, c := range []struct {
		op     braid.Op
		proved bool
	}{
		{blendOp(cells, y, x, params{nx: 4, ny: 6}), true},
		{blendOp(cells, y, x, params{nx: 5, ny: 6}), false},
		{blendOp(cells, y, x, params{nx: 4}), false},
		{shiftedOp(all, y, x, params{shift: -1, nx: 24, periodic: true}), true},
		{shiftedOp(all, y, x, params{shift: -1, nx: 24}), false},
		{shiftedOp(all, y, x, params{shift: -1, nx: 25, periodic: true}), false},
		{pickOp(braid.Span(0, 20), y, x, [2]int{0, 4}), true},
		{pickOp(braid.Span(0, 20), y, x, [2]int{5, 0}), false},
		{alongOp(braid.Span(0, 20), y, x, layout{strides: [3]int{12, 4, 1}}, 1), true},
		{alongOp(braid.Span(0, 20), y, x, layout{strides: [3]int{12, 4, 1}}, 0), false},
		{alongOp(braid.Span(0, 20), y, x, layout{strides: [3]int{12, 4, 1}}, 3), false},
	} {
		l := launchOf(t, c.op)
		var facts ir.Facts
		l.SetProofFacts(&facts)
		proof, proved := analysis.Prove(l.Code.IR, facts), true
		for v := range l.Code.IR.Instrs() {
			proved = proved && (!v.Op.IsCheck() || proof.Passes(v))
		}
		if proved != c.proved {
			t.Errorf("launch %d: that every check passes is proved=%v", i, proved)
		}
	}
}

func TestOnlyWhatAProofReadsChangesAProfile(t *testing.T) {
	x, y, first := braid.Temp[int](24), braid.Temp[int](24), braid.Span(0, 3)
	shift := func(p params) braid.Op { return shiftedOp(first, y, x, p) }
	blended := func(p params) braid.Op { return blendOp(braid.Box(first, first), y, x, p) }
	for name, c := range map[string]struct {
		first, second braid.Op
		same          bool
	}{
		"a float and a count":      {blended(params{nx: 3, ny: 3}), blended(params{nx: 3, ny: 3, rate: 2, step: 7}), true},
		"a field that is unused":   {shift(params{}), shift(params{ny: 5}), true},
		"a choice of values":       {raiseOp(first, x, params{}, false), raiseOp(first, x, params{step: 1}, true), true},
		"a field in an index":      {shift(params{}), shift(params{shift: 1}), false},
		"a bool that chooses that": {shift(params{nx: 3}), shift(params{nx: 3, periodic: true}), false},
	} {
		var p dispatch.Profile
		p.Set(launchOf(t, c.first))
		earlier := p.Clone()
		second := launchOf(t, c.second)
		if allocations := testing.AllocsPerRun(1, func() { p.Set(second) }); allocations > 0 {
			t.Errorf("%s: the profile takes %v allocations", name, allocations)
		}
		if p.Equal(&earlier) != c.same {
			t.Errorf("%s: the profiles are equal=%v", name, !c.same)
		}
	}
	Equal(t, launchOf(t, blended(params{rate: 2, step: 7})).AppendScalarsKey(nil), launchOf(t, blended(params{})).AppendScalarsKey(nil))
}

func TestAFieldCanMakeARaceCertain(t *testing.T) {
	x := braid.Temp[int](24)
	launchOf(t, shiftedOp(braid.Span(0, 4), x, x, params{shift: 4}))
	_, err := core.Op(shiftedOp(braid.Span(0, 4), x, x, params{shift: 3})).Task()
	Fails(t, err, braid.ErrInvalid, "has a race")
}

// optimising runs a test on each device, with the optimiser on.
func optimising(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Setenv("BRAID_OPT", "1")
	Each(t, test)
}

// faults checks that err is a fault whose text has some words.
func faults(t *testing.T, err error, says string) {
	t.Helper()
	if _, isFault := errors.AsType[*braid.Fault](err); !isFault || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want a fault with %q", err, says)
	}
}

const size = 24

func squares() []int { return Sequence(size, func(i int) int { return i * i }) }

// onHost returns what some calls of shifted, each of which reads the results of the last, make of some data.
func onHost(data []int, calls ...params) []int {
	for _, p := range calls {
		next := make([]int, size)
		for i := range next {
			shifted(i, next, data, p)
		}
		data = next
	}
	return data
}

var (
	stay     = params{nx: size, step: 1}
	forward  = params{nx: size, shift: 1, periodic: true}
	backward = params{nx: size - 4, shift: -3, periodic: true, step: 2}
	faulty   = map[string]params{
		"out of range":   {nx: size, shift: 1},
		"index out":      {nx: size + 1, shift: 1, periodic: true},
		"divide by zero": {shift: 1, periodic: true},
	}
)

func TestAFieldMayChangeBetweenLaunches(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		x, y := Array(t, dev, squares()), Zeros[int](t, dev, size)
		for says, bad := range faulty {
			for _, p := range []params{stay, backward, forward} {
				OK(t, Run(t, dev, shiftedOp(x.Range(), y, x, p)))
				Holds(t, dev, y, onHost(squares(), p)...)
			}
			faults(t, Run(t, dev, shiftedOp(x.Range(), y, x, bad)), says)
		}
		OK(t, Run(t, dev, previousOp(x.Range(), y, x, true)))
		faults(t, Run(t, dev, previousOp(x.Range(), y, x, false)), "[-1]")
	})
}

// The launches of one plan differ only in their fields, and only some of them may be fused as they are.
func TestAFieldMayChangeWithinAPlanAndBySetAndUpdate(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		x, y, z := Zeros[int](t, dev, size), Zeros[int](t, dev, size), Zeros[int](t, dev, size)
		loop := func(p params) braid.Op {
			all := x.Range()
			return braid.Repeat(2, braid.Seq(shiftedOp(all, y, x, stay), shiftedOp(all, z, y, stay), shiftedOp(all, x, z, p)))
		}
		g := braid.NewGraph(dev)
		node := g.Add(loop(stay))
		e := Instantiate(t, g)
		for _, change := range []func(params) error{
			func(p params) error { return e.Set(node, loop(p)) },
			func(p params) error { return e.Update(GraphOf(dev, loop(p))) },
		} {
			for says, bad := range faulty {
				for _, p := range []params{stay, backward, forward} {
					OK(t, Run(t, dev, braid.Upload(x, squares())))
					OK(t, change(p))
					OK(t, Launch(t, dev, e, 1))
					Holds(t, dev, x, onHost(squares(), stay, stay, p, stay, stay, p)...)
				}
				OK(t, change(bad))
				faults(t, Launch(t, dev, e, 1), says)
			}
		}
	})
}

func TestLoopsAreRewrittenThroughFields(t *testing.T) {
	optimising(t, func(t *testing.T, dev *braid.Device) {
		cells, p := braid.Box(braid.Span(0, 6), braid.Span(0, 4)), params{nx: 4, ny: 6, step: 1}
		for says, body := range map[string]func(x, y *braid.Array[int]) braid.Op{
			"rotated:": func(x, y *braid.Array[int]) braid.Op { return braid.Seq(blendOp(cells, y, x, p), braid.Copy(x, y)) },
			"fused:": func(x, y *braid.Array[int]) braid.Op {
				return braid.Seq(shiftedOp(x.Range(), y, x, stay), shiftedOp(x.Range(), x, y, stay))
			},
		} {
			x, plain := Array(t, dev, squares()), Array(t, dev, squares())
			e := Instantiate(t, GraphOf(dev, braid.Repeat(9, body(x, Zeros[int](t, dev, size)))))
			text, err := e.Explain()
			OK(t, err)
			if !strings.Contains(text, says) && !strings.Contains(text, "blocked:") { // which a GPU may prefer
				t.Errorf("%q is missing from:\n%s", says, text)
			}
			OK(t, Launch(t, dev, e, 1))
			for range 9 {
				OK(t, Run(t, dev, body(plain, Zeros[int](t, dev, size))))
			}
			Holds(t, dev, x, Get(t, dev, plain)...)
		}
	})
}
