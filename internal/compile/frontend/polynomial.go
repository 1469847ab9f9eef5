package frontend

// This file writes integer values as polynomials, so that 4*(i+1) - 4 and i<<2 look alike.

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A value with more terms than this, or a higher degree, is not taken apart.
const (
	maxTerms  = 64
	maxDegree = 8
)

// A monomial is a product of atoms, which are values that are not taken apart.
// They are in the order of their IDs, and nils follow. The zero monomial is 1.
type monomial [maxDegree]*ir.Value

func monomialOf(atoms ...*ir.Value) (m monomial) {
	copy(m[:], atoms)
	slices.SortFunc(m[:len(atoms)], func(a, b *ir.Value) int { return a.ID - b.ID })
	return m
}

func (m monomial) atoms() []*ir.Value {
	return slices.DeleteFunc(m[:], func(atom *ir.Value) bool { return atom == nil })
}

// A polynomial gives each of its monomials a factor other than 0.
type polynomial map[monomial]int64

func constantPolynomial(n int64) polynomial { return polynomial{monomial{}: 1}.scaled(n) }
func atomPolynomial(v *ir.Value) polynomial { return polynomial{monomialOf(v): 1} }

func (p polynomial) isZero() bool { return len(p) == 0 }

// constantTerm returns the term that has no atoms.
func (p polynomial) constantTerm() int64 { return p[monomial{}] }

func (p polynomial) plus(q polynomial) polynomial   { return p.plusMultiple(q, 1) }
func (p polynomial) minus(q polynomial) polynomial  { return p.plusMultiple(q, -1) }
func (p polynomial) scaled(factor int64) polynomial { return polynomial{}.plusMultiple(p, factor) }

// plusMultiple returns p + q×factor.
func (p polynomial) plusMultiple(q polynomial, factor int64) polynomial {
	sum := polynomial{}
	maps.Copy(sum, p)
	for m, n := range q {
		sum[m] += n * factor
		if sum[m] == 0 {
			delete(sum, m)
		}
	}
	return sum
}

// times returns p×q, or nil if that is too large.
func (p polynomial) times(q polynomial) polynomial {
	if len(p)*len(q) > maxTerms {
		return nil
	}
	product := polynomial{}
	for m, factor := range p {
		for other, n := range q {
			atoms := slices.Concat(m.atoms(), other.atoms())
			if len(atoms) > maxDegree {
				return nil
			}
			product = product.plusMultiple(polynomial{monomialOf(atoms...): n}, factor)
		}
	}
	return product
}

// constant returns the value of a polynomial that has no atoms.
func (p polynomial) constant() (n int64, ok bool) {
	n = p.constantTerm()
	hasOnlyThatTerm := len(p) == 1 && n != 0
	return n, p.isZero() || hasOnlyThatTerm
}

// isMultipleOf reports whether p is q times an integer other than 0.
func (p polynomial) isMultipleOf(q polynomial) bool {
	for m, n := range q { // any term gives the ratio
		ratio := p[m] / n
		return !p.isZero() && p.minus(q.scaled(ratio)).isZero()
	}
	return false
}

// split writes p as the rest plus a coefficient times each chosen atom.
// Choosing i and k in n*i + 2*k + n + 1 gives the coefficients n and 2, and the rest n + 1.
// It fails if a term has more than one chosen atom, as i*k has.
func (p polynomial) split(chosen func(*ir.Value) bool) (coefficients map[*ir.Value]polynomial, rest polynomial, ok bool) {
	coefficients = map[*ir.Value]polynomial{}
	rest = polynomial{}
	for m, n := range p {
		atoms := m.atoms()
		at := slices.IndexFunc(atoms, chosen)
		if at < 0 {
			rest[m] = n
			continue
		}
		atom := atoms[at]
		others := slices.Delete(atoms, at, at+1)
		if slices.ContainsFunc(others, chosen) {
			return nil, nil, false
		}
		coefficients[atom] = coefficients[atom].plus(polynomial{monomialOf(others...): n})
	}
	return coefficients, rest, true
}

