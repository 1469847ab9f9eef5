package plan

// This file expresses copies and fills as kernels over unsigned words, as wide
// as the views' alignment allows. builtincode.go builds those kernels.

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// wordTypes holds the type of a word of each size.
var wordTypes = map[int]ir.Type{1: ir.U8, 2: ir.U16, 4: ir.U32, 8: ir.U64}

// signedTypes holds the type of a signed integer of each size.
var signedTypes = map[int]ir.Type{1: ir.I8, 2: ir.I16, 4: ir.I32, 8: ir.I64}

// IntegerType returns the type of an integer that has so many bytes.
func IntegerType(bytes int, signed bool) ir.Type {
	if signed {
		return signedTypes[bytes]
	}
	return wordTypes[bytes]
}

// Kernels appends the launches, none of them empty, that carry out a Launch, Copy or Fill in order.
func Kernels(list []*Launch, t Task) []*Launch {
	switch t := t.(type) {
	case *Copy:
		if t.Dst.Len() > 0 {
			return append(list, moveKernel(copyWords, t.Dst, t.Src))
		}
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

// Exchange returns a launch that swaps the elements of two views of one shape, which must not be empty.
func Exchange(a, b *View) *Launch { return moveKernel(exchangeWords, a, b) }

// moveKernel returns the launch that copies or exchanges the elements of two views of one shape, which must not be empty.
func moveKernel(kind builtinKind, dst, src *View) *Launch {
	if dst.Contiguous() && src.Contiguous() {
		dst, src = dst.Flat(), src.Flat()
	}
	if kind == copyWords && isWord(dst) && isWord(src) {
		dst, src = pointer(dst), pointer(src)
	} else {
		word := widestWord(dst, src)
		dst, src = recast(dst, word), recast(src, word)
	}
	code := builtin{kind: kind, rank: dst.Rank, wordBytes: dst.Elem}.code()
	return &Launch{Code: code, Range: dst.Box(), Args: []Arg{{View: dst}, {View: src}}}
}

// identityKernels returns the launches that do all that a launch over an empty range does,
// which is to set the target of each reduction to its identity.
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

// maxPatternWords is the most words of an element that one fill kernel writes. A larger element takes several kernels.
const maxPatternWords = 32

// fillKernels returns the launches that carry out a fill. Each index writes one repeat of a pattern of words.
func fillKernels(f *Fill) (kernels []*Launch) {
	dst := f.Dst
	if dst.Len() == 0 {
		return nil
	}
	if isWord(dst) {
		code := builtin{kind: fillWords, wordBytes: dst.Elem, patternWords: 1}.code()
		return []*Launch{{Code: code, Args: []Arg{{View: pointer(dst)}, {}, wordArg(f.Value)}}}
	}
	if dst.Contiguous() {
		dst = dst.Flat()
	}
	pattern, wordBytes := patternOf(f.Value, widestWord(dst))
	repeats := recast(dst, len(pattern)).Box()
	period := Arg{Bits: uint64(len(pattern) / wordBytes)}
	for part := range slices.Chunk(pattern, maxPatternWords*wordBytes) {
		// The view of a later part starts further on, but its rows end where those of dst do.
		wordsDone := len(kernels) * maxPatternWords
		words := recast(dst, wordBytes)
		words.Offset += wordsDone * wordBytes
		words.Extents[words.Rank-1] -= wordsDone

		args := []Arg{{View: words}, period}
		for word := range slices.Chunk(part, wordBytes) {
			args = append(args, wordArg(word))
		}
		code := builtin{kind: fillWords, rank: dst.Rank, wordBytes: wordBytes, patternWords: len(part) / wordBytes}.code()
		kernels = append(kernels, &Launch{Code: code, Range: repeats, Args: args})
	}
	return kernels
}

// patternOf returns bytes whose repeats are the same as those of a value, and the size
// of the widest words that they can be written in, given the widest that the array allows.
func patternOf(value []byte, widest int) (pattern []byte, wordBytes int) {
	pattern = value
	if allAlike := bytes.Count(value, value[:1]) == len(value); allAlike {
		pattern = value[:1]
	}
	if widest%len(pattern) == 0 {
		pattern = bytes.Repeat(pattern, widest/len(pattern))
	}
	return pattern, min(widest, lowestBit(len(pattern)))
}

func wordArg(word []byte) Arg {
	var padded [8]byte
	copy(padded[:], word)
	return Arg{Bits: binary.LittleEndian.Uint64(padded[:])}
}

// isWord reports whether a view is one element that a kernel can access at once.
func isWord(v *View) bool {
	return v.Len() == 1 && wordTypes[v.Elem] != ir.Void && v.Offset%v.Elem == 0
}

// pointer returns the first element of a view, with no dimensions.
func pointer(v *View) *View { return &View{Buffer: v.Buffer, Offset: v.Offset, Elem: v.Elem} }

// widestWord returns the size of the largest word that divides every row of the views, and where each starts.
func widestWord(views ...*View) int {
	const maxWordBytes = 8
	all := maxWordBytes
	for _, v := range views {
		rowBytes := v.Extents[v.Rank-1] * v.Elem
		all |= v.Offset | rowBytes
		for _, stride := range v.Strides[:v.Rank-1] {
			all |= stride
		}
	}
	return lowestBit(all)
}

// lowestBit returns the greatest power of two that divides a positive number.
func lowestBit(n int) int { return 1 << bits.TrailingZeros(uint(n)) }

// recast returns the same bytes as elements of another size, which must divide its rows.
func recast(v *View, elem int) *View {
	last := v.Rank - 1
	w := *v
	w.Elem = elem
	w.Strides[last] = elem
	w.Extents[last] = v.Extents[last] * v.Elem / elem
	return &w
}
