package passes

import "github.com/braid-gpu/braid/internal/compile/ir"

// Promote returns k with registers in place of each local that is only accessed
// at constant offsets. That can make more offsets constant, so it repeats.
func Promote(k *ir.Kernel) *ir.Kernel {
	stays := make([]bool, len(k.Params))
	for i, p := range k.Params {
		stays[i] = p.Role != ir.Local
	}
	type scalar struct {
		param  int
		offset uint64
	}
	vars, byParam := map[scalar]*ir.Var{}, make([][]*ir.Var, len(k.Params))
	for v := range k.Instrs() {
		if v.Op != ir.Load && v.Op != ir.Store || k.Params[v.Param].Role != ir.Local {
			continue
		}
		if s := (scalar{v.Param, v.Args[0].Imm}); v.Args[0].Op != ir.Const {
			stays[v.Param] = true
		} else if t := v.Accessed(); vars[s] == nil {
			vars[s] = ir.NewVar(t)
			byParam[v.Param] = append(byParam[v.Param], vars[s])
		} else if vars[s].Type() != t { // behind a check that fails
			stays[v.Param] = true
		}
	}

	head, renumbered := *k, make([]int, len(k.Params))
	head.Params = nil
	for i, p := range k.Params {
		if renumbered[i] = len(head.Params); stays[i] {
			head.Params = append(head.Params, p)
		}
	}
	if len(head.Params) == len(k.Params) {
		return k
	}
	c := NewCopier(ir.NewBuilder(&head), k)
	c.Instr = func(original *ir.Value, v ir.Value) *ir.Value {
		switch {
		case !v.Op.HasParam():
			return c.Emit(v)
		case stays[v.Param]:
			v.Param = renumbered[v.Param]
			return c.Emit(v)
		case v.Op == ir.Load:
			return c.Get(vars[scalar{v.Param, original.Args[0].Imm}])
		case v.Op == ir.Store:
			c.Set(vars[scalar{v.Param, original.Args[0].Imm}], v.Args[1])
		default:
			for _, x := range byParam[v.Param] {
				c.Set(x, c.Const(x.Type(), 0))
			}
		}
		return nil
	}
	return Promote(c.all(k))
}
