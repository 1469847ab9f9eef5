package schedule

// This file lays out a program's argument. It is an array of 64-bit words, and has only those
// that the program reads, in the order in which it first asked for them.

import "github.com/braid-gpu/braid/internal/compile/ir"

// WordBytes is the size of a word.
const WordBytes = 8

// A Word says what the host must put in one word of the argument.
type Word struct {
	Kind              WordKind
	Stage, Param, Dim int
}

// WordKind is the meaning of a word.
type WordKind uint8

// The kinds of word that concern the whole program.
const (
	LinkAddress   WordKind = iota // of the [Link] to the stream
	PassAddress                   // of the uint64 that numbers the pass of the innermost loop around the launch, or 0
	ModuleID                      // names the program in faults and printed lines; it is not zero and fits 32 bits
	Scratch                       // the address of zeroed memory; see [ScratchBytes] and [Loop.ScratchBytes]
	Decision                      // argument Dim of [DecideFunction], counted after the link
	ScalarAddress                 // of a persistent loop's scalar Param

	// The rest concern one stage.

	Origin // names the call that made part Param of the kernel; a fault reports it

	Start    // of the range in Dim
	Count    // of its indices in Dim
	Skip     // how far before the start of the last dimension the tiles begin
	Tiles    // how many there are in all
	Across   // how many tiles there are in Dim
	LogWidth // the binary logarithm of a block's threads in Dim

	Bits      // of scalar Param
	Aggregate // word Dim of Param
	Address   // of Param's first element in phase Dim
	Extent    // of Param in Dim
	Stride    // of Param in Dim, in bytes
)

// offsetOf returns where a word is in the argument, adding it if it is new.
func (w *writer) offsetOf(word Word) int {
	offset, known := w.wordOffsets[word]
	if !known {
		offset = WordBytes * len(w.words)
		w.wordOffsets[word] = offset
		w.words = append(w.words, word)
	}
	return offset
}

// word reads a word, or its low bytes if the type is narrower.
func (w *writer) word(t ir.Type, word Word) *ir.Value {
	return w.Emit(ir.Value{Op: ir.Word, Type: t, Imm: uint64(w.offsetOf(word))})
}

// programWord reads a word that concerns the whole program.
func (w *writer) programWord(kind WordKind) *ir.Value { return w.word(ir.U64, Word{Kind: kind}) }

// rangeWord reads a word about one dimension of the stage's range. Skip and Tiles have dimension 0.
func (s *stageWriter) rangeWord(t ir.Type, kind WordKind, dim int) *ir.Value {
	return s.word(t, Word{Kind: kind, Stage: s.number, Dim: dim})
}

// paramWord reads a word about one of the stage's parameters.
func (s *stageWriter) paramWord(t ir.Type, kind WordKind, param, dim int) *ir.Value {
	return s.word(t, Word{Kind: kind, Stage: s.number, Param: param, Dim: dim})
}

// series lays out n words side by side that differ only in Dim, and returns the offset of the first.
// None of them may have been asked for by itself. There is always a first, even for an empty aggregate.
func (s *stageWriter) series(kind WordKind, param, n int) int {
	word := Word{Kind: kind, Stage: s.number, Param: param}
	first := s.offsetOf(word)
	for dim := 1; dim < n; dim++ {
		word.Dim = dim
		s.offsetOf(word)
	}
	return first
}
