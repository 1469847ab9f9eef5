package plan

// This file expresses copies and fills as kernels over unsigned words, as wide
// as the views' alignment allows.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

var wordTypes = map[int]ir.Type{1: ir.U8, 2: ir.U16, 4: ir.U32, 8: ir.U64}

// Kernels appends the launches, none of them empty, that carry out a Launch, Copy or Fill in order.
func Kernels(list []*Launch, t Task) []*Launch {
	switch t := t.(type) {
	case *Copy:
		return append(list, moveKernels(builtin{}, t.Dst, t.Src)...)
	case *Fill:
		return append(list, fillKernels(t)...)
	case *Launch:
		if t.Range.Size() == 0 {
			return append(list, identityKernels(t)...)
		}
		return append(list, t)
	}
	return list
}

// Exchange returns a launch that swaps the elements of two views of one shape, which has some.
func Exchange(a, b *View) *Launch { return moveKernels(builtin{exchanges: true}, a, b)[0] }

// A builtin identifies a kernel that copies or exchanges words, or that fills with a pattern of some.
type builtin struct {
	rank, word, pattern int
	exchanges           bool
}

var builtins sync.Map

func (k builtin) code() *Code {
	code, ok := builtins.Load(k)
	if !ok {
		var native func(*Chunk) // the CPU back end copies and fills by itself
		if k.exchanges {
			native = exchangeRows
		}
		code, _ = builtins.LoadOrStore(k, NewCode(k.build(), native))
	}
	return code.(*Code)
}

// build returns one of
//
//	copy(i…, dst, src)              dst[i…] = src[i…]
//	exchange(i…, a, b)              a[i…], b[i…] = b[i…], a[i…]
//	fill(i…, j, dst, period, w…)    dst[i…, j*period+n] = w[n] for each n
func (k builtin) build() *ir.Kernel {
	t := wordTypes[k.word]
	name, params := "Copy", []ir.Param{{Name: "dst", Role: ir.Array, Type: t, Rank: k.rank}, {Name: "src", Role: ir.Array, Type: t, Rank: k.rank}}
	if k.pattern > 0 {
		name, params[1] = "Fill", ir.Param{Type: ir.I64}
		params = append(params, slices.Repeat([]ir.Param{{Type: t}}, k.pattern)...)
	} else if k.exchanges {
		name = "exchange"
	}
	b := ir.NewBuilder(&ir.Kernel{Name: name, Rank: k.rank, Params: params})
	index := make([]*ir.Value, k.rank)
	for dim := range index {
		index[dim] = b.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: uint64(dim)})
	}
	load := func(param int) *ir.Value {
		return b.Emit(ir.Value{Op: ir.Load, Type: t, Param: param, Args: slices.Clone(index)})
	}
	store := func(param int, index []*ir.Value, word *ir.Value) {
		b.Emit(ir.Value{Op: ir.Store, Param: param, Args: append(slices.Clone(index), word)})
	}
	if k.pattern == 0 {
		word := load(1)
		if k.exchanges {
			store(1, index, load(0))
		}
		store(0, index, word)
	}
	for n := range k.pattern {
		at := slices.Clone(index)
		if k.rank > 0 {
			first := b.Op(ir.Mul, ir.I64, index[k.rank-1], b.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: 1}))
			at[k.rank-1] = b.Op(ir.Add, ir.I64, first, b.Const(ir.I64, uint64(n)))
		}
		store(0, at, b.Emit(ir.Value{Op: ir.Arg, Type: t, Param: 2 + n}))
	}
	b.Op(ir.Return, ir.Void)
	return Must(passes.Tidy(b.Finish()))
}

// Must returns a kernel that Braid itself has written.
func Must(k *ir.Kernel, err error) *ir.Kernel {
	if err != nil {
		panic(fmt.Sprint("plan: a built-in kernel is wrong: ", err))
	}
	return k
}

