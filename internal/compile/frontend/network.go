package frontend

// This file lowers slices.Sort of a few numbers, whose count is constant, to a sorting network: a fixed
// list of pairs to put in order. It has no branch and no variable index, so the numbers can stay in registers. For three:
//
//	a, b = min(a, b), max(a, b)
//	a, c = min(a, c), max(a, c)
//	b, c = min(b, c), max(b, c)

import (
	"go/types"
	"math/bits"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

const (
	// maxNetwork is the most numbers that a network sorts. It then has 191 pairs.
	maxNetwork = 32

	// maxInsertion is the most elements that Go sorts by insertion, which keeps equal ones in order.
	maxInsertion = 12
)

// fitsNetwork reports whether a slice has a few numbers, and their count is known.
func fitsNetwork(s *ref, elem types.Type) bool {
	length, isConstant := constantOf(s.length)
	return isConstant && 0 <= length && length <= maxNetwork && gotype.IsScalar(elem)
}

// sortByNetwork lowers a call of slices.Sort(s), where s fits a network.
//
// The order of −0 and +0 can be seen, and beyond maxInsertion no network gives Go's. So if there is
// a −0, sortAsGo gets the numbers. It gets them in a copy, which lets the original stay in registers.
func (f *frame) sortByNetwork(call *ssa.Call, s *ref, elem types.Type, sortAsGo func(*ref)) {
	length, _ := constantOf(s.length)
	n := int(length)
	array := types.NewArray(elem, length)
	fields := scalarsOf(array, 0)
	x := f.loadFields(s, array, fields)
	switch {
	case !gotype.Scalar(elem).IsFloat():
		f.storeFields(s, array, fields, f.applyNetwork(mergeExchangeNetwork(n), x))
	case n <= maxInsertion:
		f.storeFields(s, array, fields, f.applyNetwork(insertionNetwork(n), x))
	default:
		rare, usual := f.Branch(f.hasNegativeZero(x))
		end := f.NewBlock()

		f.Enter(rare)
		copied := f.variable(call, "a copy to sort", array).withLength(f.integer(n))
		f.storeFields(copied, array, fields, x)
		sortAsGo(copied)
		f.storeFields(s, array, fields, f.loadFields(copied, array, fields))
		f.Jump(end)

		f.Enter(usual)
		f.storeFields(s, array, fields, f.applyNetwork(mergeExchangeNetwork(n), x))
		f.Jump(end)
		f.Enter(end)
	}
}

// hasNegativeZero emits a test of whether any of some floats is −0.
func (f *frame) hasNegativeZero(x []*ir.Value) *ir.Value {
	word, sign := ir.U64, uint64(1<<63)
	if x[0].Type == ir.F32 {
		word, sign = ir.U32, 1<<31
	}
	found := f.Const(ir.Bool, 0)
	for _, v := range x {
		found = f.Op(ir.Or, ir.Bool, found, f.equals(f.Op(ir.Bitcast, word, v), f.Const(word, sign)))
	}
	return found
}

// applyNetwork returns some numbers in order.
func (f *frame) applyNetwork(network []networkPair, x []*ir.Value) []*ir.Value {
	x = slices.Clone(x)
	for _, pair := range network {
		x[pair.low], x[pair.high] = f.inOrder(x[pair.low], x[pair.high])
	}
	return x
}

// inOrder returns x and y, exchanged if cmp.Less(y, x). For that a NaN is less than any number.
func (f *frame) inOrder(x, y *ir.Value) (low, high *ir.Value) {
	if x.Type.IsInt() {
		return f.Op(ir.Min, x.Type, x, y), f.Op(ir.Max, x.Type, x, y)
	}
	isNaN := f.Op(ir.Ne, ir.Bool, x, x)
	stay := f.Op(ir.Or, ir.Bool, isNaN, f.Op(ir.Le, ir.Bool, x, y))
	return f.choose(stay, x, y), f.choose(stay, y, x)
}

// A networkPair is two indices whose elements a sorting network puts in order.
type networkPair struct{ low, high int }

// insertionNetwork returns a network for n elements that compares only neighbours, and so keeps equal ones in order.
func insertionNetwork(n int) (network []networkPair) {
	for next := 1; next < n; next++ {
		for i := next; i > 0; i-- {
			network = append(network, networkPair{i - 1, i})
		}
	}
	return network
}

// mergeExchangeNetwork returns Batcher's network for n elements. Each round
// sorts the elements that are a stride apart, given that those twice as far apart are sorted.
func mergeExchangeNetwork(n int) (network []networkPair) {
	// addPairs pairs each index that has some value in the stride's bit with the one at a distance.
	addPairs := func(stride, bit, distance int) {
		for i := 0; i+distance < n; i++ {
			if i&stride == bit {
				network = append(network, networkPair{i, i + distance})
			}
		}
	}
	if n < 2 {
		return nil
	}
	widest := 1 << (bits.Len(uint(n-1)) - 1)
	for stride := widest; stride > 0; stride /= 2 {
		addPairs(stride, 0, stride)
		for reach := widest; reach > stride; reach /= 2 {
			addPairs(stride, stride, reach-stride)
		}
	}
	return network
}
