package analysis

// This file lets one program serve several launches of a kernel.

// And returns what both p and q show, of the same kernel.
func (p Proof) And(q Proof) Proof {
	both := []byte(p)
	for id := range both {
		if both[id] != q.about(id) {
			both[id] = showsNothing
		}
	}
	return Proof(both)
}
