package ir

// This file checks the structure of a kernel. typecheck.go checks the operands of each instruction.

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
	// Each step relies on what those before it have checked.
	steps := []func() error{k.verifyParams, k.verifyFunctions, k.verifyTerminators, k.verifyEdges, k.verifyValues}
	for _, step := range steps {
		if err := step(); err != nil {
			return fmt.Errorf("ir: kernel %q: %w", k.Name, err)
		}
	}
	return nil
}

func (k *Kernel) verifyParams() error {
	if k.Scheduled { // those of its sources have been checked
		return nil
	}
	for i, p := range k.Params {
		precedesPassed := !p.Role.IsPassed() && i < len(k.Passed())
		lacksBlock := p.Role == Shared && !k.Threaded
		if precedesPassed || lacksBlock || !p.isWellFormed() {
			return fmt.Errorf("parameter %q is malformed", p.Name)
		}
	}
	return nil
}

func (p Param) isWellFormed() bool {
	switch {
	case p.Rank > MaxRank:
		return false
	case p.Role == Table && len(p.Data) != p.Bytes, p.Role != Table && p.Data != "":
		return false
	case p.Role.Combines():
		return p.combinesProperly()
	case p.Fields != nil:
		return false
	}
	return p.Role.IsPassed() || p.IsAggregate()
}

func (p Param) combinesProperly() bool {
	isForNumbers := p.Combine == Add || p.Combine == Min || p.Combine == Max
	switch {
	case p.Role == Keyed:
		return p.Rank == 1 && numbers.has(p.Type) && p.Fields == nil && isForNumbers
	case p.IsAggregate() && p.HasOperation(): // as for a complex number
		return p.fieldsFit() && p.Combine == Add && !slices.Contains(fieldTypes(p.Fields), Bool)
	case p.IsAggregate():
		return p.fieldsFit() && p.combinerFits()
	case p.Fields != nil:
		return false
	case p.Type == Bool:
		return p.Combine == And || p.Combine == Or
	}
	return isForNumbers
}

// fieldsFit reports whether each field of a reduction is aligned, and lies within the aggregate.
func (p Param) fieldsFit() bool {
	for _, f := range p.Fields {
		size := f.Type.Size()
		if f.Offset%size != 0 || f.Offset+size > p.Bytes {
			return false
		}
	}
	return true
}

// combinerFits reports whether a reduction has a function from two sets of its fields to one.
func (p Param) combinerFits() bool {
	if p.Combiner == nil || !p.Combiner.IsCombiner() {
		return false
	}
	if p.Role == Accumulator && !p.Combiner.IsFunction() {
		return false
	}
	fields := fieldTypes(p.Fields)
	in, out := p.Combiner.Signature()
	return slices.Equal(in, slices.Concat(fields, fields)) && slices.Equal(out, fields)
}

// verifyFunctions checks the functions that a scheduled kernel invokes.
func (k *Kernel) verifyFunctions() error {
	for _, fn := range k.Entry.Functions {
		if err := fn.Verify(); err != nil {
			return err
		}
	}
	return nil
}

func (k *Kernel) verifyTerminators() error {
	if len(k.Blocks) == 0 {
		return errors.New("no blocks")
	}
	for _, b := range k.Blocks {
		first := slices.IndexFunc(b.Instrs, func(v *Value) bool { return v.Op.IsTerminator() })
		if first < 0 || first != len(b.Instrs)-1 {
			return fmt.Errorf("b%d does not end at its only terminator", b.ID)
		}
	}
	return nil
}

// verifyEdges checks that the blocks are in an order that Dominators can work with.
func (k *Kernel) verifyEdges() error {
	preds := k.Predecessors()
	if len(preds[0]) > 0 || len(k.Blocks[0].Params) > 0 {
		return errors.New("the entry has predecessors or parameters")
	}
	for id := 1; id < len(preds); id++ {
		if len(preds[id]) == 0 || preds[id][0].ID >= id {
			return fmt.Errorf("b%d is not reached from an earlier block", id)
		}
	}
	return nil
}

func (k *Kernel) verifyValues() error {
	dominators := k.Dominators()
	definedIn := map[*Value]int{} // the ID of the block of each value that has been seen
	for _, b := range k.Blocks {
		for i, v := range slices.Concat(b.Params, b.Instrs) {
			for _, arg := range v.Args {
				home, isDefined := definedIn[arg]
				if !isDefined || !dominators.Dominates(home, b.ID) {
					return fmt.Errorf("%v: v%d does not dominate this use", v, arg.ID)
				}
			}
			isParam := i < len(b.Params)
			if isParam != (v.Op == Phi) || !k.wellTyped(v) {
				return fmt.Errorf("%v: wrong operands", v)
			}
			definedIn[v] = b.ID
		}
	}
	return nil
}
