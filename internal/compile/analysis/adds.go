package analysis

import "github.com/braid-gpu/braid/internal/compile/ir"

// OnlyAdds reports whether a parameter is an array of integers of 32 or 64 bits
// to which the kernel adds atomically, and with which it does nothing else.
func OnlyAdds(k *ir.Kernel, param int) bool {
	p := k.Params[param]
	if p.Role != ir.Array || !p.Type.IsInt() || p.Size() < 4 {
		return false
	}
	adds := false
	for v := range k.Instrs() {
		if !v.Op.HasLocation() || v.Param != param {
			continue
		}
		if v.Op != ir.Atomic || v.Text != "add" {
			return false
		}
		adds = true
	}
	return adds
}
