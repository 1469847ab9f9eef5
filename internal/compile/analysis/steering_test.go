package analysis_test

// This file tests proofs and zones of random kernels that are also passed a bool and a struct.

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// Those follow the parameters of a randomKernel.
const (
	boolParam = 1 + scalarParams + iota
	structParam
)

var fields = []ir.ScalarPlace{
	{Param: structParam, Offset: 0, Type: ir.I64},
	{Param: structParam, Offset: 8, Type: ir.I16},
	{Param: structParam, Offset: 10, Type: ir.I16},
	{Param: structParam, Offset: 12, Type: ir.Bool},
}

// A passedStruct is the memory of that struct.
type passedStruct [16]byte

func structOf(facts ir.Facts) (s passedStruct) {
	for _, scalar := range facts.Scalars {
		if scalar.Param == structParam {
			scalar.Type.Encode(s[scalar.Offset:], scalar.Bits)
		}
	}
	return s
}

func (s *passedStruct) Memory(_ int, operands []uint64) []byte { return s[operands[0]:] }

func randomSteeredKernel(r *rand.Rand) (*ir.Kernel, error) {
	g := newGenerator(r)
	g.Declare(ir.Param{Name: "told", Type: ir.Bool})
	g.Declare(ir.Param{Name: "p", Bytes: len(passedStruct{})})
	told := g.Emit(ir.Value{Op: ir.Arg, Type: ir.Bool, Param: boolParam})
	g.bools = []*ir.Value{told, g.Op(ir.Not, ir.Bool, told)}
	for _, f := range fields {
		v := g.Emit(ir.Value{Op: ir.Load, Type: f.Type, Param: structParam, Args: []*ir.Value{g.Const(ir.I64, uint64(f.Offset))}})
		if f.Type == ir.Bool {
			g.bools = append(g.bools, v)
		} else {
			g.values = append(g.values, g.as(ir.I64, v))
		}
	}
	// This chooses between the two I16s.
	which := g.Op(ir.And, ir.I64, pick(r, g.values...), g.Const(ir.I64, 1))
	offset := g.Op(ir.Add, ir.I64, g.Op(ir.Mul, ir.I64, which, g.Const(ir.I64, 2)), g.Const(ir.I64, 8))
	g.values = append(g.values, g.as(ir.I64, g.Emit(ir.Value{Op: ir.Load, Type: ir.I16, Param: structParam, Args: []*ir.Value{offset}})))
	return g.finish()
}

func randomSteeredFacts(r *rand.Rand) ir.Facts {
	facts, told := randomFacts(r), r.Uint64N(2)
	facts.Args = append(facts.Args, ir.ArgFacts{Bits: told}, ir.ArgFacts{})
	facts.Scalars = []ir.ScalarFacts{{ScalarPlace: ir.ScalarPlace{Param: boolParam, Type: ir.Bool}, Bits: told}}
	for _, f := range fields {
		bits := f.Type.Canon(uint64(edgy(r)))
		if f.Type == ir.Bool {
			bits = r.Uint64N(2)
		}
		facts.Scalars = append(facts.Scalars, ir.ScalarFacts{ScalarPlace: f, Bits: bits})
	}
	return facts
}

func TestKnownBoolsAndFieldsMisleadNothing(t *testing.T) {
	var tally zoneTally
	helped := 0
	for seed := range uint64(*randomKernels / 8) {
		r := rand.New(rand.NewPCG(seed, 2))
		k, err := randomSteeredKernel(r)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		facts := randomSteeredFacts(r)
		proof := analysis.Prove(k, facts)
		special := passes.Specialise(k, proof, true)
		for index := facts.Lo[0]; index < facts.Hi[0]; index++ {
			if got, want := observe(special, facts, index), observe(k, facts, index); !slices.Equal(got, want) {
				t.Fatalf("seed %d, index %d of %+v: got %q, want %q from\n%v\nwhich becomes\n%v", seed, index, facts, got, want, k, special)
			}
		}
		unknown := facts
		unknown.Scalars = nil
		if proof != analysis.Prove(k, unknown) {
			helped++
		}
		facts.Args = append(facts.Args, ir.ArgFacts{Extents: [ir.MaxRank]int{1<<63 - 1}})
		if err := tally.checkZones(withProbes(k), facts, r); err != nil {
			t.Fatalf("seed %d: %v, for %+v and\n%v", seed, err, facts, k)
		}
	}
	if helped < tally.launches/10 {
		t.Errorf("the scalars change only %d of %d proofs, so this tests little", helped, tally.launches)
	}
}
