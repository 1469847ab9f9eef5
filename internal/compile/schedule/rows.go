package schedule

// This file lets several segments of a nest share one routine, by giving each a row of words.
//
// The rows lie in a table at the start of the overflow. The table starts with an entry for each segment:
//
//	entry 0:  row at 24, routine 0, next 1
//	entry 1:  no row,    routine 1, next 2          a segment that shares with none has its words in the argument
//	entry 2:  row at 56, routine 0, next 3
//	row:      count of stage 0, address of its x, …
//	row:      count of stage 2, address of its x, …
//
// A grid barrier empties the multiprocessor's cache, so a stage would wait for its entry, then for its row, and only
// then ask for its data. So each block copies the table to shared memory when it starts, if it fits.

import "github.com/braid-gpu/braid/internal/compile/ir"

// The offsets of the fields of an entry, which is one word.
const (
	entryRow     = 0 // a U32: the offset of the row in the table
	entryRoutine = 4 // a U16
	entryNext    = 6 // a U16
)

// An entry is what a thread knows of the segment that it is about to run, as U32s. Without a table it has only the routine.
type entry struct{ row, routine, next *ir.Value }

// A rowTable describes the table of a nest.
type rowTable struct {
	// layouts has the words of a row for each routine that several segments share. They speak of the stages of the first.
	layouts map[int]*rowLayout
	bytes   int

	isShared bool // blocks copy it to shared memory
	variable int  // which is this one
}

type rowLayout struct {
	Layout
	offsets map[Word]int
}

// A row is where the routine that is being written finds the words of its stages.
type row struct {
	*rowLayout
	start  pointer
	offset *ir.Value // of the row in the table
}

func newRowTable() *rowTable { return &rowTable{layouts: map[int]*rowLayout{}} }

// offsetOf returns where a word lies in each row. It adds the word if that is new.
func (r *rowLayout) offsetOf(word Word) int {
	if _, isKnown := r.offsets[word]; !isKnown {
		r.offsets[word] = r.add([]Word{word})
	}
	return r.offsets[word]
}

// adopt takes the layouts of the rows that a draft of the same nest has found, and lays out the table.
func (n *nestWriter) adopt(draft *nestWriter) {
	n.table = draft.table
	segments := n.spec.Segments
	var entries, rows Layout
	for _, segment := range segments {
		rowOffset := len(segments)*WordBytes + rows.Bytes
		routineAndNext := segment.Routine | max(segment.Next, 0)<<(8*(entryNext-entryRoutine))
		entries.add([]Word{{Kind: Literal, Param: rowOffset, Dim: routineAndNext}})
		if layout := n.table.layouts[segment.Routine]; layout != nil {
			for _, word := range layout.Words {
				word.Stage += segment.First - segments[segment.Routine].First
				rows.add([]Word{word})
			}
		}
	}
	n.overflow.add(entries.Words)
	n.overflow.add(rows.Words)
	n.table.bytes = n.overflow.Bytes

	n.table.isShared = draft.FinishGraph().BytesOf(ir.Shared)+n.table.bytes <= ir.MaxSharedBytes
	if n.table.isShared {
		n.table.variable = n.declareShared("rows", n.table.bytes)
	}
}

// copyRows has the block's threads copy the table to shared memory, if it belongs there.
func (n *nestWriter) copyRows() {
	if n.table == nil || !n.table.isShared {
		return
	}
	n.copyByBlock(n.startOfTable(), n.pointerToWords(wordPlace{inOverflow: true}), ir.U64, n.u32(n.table.bytes/WordBytes))
}

func (n *nestWriter) startOfTable() pointer {
	if n.table.isShared {
		return n.variable(ir.SharedSpace, n.table.variable)
	}
	return n.pointerToWords(wordPlace{inOverflow: true})
}

func (n *nestWriter) readEntry(position *ir.Value) entry {
	start := n.element(n.startOfTable(), position, WordBytes)
	field := func(t ir.Type, offset int) *ir.Value { return n.convert(ir.U32, n.read(t, ir.Plain, start.at(offset))) }
	return entry{row: field(ir.U32, entryRow), routine: field(ir.U16, entryRoutine), next: field(ir.U16, entryNext)}
}

// rowOf returns the row of an entry that has some routine, or nil if only one segment has that.
func (n *nestWriter) rowOf(routine int, e entry) *row {
	users := 0
	for _, segment := range n.spec.Segments {
		if segment.Routine == routine {
			users++
		}
	}
	if users == 1 {
		return nil
	}
	if n.table.layouts[routine] == nil {
		n.table.layouts[routine] = &rowLayout{offsets: map[Word]int{}}
	}
	return &row{rowLayout: n.table.layouts[routine], start: n.element(n.startOfTable(), e.row, 1), offset: e.row}
}
