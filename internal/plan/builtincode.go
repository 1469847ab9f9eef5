package plan

// This file builds the kernels that copy, exchange and fill words.

import (
	"fmt"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// A builtinKind is what a built-in kernel does.
type builtinKind uint8

const (
	// copy(i…, dst, src) does dst[i…] = src[i…].
	copyWords builtinKind = iota
	// exchange(i…, dst, src) does dst[i…], src[i…] = src[i…], dst[i…].
	exchangeWords
	// fill(i…, j, dst, period, w…) does dst[i…, j*period+n] = w[n] for each n.
	fillWords
)

// A builtin identifies a built-in kernel.
type builtin struct {
	kind         builtinKind
	rank         int
	wordBytes    int
	patternWords int // how many words each index of a fill writes
}

// builtinCodes holds the *Code of each builtin that has been asked for. There are only a few hundred possible.
var builtinCodes sync.Map

func (k builtin) code() *Code {
	code, known := builtinCodes.Load(k)
	if !known {
		code, _ = builtinCodes.LoadOrStore(k, k.newCode())
	}
	return code.(*Code)
}

// newCode gives only an exchange native code, since the CPU back end copies and fills by itself.
func (k builtin) newCode() *Code {
	switch k.kind {
	case fillWords:
		return NewCode(k.buildFill(), nil)
	case exchangeWords:
		return NewCode(k.buildMove("exchange"), exchangeRows)
	}
	return NewCode(k.buildMove("Copy"), nil)
}

// arrayParam returns the parameter for an array of words.
func (k builtin) arrayParam(name string) ir.Param {
	return ir.Param{Name: name, Role: ir.Array, Type: wordTypes[k.wordBytes], Rank: k.rank}
}

// start returns a builder for the kernel, and the kernel's indices.
func (k builtin) start(name string, params []ir.Param) (*ir.Builder, []*ir.Value) {
	b := ir.NewBuilder(&ir.Kernel{Name: name, Rank: k.rank, Params: params})
	index := make([]*ir.Value, k.rank)
	for dim := range index {
		index[dim] = b.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: uint64(dim)})
	}
	return b, index
}

func (k builtin) buildMove(name string) *ir.Kernel {
	const dst, src = 0, 1
	b, index := k.start(name, []ir.Param{dst: k.arrayParam("dst"), src: k.arrayParam("src")})
	load := func(param int) *ir.Value {
		return b.Emit(ir.Value{Op: ir.Load, Type: wordTypes[k.wordBytes], Param: param, Args: slices.Clone(index)})
	}
	word := load(src)
	if k.kind == exchangeWords {
		emitStore(b, src, index, load(dst))
	}
	emitStore(b, dst, index, word)
	return finishBuiltin(b)
}

func (k builtin) buildFill() *ir.Kernel {
	const dst, period, firstWord = 0, 1, 2
	wordType := wordTypes[k.wordBytes]
	params := []ir.Param{dst: k.arrayParam("dst"), period: {Type: ir.I64}}
	params = append(params, slices.Repeat([]ir.Param{{Type: wordType}}, k.patternWords)...)
	b, index := k.start("Fill", params)
	for n := range k.patternWords {
		at := slices.Clone(index)
		if last := k.rank - 1; last >= 0 {
			start := b.Op(ir.Mul, ir.I64, index[last], b.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: period}))
			at[last] = b.Op(ir.Add, ir.I64, start, b.Const(ir.I64, uint64(n)))
		}
		emitStore(b, dst, at, b.Emit(ir.Value{Op: ir.Arg, Type: wordType, Param: firstWord + n}))
	}
	return finishBuiltin(b)
}

func emitStore(b *ir.Builder, param int, index []*ir.Value, word *ir.Value) {
	b.Emit(ir.Value{Op: ir.Store, Param: param, Args: append(slices.Clone(index), word)})
}

func finishBuiltin(b *ir.Builder) *ir.Kernel {
	b.Op(ir.Return, ir.Void)
	return Must(passes.Tidy(b.Finish()))
}

// Must returns a kernel that Braid itself has written, and panics if that failed to verify.
func Must(k *ir.Kernel, err error) *ir.Kernel {
	if err != nil {
		panic(fmt.Sprint("plan: a built-in kernel is wrong: ", err))
	}
	return k
}

// exchangeRows is the native code of an exchange.
func exchangeRows(c *Chunk) {
	var between [1 << 10]byte
	for c.Next() {
		a, b := c.row(c.Launch.Args[0].View), c.row(c.Launch.Args[1].View)
		for len(a) > 0 {
			n := copy(between[:], a)
			copy(a[:n], b)
			copy(b, between[:n])
			a, b = a[n:], b[n:]
		}
	}
}

// row returns the host memory of a view's elements at the chunk's current row of indices.
func (c *Chunk) row(v *View) []byte {
	offset := 0
	for dim, at := range c.Index[:v.Rank] {
		offset += at * v.Strides[dim]
	}
	elements := c.End - c.Index[v.Rank-1]
	return v.Host()[offset:][:elements*v.Elem]
}
