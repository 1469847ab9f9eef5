package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks that the kernel is well formed, and within the limits on its size.
// An excess is a *LimitError.
func (k *Kernel) Verify() error {
	if err := k.VerifyForm(); err != nil {
		return err
	}
	return k.verifyLimits()
}

// VerifyForm checks the kernel's structure, its types, and that every definition dominates
// its uses. It ignores the limits on size, which a kernel may exceed until it is tidied.
func (k *Kernel) VerifyForm() error {
	for _, verify := range []func() error{k.verifySignature, k.verifyBlocks, k.verifyInstrs} {
		if err := verify(); err != nil {
			return fmt.Errorf("ir: kernel %q: %w", k.Name, err)
		}
	}
	return nil
}

// A LimitError says that a kernel is too large in some way.
type LimitError struct {
	What        string
	Found, Most int
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the kernel has %d %s, and the limit is %d", e.Found, e.What, e.Most)
}

func (k *Kernel) verifySignature() error {
	if k.Scheduled { // its sources have been checked, and it may hold several
		return k.verifyFunctions()
	}
	for i, p := range k.Params {
		if !p.wellFormed() || p.Role >= Shared && i < len(k.Passed()) || p.Role == Shared && !k.Threaded {
			return fmt.Errorf("parameter %q is malformed", p.Name)
		}
	}
	return nil
}

func (k *Kernel) verifyLimits() error {
	if k.Scheduled {
		return nil
	}
	var bytes [len(roleNames)]int
	fields := 0
	for _, p := range k.Params {
		if bytes[p.Role] += (p.Bytes + 15) &^ 15; p.Role == Reduction {
			fields += len(p.Parts())
		}
	}
	for _, limit := range []LimitError{
		{"indices", k.Rank, MaxRank},
		{"parameters, counting each array of a struct", len(k.Passed()), MaxParams},
		{"bytes of structs and arrays passed by value", bytes[Scalar], MaxValueBytes},
		{"bytes of shared memory", bytes[Shared], MaxSharedBytes},
		{"bytes of local arrays", bytes[Local], MaxLocalBytes},
		{"numbers in its reductions", fields, MaxFields},
	} {
		if limit.Found > limit.Most {
			return &limit
		}
	}
	return nil
}

// verifyFunctions checks those that a scheduled kernel invokes.
func (k *Kernel) verifyFunctions() error {
	for _, fn := range k.Entry.Functions {
		if err := fn.Verify(); err != nil {
			return err
		}
	}
	return nil
}

func (p Param) wellFormed() bool {
	switch {
	case p.Rank > MaxRank || p.Role >= Shared && p.Type != Void:
		return false
	case p.Role != Reduction || p.Type != Void:
		combiners := []Op{Add, Min, Max}
		if p.Type == Bool {
			combiners = []Op{And, Or}
		}
		return p.Fields == nil && (p.Role != Reduction || slices.Contains(combiners, p.Combine))
	}
	var types []Type
	for _, f := range p.Fields {
		if f.Offset%f.Type.Size() != 0 || f.Offset+f.Type.Size() > p.Bytes {
			return false
		}
		types = append(types, f.Type)
	}
	if p.Combiner == nil || !p.Combiner.IsFunction() {
		return false
	}
	in, out := p.Combiner.Signature()
	return slices.Equal(in, slices.Concat(types, types)) && slices.Equal(out, types)
}

// IsFunction reports whether k is valid, pure and cannot fault.
func (k *Kernel) IsFunction() bool {
	if k.Rank > 0 || k.Threaded || slices.ContainsFunc(k.Params, func(p Param) bool { return p.Role != Scalar || p.Type == Void }) || k.Verify() != nil {
		return false
	}
	for v := range k.Instrs() {
		if v.HasEffect() && (!v.Op.IsTerminator() || v.Op == Panic) {
			return false
		}
	}
	return true
}

// Signature returns the types of a function's parameters and results.
func (k *Kernel) Signature() (in, out []Type) {
	for _, p := range k.Params {
		in = append(in, p.Type)
	}
	for _, b := range k.Blocks {
		if end := b.Terminator(); end.Op == Return {
			return in, typesOf(end.Args)
		}
	}
	return in, nil
}

func (k *Kernel) verifyBlocks() error {
	if len(k.Blocks) == 0 {
		return errors.New("no blocks")
	}
	for _, b := range k.Blocks {
		end := slices.IndexFunc(b.Instrs, func(v *Value) bool { return v.Op.IsTerminator() })
		if end < 0 || end != len(b.Instrs)-1 {
			return fmt.Errorf("b%d does not end at its only terminator", b.ID)
		}
	}
	for id, preds := range k.Predecessors() {
		switch {
		case id == 0 && len(preds)+len(k.Blocks[0].Params) > 0:
			return errors.New("the entry has predecessors or parameters")
		case id > 0 && (len(preds) == 0 || preds[0].ID >= id):
			return fmt.Errorf("b%d is not reached from an earlier block", id)
		}
	}
	return nil
}

func (k *Kernel) verifyInstrs() error {
	idom := k.Dominators()
	home := map[*Value]int{}
	for _, b := range k.Blocks {
		for i, v := range slices.Concat(b.Params, b.Instrs) {
			for _, a := range v.Args {
				if at, defined := home[a]; !defined || !idom.Dominates(at, b.ID) {
					return fmt.Errorf("%v: v%d does not dominate this use", v, a.ID)
				}
			}
			if (v.Op == Phi) != (i < len(b.Params)) || !k.wellTyped(v) {
				return fmt.Errorf("%v: wrong operands", v)
			}
			home[v] = b.ID
		}
	}
	return nil
}
