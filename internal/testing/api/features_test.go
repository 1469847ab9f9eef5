package api_test

// This file lists what packages export, a line for each feature, such that a
// compatible change only adds lines. The names of parameters are left out, and
// type parameters are numbered.

import (
	"fmt"
	"go/types"
	"path"
	"slices"
	"strings"
)

func isInternal(pkg string) bool { return strings.Contains(pkg+"/", "/internal/") }

type lister struct {
	aliases map[*types.TypeName]*types.TypeName // from an internal type to its public name
	pkg     *types.Package
	lines   []string
	hidden  []string
}

// features also returns the internal and unexported types that the features mention.
func features(pkgs ...*types.Package) (lines, hidden []string) {
	l := lister{aliases: map[*types.TypeName]*types.TypeName{}}
	var exported []types.Object
	for _, pkg := range pkgs {
		for _, name := range pkg.Scope().Names() {
			if obj := pkg.Scope().Lookup(name); obj.Exported() {
				exported = append(exported, obj)
			}
		}
	}
	for _, obj := range exported {
		if name, ok := obj.(*types.TypeName); ok && name.IsAlias() {
			if target, ok := types.Unalias(name.Type()).(*types.Named); ok && target.Obj().Pkg() != nil && isInternal(target.Obj().Pkg().Path()) {
				l.aliases[target.Obj()] = name
			}
		}
	}
	for _, obj := range exported {
		l.pkg = obj.Pkg()
		l.object(obj)
	}
	slices.Sort(l.lines)
	return l.lines, l.hidden
}

func (l *lister) add(format string, args ...any) {
	l.lines = append(l.lines, strings.TrimPrefix(l.pkg.Path(), path.Dir(module)+"/")+": "+fmt.Sprintf(format, args...))
}

func (l *lister) object(obj types.Object) {
	switch obj := obj.(type) {
	case *types.Const:
		l.add("const %s %s = %s", obj.Name(), l.spell(obj.Type()), obj.Val().ExactString())
	case *types.Var:
		l.add("var %s %s", obj.Name(), l.spell(obj.Type()))
	case *types.Func:
		l.add("func %s%s%s", obj.Name(), l.typeParams(obj.Signature().TypeParams()), l.signature(obj.Signature()))
	case *types.TypeName:
		if named, ok := types.Unalias(obj.Type()).(*types.Named); ok && (named.Obj() == obj || l.aliases[named.Obj()] == obj) {
			l.definition(obj.Name(), named)
		} else {
			l.add("type %s = %s", obj.Name(), l.spell(obj.Type()))
		}
	}
}

func (l *lister) definition(name string, t *types.Named) {
	head := "type " + name + l.typeParams(t.TypeParams())
	switch under := t.Underlying().(type) {
	case *types.Struct:
		l.add("%s struct", head)
		if types.Comparable(t) {
			l.add("%s struct, comparable", head)
		}
		for field := range under.Fields() {
			if field.Exported() {
				l.add("%s struct, field %s %s", head, field.Name(), l.spell(field.Type()))
			}
		}
	case *types.Interface:
		// One line holds all of an interface that users can implement, so that it cannot grow.
		if !slices.ContainsFunc(slices.Collect(under.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
			l.add("%s %s", head, l.spell(under))
			return
		}
		l.add("%s interface, sealed", head)
	default:
		l.add("%s %s", head, l.spell(under))
	}
	for receiver, set := range map[string]*types.MethodSet{name: types.NewMethodSet(t), "*" + name: types.NewMethodSet(types.NewPointer(t))} {
		for method := range set.Methods() {
			m := method.Obj().(*types.Func)
			if m.Exported() && (receiver == name || types.NewMethodSet(t).Lookup(nil, m.Name()) == nil) {
				l.add("method (%s) %s%s", receiver, m.Name(), l.signature(m.Signature()))
			}
		}
	}
}

func (l *lister) typeParams(params *types.TypeParamList) string {
	var list []string
	for p := range params.TypeParams() {
		list = append(list, l.spell(p)+" "+l.spell(p.Constraint()))
	}
	return bracket(list)
}

func bracket(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}

func (l *lister) signature(s *types.Signature) string {
	spellAll := func(tuple *types.Tuple) (list []string) {
		for v := range tuple.Variables() {
			list = append(list, l.spell(v.Type()))
		}
		return list
	}
	params, results := spellAll(s.Params()), spellAll(s.Results())
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := "(" + strings.Join(params, ", ") + ") "
	if len(results) > 1 {
		return text + "(" + strings.Join(results, ", ") + ")"
	}
	return strings.TrimSpace(text + strings.Join(results, ""))
}

func (l *lister) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return fmt.Sprint("$", t.Index())
	case *types.Pointer:
		return "*" + l.spell(t.Elem())
	case *types.Slice:
		return "[]" + l.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), l.spell(t.Elem()))
	case *types.Map:
		return "map[" + l.spell(t.Key()) + "]" + l.spell(t.Elem())
	case *types.Signature:
		return "func" + l.signature(t)
	case *types.Named:
		return l.named(t)
	case *types.Interface:
		return l.whole(t)
	default:
		return types.TypeString(t, l.qualifier)
	}
}

func (l *lister) qualifier(pkg *types.Package) string {
	if pkg.Path() == l.pkg.Path() {
		return ""
	}
	return pkg.Name()
}

func (l *lister) named(t *types.Named) string {
	obj := t.Obj()
	if alias := l.aliases[obj]; alias != nil {
		obj = alias
	}
	name := obj.Name()
	if pkg := obj.Pkg(); pkg != nil {
		if !obj.Exported() || isInternal(pkg.Path()) {
			l.hidden = append(l.hidden, t.String())
		}
		name = strings.TrimPrefix(l.qualifier(pkg)+"."+name, ".")
	}
	var args []string
	for arg := range t.TypeArgs().Types() {
		args = append(args, l.spell(arg))
	}
	return name + bracket(args)
}

func (l *lister) whole(t *types.Interface) string {
	if t.Empty() {
		return "any"
	}
	var parts []string
	for embedded := range t.EmbeddedTypes() {
		parts = append(parts, l.spell(embedded))
	}
	for m := range t.Methods() {
		parts = append(parts, m.Name()+l.signature(m.Signature()))
	}
	return "interface { " + strings.Join(parts, "; ") + " }"
}
