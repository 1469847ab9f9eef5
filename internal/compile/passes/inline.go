package passes

// A kernel only names the library functions that it calls, and an emitter knows nothing of the
// library. InlineCalls puts each function's body in the place of its call:
//
//	before                            after
//	array "x" u64 0                   array "x" u64 0
//	b0:                               b0:
//	  v0 = load u64 p0                  v0 = load u64 p0
//	  v1 = call u64 0 v0 v0 "Mul"       v1 = mulhigh u64 v0 v0
//	  v2 = call u64 1 v0 v0 "Mul"       v2 = mul u64 v0 v0
//	  print v1 v2 "%v,%v"               print v1 v2 "%v,%v"
//	  return                            return
//
// A function with several results has a Call for each, as here. So calls in one block
// that have the same name and arguments share one copy of the body.
//
// It is legal on any kernel, scheduled or not, since library functions are pure.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// InlineCalls returns k without any Call, in it or in the functions that it invokes.
// A body's instructions have the position of its call. Whatever had a call is also pruned.
func InlineCalls(k *ir.Kernel) *ir.Kernel {
	inlined := *k
	if k.Count(ir.Call) > 0 {
		c := newCopier(ir.NewBuilder(k), k)
		c.replace = newInliner(c).replace
		c.copyBlocks()
		inlined = *c.Finish()
		pruneInPlace(&inlined)
	}
	inlined.Entry.Functions = nil
	for _, fn := range k.Entry.Functions {
		inlined.Entry.Functions = append(inlined.Entry.Functions, InlineCalls(fn))
	}
	return &inlined
}

// An inliner replaces the calls that a copier meets.
type inliner struct {
	copier  *copier
	first   map[*ir.Value]*ir.Value   // for each call of the source, the first of its block with the same name and arguments
	results map[*ir.Value][]*ir.Value // for each of those first calls, all the results of its function
}

func newInliner(c *copier) inliner {
	in := inliner{copier: c, first: map[*ir.Value]*ir.Value{}, results: map[*ir.Value][]*ir.Value{}}
	for _, b := range c.source.Blocks {
		var calls []*ir.Value
		for _, v := range b.Instrs {
			if v.Op != ir.Call {
				continue
			}
			calls = append(calls, v)
			isSame := func(call *ir.Value) bool { return call.Callee() == v.Callee() && slices.Equal(call.Args, v.Args) }
			in.first[v] = calls[slices.IndexFunc(calls, isSame)]
		}
	}
	return in
}

// replace serves as that of the copier.
func (in inliner) replace(original *ir.Value, v ir.Value) *ir.Value {
	if v.Op != ir.Call {
		return in.copier.Emit(v)
	}
	first := in.first[original]
	if first == original {
		in.results[first] = InlineBody(in.copier.Builder, v.Callee(), v.Args)
	}
	return in.results[first][v.Imm]
}

// InlineBody writes the body of a pure function at the builder's position, with its own calls
// inlined too, and returns its results. It leaves the builder in a new block that follows the body.
func InlineBody(b *ir.Builder, fn *ir.Kernel, args []*ir.Value) (results []*ir.Value) {
	_, resultTypes := fn.Signature()
	var resultVars []*ir.Var
	for _, t := range resultTypes {
		resultVars = append(resultVars, ir.NewVar(t))
	}
	next := b.NewBlock()

	c := newCopier(b, fn)
	c.ignoresPositions = true
	calls := newInliner(c)
	c.replace = func(original *ir.Value, v ir.Value) *ir.Value {
		switch v.Op {
		case ir.Arg:
			return args[v.Param]
		case ir.Return:
			for i, variable := range resultVars {
				b.Set(variable, v.Args[i])
			}
			b.Jump(next)
			return nil
		}
		return calls.replace(original, v)
	}
	c.copyBlocks()

	b.Enter(next)
	for _, variable := range resultVars {
		results = append(results, b.Get(variable))
	}
	return results
}
