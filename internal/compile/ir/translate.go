package ir

// Translate returns a simplified and verified copy of k that has other parameters, one for each of k's.
//
// It calls instr for every instruction but jumps and branches, after those that it uses, and with
// arguments that are already copies. That writes what takes the instruction's place, which may span
// several blocks, and returns its result.
func (k *Kernel) Translate(params []Param, instr func(*Builder, Value) *Value) (*Kernel, error) {
	c := newCopier(k)
	c.kernel.Params = params
	c.instr = func(_ *Value, v Value) *Value { return instr(c.Builder, v) }
	translated := c.all(k)
	return translated, translated.Verify()
}