// An algebra takes apart the values of one kernel.
type algebra struct {
	incoming    map[*ir.Value][]*ir.Value // for a block parameter, what the jumps pass, in the order of their blocks
	polynomials map[*ir.Value]polynomial
	places      map[uint64]*ir.Value // one atom for each place that the kernel reads
}

func newAlgebra(k *ir.Kernel) *algebra {
	a := &algebra{
		incoming:    map[*ir.Value][]*ir.Value{},
		polynomials: map[*ir.Value]polynomial{},
		places:      map[uint64]*ir.Value{},
	}
	for v := range k.Instrs() {
		if v.Op == ir.Place {
			a.places[v.Imm] = v
		}
	}
	for _, b := range k.Blocks {
		if jump := b.Terminator(); jump.Op == ir.Jump {
			for i, param := range jump.Targets[0].Params {
				a.incoming[param] = append(a.incoming[param], jump.Args[i])
			}
		}
	}
	return a
}

// polynomial returns v as a polynomial. It takes no account of overflow in 32 bits or more.
func (a *algebra) polynomial(v *ir.Value) polynomial {
	if a.polynomials[v] == nil {
		a.polynomials[v] = atomPolynomial(v) // for now, in case v depends on itself in a loop
		if p := a.expand(v); p != nil && len(p) <= maxTerms {
			a.polynomials[v] = p
		}
	}
	return a.polynomials[v]
}

// expand takes apart the instruction that computes v. It returns nil if v is an atom.
func (a *algebra) expand(v *ir.Value) polynomial {
	if !v.Type.IsInt() || v.Type.Size() < 4 {
		return nil
	}
	switch v.Op {
	case ir.Const:
		return constantPolynomial(int64(v.Imm))
	case ir.Place:
		return atomPolynomial(a.places[v.Imm])
	case ir.Add:
		return a.polynomial(v.Args[0]).plus(a.polynomial(v.Args[1]))
	case ir.Sub:
		return a.polynomial(v.Args[0]).minus(a.polynomial(v.Args[1]))
	case ir.Neg:
		return a.polynomial(v.Args[0]).scaled(-1)
	case ir.Mul:
		return a.polynomial(v.Args[0]).times(a.polynomial(v.Args[1]))
	case ir.Shl:
		if count := v.Args[1]; count.Op == ir.Const && count.Imm < 32 {
			return a.polynomial(v.Args[0]).scaled(1 << count.Imm)
		}
	case ir.Convert:
		if v.Args[0].Type.IsInt() {
			return a.polynomial(v.Args[0])
		}
	case ir.Phi:
		return a.expandParameter(v)
	}
	return nil
}

// expandParameter writes a loop's counter as start + step×v, where the atom v stands
// for the number of the pass. It writes a choice between x and x+1, or the like, as x + v.
func (a *algebra) expandParameter(v *ir.Value) polynomial {
	atom := atomPolynomial(v)
	start := a.polynomial(a.incoming[v][0])
	if step := a.stepOf(v); step != nil {
		if advance := a.polynomial(step).times(atom); advance != nil {
			return start.plus(advance)
		}
		return nil
	}
	for _, other := range a.incoming[v][1:] {
		if _, differsByConstant := a.polynomial(other).minus(start).constant(); !differsByConstant {
			return nil
		}
	}
	return start.plus(atom)
}

// stepOf returns what each pass adds to a loop's counter, or nil if v is not one.
func (a *algebra) stepOf(v *ir.Value) *ir.Value {
	if len(a.incoming[v]) != 2 {
		return nil
	}
	next := a.incoming[v][1]
	switch {
	case next.Op == ir.Add && next.Args[0] == v:
		return next.Args[1]
	case next.Op == ir.Add && next.Args[1] == v:
		return next.Args[0]
	}
	return nil
}