func exchangeRows(c *Chunk) {
	for last := c.Launch.Range.Rank - 1; c.Next(); {
		var rows [2][]byte
		for i := range rows {
			v, offset := c.Launch.Args[i].View, 0
			for dim, at := range c.Index[:v.Rank] {
				offset += at * v.Strides[dim]
			}
			rows[i] = v.Host()[offset:][:(c.End-c.Index[last])*v.Elem]
		}
		var between [1 << 10]byte
		for a, b := rows[0], rows[1]; len(a) > 0; {
			n := copy(between[:], a)
			copy(a[:n], b)
			copy(b, between[:n])
			a, b = a[n:], b[n:]
		}
	}
}

// isWord reports whether a view is one element that a kernel can access at once.
func isWord(v *View) bool {
	return v.Len() == 1 && wordTypes[v.Elem] != ir.Void && v.Offset%v.Elem == 0
}

func pointer(v *View) *View { return &View{Buffer: v.Buffer, Offset: v.Offset, Elem: v.Elem} }

// widest returns the largest word that divides every row of the views, and where each starts.
func widest(views ...*View) int {
	all := 8
	for _, v := range views {
		all |= v.Offset | v.Extents[v.Rank-1]*v.Elem
		for _, stride := range v.Strides[:v.Rank-1] {
			all |= stride
		}
	}
	return 1 << bits.TrailingZeros(uint(all))
}

// recast returns v with elements of another size.
func recast(v *View, size int) *View {
	w, last := *v, v.Rank-1
	w.Elem, w.Strides[last], w.Extents[last] = size, size, v.Extents[last]*v.Elem/size
	return &w
}

func moveKernels(k builtin, dst, src *View) []*Launch {
	if dst.Len() == 0 {
		return nil
	}
	if dst.Contiguous() && src.Contiguous() {
		dst, src = dst.Flat(), src.Flat()
	}
	if isWord(dst) && isWord(src) && !k.exchanges {
		dst, src = pointer(dst), pointer(src)
	} else {
		word := widest(dst, src)
		dst, src = recast(dst, word), recast(src, word)
	}
	k.rank, k.word = dst.Rank, dst.Elem
	return []*Launch{{Code: k.code(), Range: dst.Box(), Args: []Arg{{View: dst}, {View: src}}}}
}

// identityKernels does all that a launch without indices does.
func identityKernels(l *Launch) (kernels []*Launch) {
	for i, p := range l.Code.IR.Params {
		if p.Role == ir.Reduction {
			identity := make([]byte, p.Size())
			p.SetIdentity(identity)
			kernels = append(kernels, fillKernels(&Fill{Dst: l.Args[i].View, Value: identity})...)
		}
	}
	return kernels
}

// maxPattern is the most words of an element that one fill kernel writes.
const maxPattern = 32

func fillKernels(f *Fill) (kernels []*Launch) {
	dst, value := f.Dst, f.Value
	if dst.Len() == 0 {
		return nil
	}
	if isWord(dst) {
		return []*Launch{{Code: builtin{word: dst.Elem, pattern: 1}.code(), Args: []Arg{{View: pointer(dst)}, {}, wordArg(value)}}}
	}
	if dst.Contiguous() {
		dst = dst.Flat()
	}
	if bytes.Count(value, value[:1]) == len(value) {
		value = value[:1]
	}
	word := widest(dst)
	if word%len(value) == 0 {
		value = bytes.Repeat(value, word/len(value))
	}
	word = min(word, 1<<bits.TrailingZeros(uint(len(value))))
	elements, words := recast(dst, len(value)).Box(), recast(dst, word)
	for part := range slices.Chunk(value, maxPattern*word) {
		view, done := *words, len(kernels)*maxPattern
		view.Offset += done * word
		view.Extents[view.Rank-1] -= done // so that its rows end where those of dst do
		args := []Arg{{View: &view}, {Bits: uint64(len(value) / word)}}
		for w := range slices.Chunk(part, word) {
			args = append(args, wordArg(w))
		}
		kernels = append(kernels, &Launch{Code: builtin{rank: dst.Rank, word: word, pattern: len(args) - 2}.code(), Range: elements, Args: args})
	}
	return kernels
}

func wordArg(word []byte) Arg {
	var padded [8]byte
	copy(padded[:], word)
	return Arg{Bits: binary.LittleEndian.Uint64(padded[:])}
}
