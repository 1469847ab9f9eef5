package cuda

// These tests are of which loads use the read-only cache. That is undefined for memory that the same kernel writes.

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/dispatch"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
)

const readOnlyLoad = "ld.global.nc"

// codeOf returns a kernel that does one thing, given a function that loads a parameter.
func codeOf(rank int, params []ir.Param, effect func(b *ir.Builder, load func(param int) *ir.Value)) *plan.Code {
	b := ir.NewBuilder(&ir.Kernel{Name: "test", Rank: rank, Params: params})
	effect(b, func(param int) *ir.Value { return b.Emit(ir.Value{Op: ir.Load, Type: ir.I64, Param: param}) })
	b.Op(ir.Return, ir.Void)
	return plan.NewCode(plan.Must(passes.Tidy(b.Finish())), nil)
}

func wordsView(t *testing.T, extents ...int) *plan.View {
	t.Helper()
	v, err := plan.NewView(0, 8, extents)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

var (
	pointerParam = ir.Param{Role: ir.Array, Type: ir.I64}
	eightIndices = plan.Box{Rank: 1, Hi: [ir.MaxRank]int{8}}
)

func TestWhatAFoldedKernelWritesIsNotReadAsConstant(t *testing.T) {
	spread := codeOf(1, []ir.Param{{Role: ir.Array, Type: ir.I64, Rank: 1}, pointerParam}, func(b *ir.Builder, load func(int) *ir.Value) {
		index := b.Op(ir.Index, ir.I64)
		b.Emit(ir.Value{Op: ir.Store, Args: []*ir.Value{index, load(1)}}) // x[i] = *a
	})
	bump := codeOf(0, []ir.Param{pointerParam}, func(b *ir.Builder, load func(int) *ir.Value) {
		b.Emit(ir.Value{Op: ir.Store, Args: []*ir.Value{b.Op(ir.Add, ir.I64, load(0), b.Const(ir.I64, 1))}}) // *a += 1
	})
	x, a := wordsView(t, 8), wordsView(t)
	for _, bumped := range []*plan.View{a, wordsView(t)} {
		text := Compound(&plan.Folded{Stages: []plan.Stage{
			{Launch: &plan.Launch{Code: spread, Range: eightIndices, Args: []plan.Arg{{View: x}, {View: a}}}},
			{Launch: &plan.Launch{Code: bump, Args: []plan.Arg{{View: bumped}}}},
		}}, false)
		if got, want := strings.Contains(text, readOnlyLoad), bumped != a; got != want {
			t.Errorf("the use of %s is %v, want %v, in:\n%s", readOnlyLoad, got, want, text)
		}
	}
}

func TestTheTargetOfAReductionIsNotReadAsConstant(t *testing.T) {
	sum := codeOf(1, []ir.Param{{Role: ir.Reduction, Type: ir.I64, Combine: ir.Add}, pointerParam}, func(b *ir.Builder, load func(int) *ir.Value) {
		b.Emit(ir.Value{Op: ir.Reduce, Args: []*ir.Value{load(1)}}) // total.Add(*a)
	})
	a := wordsView(t)
	for _, total := range []*plan.View{a, wordsView(t)} {
		l := &plan.Launch{Code: sum, Range: eightIndices, Args: []plan.Arg{{View: total}, {View: a}}}
		var profile dispatch.Profile
		profile.Set(l)
		how, err := dispatch.ForLaunch(l, &profile, new(dispatch.Variants), &smallGPU)
		if err != nil {
			t.Fatal(err)
		}
		text, _, _ := printPTX(&how, backend.Version{Major: 9})
		if got, want := strings.Contains(text, readOnlyLoad), total != a; got != want {
			t.Errorf("the use of %s is %v, want %v, in:\n%s", readOnlyLoad, got, want, text)
		}
	}
}
