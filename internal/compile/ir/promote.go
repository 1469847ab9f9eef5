package ir

// promote returns k with registers in place of each local that is only accessed
// at constant offsets. That can make more offsets constant, so it repeats.
func (k *Kernel) promote() *Kernel {
	stays := make([]bool, len(k.Params))
	for i, p := range k.Params {
		stays[i] = p.Role != Local
	}
	type scalar struct {
		param  int
		offset uint64
	}
	vars, byParam := map[scalar]*Var{}, make([][]*Var, len(k.Params))
	for v := range k.Instrs() {
		if v.Op != Load && v.Op != Store || k.Params[v.Param].Role != Local {
			continue
		}
		if s := (scalar{v.Param, v.Args[0].Imm}); v.Args[0].Op != Const {
			stays[v.Param] = true
		} else if t := v.Accessed(); vars[s] == nil {
			vars[s] = NewVar(t)
			byParam[v.Param] = append(byParam[v.Param], vars[s])
		} else if vars[s].typ != t { // behind a check that fails
			stays[v.Param] = true
		}
	}

	c, renumbered := newCopier(k), make([]int, len(k.Params))
	c.kernel.Params = nil
	for i, p := range k.Params {
		if renumbered[i] = len(c.kernel.Params); stays[i] {
			c.kernel.Params = append(c.kernel.Params, p)
		}
	}
	if len(c.kernel.Params) == len(k.Params) {
		return k
	}
	c.instr = func(original *Value, v Value) *Value {
		switch {
		case !v.Op.has(hasParam):
			return c.Emit(v)
		case stays[v.Param]:
			v.Param = renumbered[v.Param]
			return c.Emit(v)
		case v.Op == Load:
			return c.Get(vars[scalar{v.Param, original.Args[0].Imm}])
		case v.Op == Store:
			c.Set(vars[scalar{v.Param, original.Args[0].Imm}], v.Args[1])
		default:
			for _, x := range byParam[v.Param] {
				c.Set(x, c.Const(x.typ, 0))
			}
		}
		return nil
	}
	return c.all(k).promote()
}

// Accessed returns the type of the scalar that a Load, Store or Atomic accesses.
func (v *Value) Accessed() Type {
	if v.Op == Store {
		return v.Args[len(v.Args)-1].Type
	}
	return v.Type
}
