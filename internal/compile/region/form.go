package region

// This file defines affine forms and their arithmetic.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Form writes an integer value as a sum that is linear in the variables: the kernel's indices,
// the places of a thread and its block, and the counters of Fors. The coefficients
// are products of constants and of values that are uniform in the launch:
//
//	(y+1)*n + 2*x - 3       has the terms       −3,  n,  n×y,  2×x
//
// A form promises that whenever the value is computed, it is equal to the sum modulo 2^Width.
// In that sum, each factor and variable stands for the number that the thread last computed for it,
// signed or not as its type says. A factor may have another value in each pass of a loop around it.
//
// Nothing is promised about wrapping. The value equals the sum
// only where both are known to lie in one range of 2^Width numbers.
type Form struct {
	// Terms has no two that differ only in their scale. Equal sums have them in the same order. Zero has none.
	Terms []Term
	// Width is the number of bits of the value's type, or of a narrower type that the value was computed in:
	// an index that is converted from an I32 sum has 32.
	Width int
}

// A Term is a product of a constant, some factors, and at most one variable.
//
// One instruction stands for all those that read the same index, place,
// argument or extent. It need not dominate the value that the form describes.
type Term struct {
	Scale    int64       // not zero; of the numbers that are equal modulo 2^Width, the nearest to zero
	Factors  []*ir.Value // in the order of their IDs
	Variable *ir.Value   // nil if the term has none
}

// Limits on a form, beyond which a value has none. Without them a product of sums could grow exponentially.
const (
	maxTerms   = 24
	maxFactors = 4 // in one term
)

// The functions below take and return nil for a value that has no form.

// constantForm returns the form of a constant, given its low bits.
func constantForm(bits uint64, width int) *Form { return newForm([]Term{{Scale: int64(bits)}}, width) }

// newForm returns the sum of some terms, which it may modify.
func newForm(terms []Term, width int) *Form {
	slices.SortFunc(terms, compareTerms)
	var merged []Term
	for _, term := range terms {
		if last := len(merged) - 1; last >= 0 && compareTerms(merged[last], term) == 0 {
			merged[last].Scale += term.Scale
		} else {
			merged = append(merged, term)
		}
	}
	for i := range merged {
		merged[i].Scale = signExtended(uint64(merged[i].Scale), width)
	}
	merged = slices.DeleteFunc(merged, func(term Term) bool { return term.Scale == 0 })
	if len(merged) > maxTerms {
		return nil
	}
	return &Form{Terms: merged, Width: width}
}

// compareTerms orders terms by all but their scales. Those with a variable come first, and a constant comes last.
func compareTerms(a, b Term) int {
	return cmp.Or(
		compareValues(a.Variable, b.Variable),
		cmp.Compare(len(b.Factors), len(a.Factors)),
		slices.CompareFunc(a.Factors, b.Factors, compareValues),
	)
}

// compareValues orders values by their IDs, with nil last.
func compareValues(a, b *ir.Value) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return 1
	case b == nil:
		return -1
	}
	return cmp.Compare(a.ID, b.ID)
}

func sumOf(a, b *Form) *Form {
	if a == nil || b == nil {
		return nil
	}
	return newForm(slices.Concat(a.Terms, b.Terms), min(a.Width, b.Width))
}

// productOf returns nil if both forms have variables.
func productOf(a, b *Form) *Form {
	if a == nil || b == nil || a.hasVariables() && b.hasVariables() {
		return nil
	}
	var terms []Term
	for _, x := range a.Terms {
		for _, y := range b.Terms {
			factors := slices.Concat(x.Factors, y.Factors)
			if len(factors) > maxFactors {
				return nil
			}
			slices.SortFunc(factors, compareValues)
			terms = append(terms, Term{Scale: x.Scale * y.Scale, Factors: factors, Variable: cmp.Or(x.Variable, y.Variable)})
		}
	}
	return newForm(terms, min(a.Width, b.Width))
}

// scaled returns a form times a constant.
func scaled(f *Form, by int64) *Form { return productOf(f, constantForm(uint64(by), 64)) }

// truncated returns a form that promises at most the given number of bits.
func truncated(f *Form, width int) *Form { return sumOf(f, constantForm(0, width)) }

func (f *Form) hasVariables() bool { return len(f.Terms) > 0 && f.Terms[0].Variable != nil }

// sole returns the one factor or variable that the sum consists of, or nil if it has anything else.
func (f *Form) sole() *ir.Value {
	if len(f.Terms) != 1 || f.Terms[0].Scale != 1 {
		return nil
	}
	switch term := f.Terms[0]; {
	case len(term.Factors) == 0:
		return term.Variable
	case len(term.Factors) == 1 && term.Variable == nil:
		return term.Factors[0]
	}
	return nil
}
