package ir

// A Substitution maps values to their replacements.
type Substitution map[*Value]*Value

// Of returns what stands for v.
func (s Substitution) Of(v *Value) *Value {
	for s[v] != nil {
		v = s[v]
	}
	return v
}

// Rewrite replaces the arguments of v.
func (s Substitution) Rewrite(v *Value) {
	for i, a := range v.Args {
		v.Args[i] = s.Of(a)
	}
}

// Apply replaces the arguments of every instruction.
func (s Substitution) Apply(k *Kernel) {
	for v := range k.Instrs() {
		s.Rewrite(v)
	}
}
