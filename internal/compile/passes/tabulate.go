package passes

// A literal such as w := [256]uint32{…} is a local that every index fills anew, with a store for
// each element, only to read one or two of them. Tabulate makes it a table, which is filled once:
//
//	before                            after
//	array "x" u8 0                    array "x" u8 0
//	local "w" 2                       table "w" 2
//	b0:                                 data 0007
//	  v0 = index i64 0                b0:
//	  v1 = const i64 1                  v0 = index i64 0
//	  v2 = const u8 7                   v1 = load u8 p1 v0
//	  clear p1                          store p0 v1
//	  store p1 v1 v2                    return
//	  v3 = load u8 p1 v0
//	  store p0 v3
//	  return
//
// That is legal if every store to the local is of a constant at a constant offset, and all its
// stores and clears stand in one block, with no load of it between them. However often that
// block runs, it then leaves the same bytes, and no load can see it half done. A load that
// comes before its first run could read anything, as a local is unspecified until it is written.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Tabulate returns k with a table in place of each local that only ever holds the same constants,
// as far as the limit on tables allows. If it makes any, it also simplifies and promotes.
func Tabulate(k *ir.Kernel) *ir.Kernel {
	// One local may be filled from another, so making the first a table can make the second constant.
	for {
		tables := findConstantLocals(k)
		if len(tables) == 0 {
			return k
		}
		k = Promote(withTables(k, tables))
	}
}

// A filling is how a kernel writes one local.
type filling struct {
	writes   []*ir.Value // the stores and clears, in order
	block    *ir.Block   // that holds the first of them
	isOver   bool        // a load has followed them
	isVaried bool        // the local can hold different bytes at different loads
}

// note takes each instruction that names the local, in order, with its block.
func (f *filling) note(v *ir.Value, b *ir.Block, local ir.Param) {
	if v.Op == ir.Load {
		f.isOver = f.block != nil
		return
	}
	if f.block == nil {
		f.block = b
	}
	writesConstant := v.Op == ir.Clear || v.Op == ir.Store && isWithin(v, local) && isLiteral(v.Stored())
	if !writesConstant || f.isOver || b != f.block {
		f.isVaried = true
	}
	f.writes = append(f.writes, v)
}

// isLiteral reports whether v is a constant, or the NaN with constant bits that folding leaves to be computed.
func isLiteral(v *ir.Value) bool {
	return v.Op == ir.Const || v.Op == ir.Bitcast && v.Args[0].Op == ir.Const
}

// bitsOfLiteral returns the bits of a value of which isLiteral holds.
func bitsOfLiteral(v *ir.Value) uint64 {
	if v.Op == ir.Bitcast {
		return v.Args[0].Imm
	}
	return v.Imm
}

// isConstant reports whether the local can be a table. One that has no store is not worth it.
func (f *filling) isConstant() bool {
	return !f.isVaried && slices.ContainsFunc(f.writes, func(v *ir.Value) bool { return v.Op == ir.Store })
}

// tableFor returns the table that holds what the writes leave in a local.
func (f *filling) tableFor(local ir.Param) ir.Param {
	data := make([]byte, local.Bytes)
	for _, v := range f.writes {
		if v.Op == ir.Clear {
			clear(data)
		} else {
			v.Accessed().Encode(data[v.Args[0].Imm:], bitsOfLiteral(v.Stored()))
		}
	}
	return ir.Param{Name: local.Name, Role: ir.Table, Bytes: local.Bytes, Data: string(data)}
}

// findConstantLocals returns the table for each local that is to become one, by parameter.
func findConstantLocals(k *ir.Kernel) map[int]ir.Param {
	fillings := make([]filling, len(k.Params))
	for _, b := range k.Blocks {
		for _, v := range b.Instrs {
			if v.Op.HasParam() && k.Params[v.Param].Role == ir.Local {
				fillings[v.Param].note(v, b, k.Params[v.Param])
			}
		}
	}
	tables := map[int]ir.Param{}
	room := ir.MaxTableBytes - k.BytesOf(ir.Table)
	for i, p := range k.Params {
		hasKnownSize := p.Layout == "" // in a template it may not
		if fillings[i].isConstant() && hasKnownSize && p.PaddedBytes() <= room {
			tables[i] = fillings[i].tableFor(p)
			room -= p.PaddedBytes()
		}
	}
	return tables
}

// withTables returns a simplified copy of k that has some tables in place of locals, and lacks the writes of those.
func withTables(k *ir.Kernel, tables map[int]ir.Param) *ir.Kernel {
	k = k.Clone()
	for i, table := range tables {
		k.Params[i] = table
	}
	writesTable := func(v *ir.Value) bool { return v.Op.WritesParam() && isTable(k.Params[v.Param]) }
	for _, b := range k.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, writesTable)
	}
	simplifyInPlace(k)
	return k
}
