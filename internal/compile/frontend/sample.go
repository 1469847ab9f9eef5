package frontend

// This file makes up the arguments and type arguments with which a helper is checked.
//
// A number will do for most constraints. For the others it defines a type that has the constraint's
// first term as its underlying type, and its methods without bodies. For
//
//	func Total[S ~[]E, E interface{ Mass() float64 }](s S) float64
//
// those are type S []E, and type E uint8 with a method Mass. A call of such a method gives a made-up value.

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// sampleCount is every integer, length and capacity that is made up. A helper may
// pass it to make, or append to it, since a kernel may call that with constants.
const sampleCount = 4

// sampleValue returns a value of a type. Its references lead nowhere, and its floats are zero.
func (f *frame) sampleValue(t types.Type) value {
	var fill func(v value) value
	fill = func(v value) value {
		switch {
		case v.word != nil && v.word.Type.IsInt():
			return scalar(f.Const(v.word.Type, sampleCount))
		case v.ref != nil:
			r := v.ref.withLength(f.Const(ir.I64, sampleCount))
			r.columns = r.length
			return reference(r)
		}
		for i, part := range v.parts {
			v.parts[i] = fill(part)
		}
		return v
	}
	return fill(f.zero(t))
}

// samples gives the type that stands for each type parameter.
type samples map[*types.TypeParam]types.Type

// sampleTypeArgs returns types that probably satisfy some parameters of a function in a package.
func (p *program) sampleTypeArgs(params *types.TypeParamList, pkg *types.Package) (args []types.Type) {
	chosen := samples{}
	var exact []*types.TypeParam   // those that must be the very type that their term is
	var defined []*types.TypeParam // those that get a type of their own
	for param := range params.TypeParams() {
		numbers := numbersAllowedBy(param)
		switch term := firstTerm(param.Constraint()); {
		case term != nil && len(numbers) > 0:
			chosen[param] = numbers[0]
		case term != nil && !term.Tilde():
			exact = append(exact, param)
		default:
			chosen[param] = declareType(param.Obj().Name(), packageOfMethods(param, pkg))
			defined = append(defined, param)
		}
	}
	for _, param := range exact {
		chosen[param] = chosen.in(firstTerm(param.Constraint()).Type())
	}
	for _, param := range defined {
		var underlying types.Type = types.Typ[types.Uint8]
		if term := firstTerm(param.Constraint()); term != nil {
			underlying = chosen.in(term.Type())
		}
		chosen[param].(*types.Named).SetUnderlying(underlying)
	}
	for param := range params.TypeParams() {
		// The methods of a constraint such as interface{ *T; Step() } go to the type that stands for T.
		isMadeUp := func(other *types.TypeParam) bool { return chosen[other] == gotype.Pointee(chosen[param]) }
		if slices.ContainsFunc(defined, isMadeUp) {
			p.addSampleMethods(chosen, param)
		}
		args = append(args, chosen[param])
	}
	return args
}

// declareType returns a new type that has no underlying one yet. It has a scope to itself, so it hides nothing.
func declareType(name string, pkg *types.Package) *types.Named {
	obj := types.NewTypeName(token.NoPos, pkg, name, nil)
	types.NewScope(pkg.Scope(), token.NoPos, token.NoPos, "sample").Insert(obj)
	return types.NewNamed(obj, nil, nil)
}

// firstTerm returns the first type that a constraint lists, or nil.
func firstTerm(constraint types.Type) *types.Term {
	for term := range termsOf(constraint) {
		return term
	}
	return nil
}

// packageOfMethods returns the package in which a type must be for it to have a constraint's methods, if they decide that.
func packageOfMethods(param *types.TypeParam, otherwise *types.Package) *types.Package {
	for method := range param.Underlying().(*types.Interface).Methods() {
		if !method.Exported() {
			return method.Pkg()
		}
	}
	return otherwise
}

func (p *program) addSampleMethods(chosen samples, param *types.TypeParam) {
	named := gotype.Pointee(chosen[param]).(*types.Named)
	pkg := named.Obj().Pkg()
	for wanted := range param.Underlying().(*types.Interface).Methods() {
		sig := chosen.in(wanted.Signature()).(*types.Signature)
		receiver := types.NewParam(token.NoPos, pkg, "", chosen[param])
		sig = types.NewSignatureType(receiver, nil, nil, sig.Params(), sig.Results(), sig.Variadic())
		method := types.NewFunc(token.NoPos, pkg, wanted.Name(), sig)
		named.AddMethod(method)
		p.sampleMethods[method] = true
	}
}

// isSampleMethod reports whether a function is a method of a type that was made up.
func (p *program) isSampleMethod(fn *ssa.Function) bool {
	return fn.Blocks == nil && p.sampleMethods[fn.Object()]
}

// in returns a type with the samples in place of their type parameters. It leaves
// alone the kinds of type that kernels do not have, and structs that have no name.
func (s samples) in(t types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if s[t] != nil {
			return s[t]
		}
	case *types.Pointer:
		return types.NewPointer(s.in(t.Elem()))
	case *types.Slice:
		return types.NewSlice(s.in(t.Elem()))
	case *types.Array:
		return types.NewArray(s.in(t.Elem()), t.Len())
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, s.inTuple(t.Params()), s.inTuple(t.Results()), t.Variadic())
	case *types.Named:
		var args []types.Type
		for arg := range t.TypeArgs().Types() {
			args = append(args, s.in(arg))
		}
		if args != nil {
			instance, _ := types.Instantiate(nil, t.Origin(), args, false) // only validating can fail
			return instance
		}
	}
	return t
}

func (s samples) inTuple(tuple *types.Tuple) *types.Tuple {
	var list []*types.Var
	for v := range tuple.Variables() {
		list = append(list, types.NewParam(token.NoPos, v.Pkg(), v.Name(), s.in(v.Type())))
	}
	return types.NewTuple(list...)
}
