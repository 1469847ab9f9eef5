package ir

// Passes reports whether p shows that a check cannot fail.
func (p Proof) Passes(check *Value) bool { return p.shows(check, passes) }
