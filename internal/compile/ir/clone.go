package ir

import "slices"

// Clone returns a copy of k that has the same IDs, and whose parameters, blocks and values can be modified.
func (k *Kernel) Clone() *Kernel {
	clone := *k
	clone.Params = slices.Clone(k.Params)
	clone.Blocks = make([]*Block, len(k.Blocks))
	for id := range clone.Blocks {
		clone.Blocks[id] = &Block{ID: id}
	}

	copies := make([]*Value, k.Values) // by ID
	copiesOf := func(originals []*Value) []*Value {
		values := slices.Clone(originals)
		for i, v := range originals {
			values[i] = copies[v.ID]
		}
		return values
	}
	for id, b := range k.Blocks {
		for original := range b.Values() {
			v := *original
			v.Args = copiesOf(original.Args)
			v.Targets = slices.Clone(original.Targets)
			for i, target := range original.Targets {
				v.Targets[i] = clone.Blocks[target.ID]
			}
			copies[v.ID] = &v
		}
		clone.Blocks[id].Params = copiesOf(b.Params)
		clone.Blocks[id].Instrs = copiesOf(b.Instrs)
	}
	return &clone
}
