package optimise

import (
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid/internal/plan"
)

func randomReach(r *rand.Rand, like *reach) reach {
	var made reach
	for dim := range 2 {
		first := r.Int64N(4) - 1
		made.indices[dim] = span{first, first + r.Int64N(4)}
		operand := &made.operands[dim]
		operand.scale = scales{r.Int64N(7) - 2, r.Int64N(3) - 1}
		if like != nil && r.IntN(4) > 0 {
			operand.scale = like.operands[dim].scale
		}
		least := r.Int64N(3) - 1
		operand.offset = span{least, least + r.Int64N(5)/4}
	}
	return made
}

// eachIndex yields every index of a reach of two dimensions.
func (r *reach) eachIndex(yield func(indexSpans) bool) {
	for i := r.indices[0].lo; i <= r.indices[0].hi; i++ {
		for j := r.indices[1].lo; j <= r.indices[1].hi; j++ {
			if !yield(indexSpans{{i, i}, {j, j}}) {
				return
			}
		}
	}
}

func TestAMeetingHoldsEveryPairOfIndicesThatShareAnElement(t *testing.T) {
	view, _ := plan.NewView(0, 8, []int{5, 5})
	r := rand.New(rand.NewPCG(1, 2))
	atOneIndex := 0
	for range 20_000 {
		a := randomReach(r, nil)
		b := randomReach(r, &a)
		m, possible := meet(&a, &b, view, view)
		if possible && m.isAtOneIndex() {
			atOneIndex++
		}
		for first := range a.eachIndex {
			for second := range b.eachIndex {
				share, isHeld := true, possible
				for dim := range 2 {
					share = share && !a.operands[dim].over(&first).intersect(b.operands[dim].over(&second)).isEmpty()
					isHeld = isHeld && !m.first[dim].intersect(first[dim]).isEmpty() && !m.second[dim].intersect(second[dim]).isEmpty()
					isHeld = isHeld && !m.distance[dim].intersect(first[dim].minus(second[dim])).isEmpty()
				}
				if share && !isHeld {
					t.Fatalf("%v at %v and %v at %v share an element, but meet gives %v, %v", a, first, b, second, m, possible)
				}
			}
		}
	}
	if atOneIndex < 100 {
		t.Errorf("only %d meetings were narrowed to one index", atOneIndex)
	}
}
