package plan

import "github.com/braid-gpu/braid/internal/compile/ir"

// Races reports whether two uses of one buffer may access an element, one of them writing
// it, and not both atomically. It takes far longer than comparing their views.
func (u Use) Races(other Use) bool {
	others := other.touches()
	for _, a := range u.touches() {
		for _, b := range others {
			bothAtomic := a.Atomic && b.Atomic
			if (a.Access|b.Access)&ir.Writes != 0 && !bothAtomic && a.Box.Overlaps(b.Box) {
				return true
			}
		}
	}
	return false
}
