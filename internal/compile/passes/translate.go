package passes

import "github.com/braid-gpu/braid/internal/compile/ir"

// Translate returns a simplified and verified copy of k that has other parameters, one for each of k's.
//
// It calls instr for every instruction but jumps and branches, after those that it uses, and with
// arguments that are already copies. That writes what takes the instruction's place, which may span
// several blocks, and returns its result.
func Translate(k *ir.Kernel, params []ir.Param, instr func(*ir.Builder, ir.Value) *ir.Value) (*ir.Kernel, error) {
	signature := *k
	signature.Params = params
	c := newCopier(ir.NewBuilder(&signature), k)
	c.replace = func(_ *ir.Value, v ir.Value) *ir.Value { return instr(c.Builder, v) }
	c.copyBlocks()
	translated := c.Finish()
	simplifyInPlace(translated)
	return translated, translated.Verify()
}
