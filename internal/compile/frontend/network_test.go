package frontend

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNetworksSortEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for n := range maxNetwork + 1 {
		for _, network := range [][]networkPair{insertionNetwork(n), mergeExchangeNetwork(n)} {
			for range 200 {
				x := r.Perm(n)
				for _, pair := range network {
					x[pair.low], x[pair.high] = min(x[pair.low], x[pair.high]), max(x[pair.low], x[pair.high])
				}
				if !slices.IsSorted(x) {
					t.Fatalf("a network of %d pairs leaves %v", len(network), x)
				}
			}
		}
	}
}
