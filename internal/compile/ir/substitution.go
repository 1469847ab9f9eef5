package ir

// A Substitution maps values to their replacements, which may have replacements of their own.
// A value's replacement must not be changed once it is set.
type Substitution map[*Value]*Value

// Of returns what stands for v in the end. That is v itself if it has no replacement.
//
// It maps each value on the way straight to the last, so that no chain is followed twice. A variable
// that is read after each of a thousand checks makes a chain with a link for every one of them.
func (s Substitution) Of(v *Value) *Value {
	last := v
	for s[last] != nil {
		last = s[last]
	}
	for v != last {
		next := s[v]
		s[v] = last
		v = next
	}
	return last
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
