package ir

import "slices"

// Clone returns a copy of k that shares no block or value with it, and has the same IDs.
func (k *Kernel) Clone() *Kernel {
	clone := *k
	clone.Params = slices.Clone(k.Params)
	clone.Blocks = make([]*Block, len(k.Blocks))
	blocks := make([]Block, len(k.Blocks))
	values := make([]Value, k.Values)

	// counterparts maps values of k to those of the clone, which may not be filled in yet.
	counterparts := func(originals []*Value) []*Value {
		copies := slices.Clone(originals)
		for i, v := range originals {
			copies[i] = &values[v.ID]
		}
		return copies
	}
	for id, b := range k.Blocks {
		blocks[id] = Block{ID: id, Params: counterparts(b.Params), Instrs: counterparts(b.Instrs)}
		clone.Blocks[id] = &blocks[id]
		for _, phi := range b.Params {
			values[phi.ID] = *phi
		}
	}
	for v := range k.Instrs() {
		w := &values[v.ID]
		*w = *v
		w.Args = counterparts(v.Args)
		w.Targets = slices.Clone(v.Targets)
		for i, target := range v.Targets {
			w.Targets[i] = &blocks[target.ID]
		}
	}
	return &clone
}
