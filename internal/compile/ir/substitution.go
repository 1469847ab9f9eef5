package ir

// A Substitution maps values to their replacements, which may have replacements of their own.
type Substitution map[*Value]*Value

// Of returns what stands for v in the end. That is v itself if it has no replacement.
func (s Substitution) Of(v *Value) *Value {
	for s[v] != nil {
		v = s[v]
	}
	return v
}

// Rewrite replaces the arguments of v, in place.
func (s Substitution) Rewrite(v *Value) {
	for i, arg := range v.Args {
		v.Args[i] = s.Of(arg)
	}
}

// Apply replaces the arguments of every instruction, in place.
func (s Substitution) Apply(k *Kernel) {
	if len(s) == 0 {
		return
	}
	for v := range k.Instrs() {
		s.Rewrite(v)
	}
}
