package schedule

// This file decides where each of a program's words lies.
//
// A launch passes an argument of at most 4 KiB, which is enough for nearly every kernel. The words
// that do not fit are the overflow. The back end puts those in device memory, and one word of the
// argument has their address. So for
//
//	func lookUp(i kernel.Index, x []int, table [1024]int) { x[i] = table[x[i]] }
//
// the argument has the range, the address and extent of x, and the address of the overflow, which has the table.
// Words are laid out in the order in which the program first asks for them.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

const (
	// MaxArgumentBytes is the most that a launch can pass on every driver.
	MaxArgumentBytes = 4096
	// wordRoom is how far words may fill the argument. The address of the overflow must fit after them.
	wordRoom = MaxArgumentBytes - WordBytes
	// valueRoom is how far a struct or an array may fill it. The rest is for addresses and extents, which are read more often.
	valueRoom = MaxArgumentBytes - 64*WordBytes
)

// A Layout lists what lies in the argument, or in the overflow.
type Layout struct {
	Words []Word // in order
	Bytes int    // of them all
}

// add appends some words, and returns the offset of the first.
func (l *Layout) add(words []Word) (offset int) {
	offset = l.Bytes
	l.Words = append(l.Words, words...)
	l.Bytes += bytesOf(words)
	return offset
}

func bytesOf(words []Word) (bytes int) {
	for _, word := range words {
		if word.Kind == Aggregate {
			bytes += word.Dim * WordBytes
		} else {
			bytes += WordBytes
		}
	}
	return bytes
}

// A wordPlace says where a word lies.
type wordPlace struct {
	inOverflow bool // and not in the argument
	inRow      bool // the offset counts from the start of the current row, in the overflow
	offset     int
}

// layOut returns where the first of some words is. If that is new, it lays them out side by side:
// in the argument if that then has at most room bytes, and otherwise in the overflow.
func (w *writer) layOut(room int, words ...Word) wordPlace {
	place, known := w.wordPlaces[words[0]]
	if known {
		return place
	}
	place.inOverflow = w.argument.Bytes+bytesOf(words) > room
	if place.inOverflow {
		place.offset = w.overflow.add(words)
	} else {
		place.offset = w.argument.add(words)
	}
	w.wordPlaces[words[0]] = place
	return place
}

// placeOfValue returns where a struct or an array that is passed by value is.
func (s *stageWriter) placeOfValue(param int) wordPlace {
	bytes := s.Kernel.Params[param].Bytes
	words := max(1, (bytes+WordBytes-1)/WordBytes) // even an empty value has an address
	value := Word{Kind: Aggregate, Stage: s.number, Param: param, Dim: words}
	if s.row != nil {
		return wordPlace{inOverflow: true, inRow: true, offset: s.row.offsetOf(value)}
	}
	if place, known := s.wordPlaces[value]; known {
		return place
	}
	if bytes > s.tuning.Thread.MaxIndexedArgumentBytes && isIndexedByVariable(s.Kernel, param) {
		const noRoom = 0
		return s.layOut(noRoom, value)
	}
	return s.layOut(valueRoom, value)
}

// isIndexedByVariable reports whether a kernel loads from an aggregate at an offset that is not constant.
func isIndexedByVariable(k *ir.Kernel, param int) bool {
	for v := range k.Instrs() {
		if v.Op == ir.Load && v.Param == param && v.Args[0].Op != ir.Const {
			return true
		}
	}
	return false
}

// pointerToWords returns a pointer to the word at some place, through which those after it can be read too.
func (w *writer) pointerToWords(place wordPlace) pointer {
	if !place.inOverflow {
		return w.variable(ir.ArgumentSpace, argumentParam).at(place.offset)
	}
	address := w.layOut(MaxArgumentBytes, Word{Kind: OverflowAddress})
	start := global(w.wordAt(ir.U64, address))
	if place.inRow {
		start = w.element(start, w.row.offset, 1)
	}
	return start.at(place.offset)
}

// wordAt reads the word at some place, or its low bytes if the type is narrower.
func (w *writer) wordAt(t ir.Type, place wordPlace) *ir.Value {
	if place.inOverflow {
		return w.read(t, ir.ReadOnly, w.pointerToWords(place))
	}
	return w.Emit(ir.Value{Op: ir.Word, Type: t, Imm: uint64(place.offset)})
}

// tableStart returns a pointer to a table. All the stages share one for the same bytes.
func (w *writer) tableStart(data string) pointer {
	if !slices.Contains(w.tables, data) {
		w.tables = append(w.tables, data)
	}
	return global(w.word(ir.U64, Word{Kind: TableAddress, Param: slices.Index(w.tables, data)}))
}
