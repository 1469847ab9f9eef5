package ir

import (
	"math/rand/v2"
	"testing"
)

// randomGraph returns an ordered kernel whose blocks hold only branches. Many are irreducible.
func randomGraph(rng *rand.Rand) *Kernel {
	k := new(Kernel)
	for range 2 + rng.IntN(20) {
		k.Blocks = append(k.Blocks, new(Block))
	}
	notEntry := func() *Block { return k.Blocks[1+rng.IntN(len(k.Blocks)-1)] }
	for _, b := range k.Blocks {
		b.Instrs = []*Value{{Op: Branch, Targets: []*Block{notEntry(), notEntry()}}}
	}
	k.Order()
	return k
}

// reachedWithout reports, by ID, which blocks a path from the entry can get to if it avoids one.
func reachedWithout(k *Kernel, avoided *Block) []bool {
	reached := make([]bool, len(k.Blocks))
	var visit func(*Block)
	visit = func(b *Block) {
		if b == avoided || reached[b.ID] {
			return
		}
		reached[b.ID] = true
		for _, target := range b.Terminator().Targets {
			visit(target)
		}
	}
	visit(k.Blocks[0])
	return reached
}

func TestABlockDominatesWhatCannotBeReachedWithoutIt(t *testing.T) {
	for seed := range uint64(2000) {
		k := randomGraph(rand.New(rand.NewPCG(seed, 0)))
		dominators := k.Dominators()
		for _, a := range k.Blocks {
			for b, isReached := range reachedWithout(k, a) {
				if got := dominators.Dominates(a.ID, b); got == isReached {
					t.Fatalf("seed %d: Dominates(%d, %d) is %t", seed, a.ID, b, got)
				}
			}
		}
	}
}
