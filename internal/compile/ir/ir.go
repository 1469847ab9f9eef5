// Package ir defines the typed SSA form of a kernel: a control-flow graph of
// one index's work, over scalars only.
//
// Arrays are never values. A load or store names the parameter that it
// accesses, so what a kernel reads and writes is known exactly. Nothing panics
// implicitly either: whatever Go would check is a check instruction, which
// package analysis can show to be unnecessary for a given launch.
//
// Generated files hold the text form ([Kernel.String], [Parse]). A kernel that
// has been verified is never modified; passes work on copies.
package ir

import "iter"

// Limits on a kernel.
const (
	MaxRank        = 3
	MaxThreads     = 1024     // in a block
	MaxParams      = 60       // that are passed
	MaxValueBytes  = 1024     // of all the structs and arrays passed by value
	MaxSharedBytes = 44 << 10 // which leaves room for combining reductions
	MaxLocalBytes  = 16 << 10
	MaxFields      = 16 // of all the reductions
)

// A Kernel is a function of Rank indices, or of a thread, and its parameters.
//
// The same form serves for a pure function, which has only scalar parameters
// and returns values.
type Kernel struct {
	Name     string
	Rank     int
	Threaded bool
	Params   []Param  // those that are passed come first
	Blocks   []*Block // in reverse postorder; the first is the entry
	Values   int      // every Value.ID is below this

	// Scheduled is set in the output of the schedule stage, which is the work of one thread.
	Scheduled bool
	Entry     EntryPoint // of a scheduled kernel that is not a function

	// Set by Specialise.
	Specialised bool
	Disjoint    bool
}

// Role says what a parameter is.
type Role uint8

// The roles. The last two are not passed.
const (
	Scalar    Role = iota // a value
	Array                 // an array of Rank dimensions; rank 0 is a pointer
	Reduction             // a one-element array that receives the combined values
	Shared                // zeroed memory for each block of threads
	Local                 // memory for each index or thread
)

// A Param is a value or memory that a kernel can name.
//
// If its Type is Void, the value or element is an aggregate: Bytes of memory
// that are loaded and stored as scalars at byte offsets.
type Param struct {
	Name  string
	Role  Role
	Type  Type
	Bytes int
	Rank  int // Array only

	// A Reduction of a scalar combines with Add, Min, Max, And or Or. That of an
	// aggregate has a function from the Fields of two to the fields of one.
	Combine  Op
	Fields   []Field
	Combiner *Kernel
}

// A Field is a scalar of a reduction.
type Field struct {
	Offset   int
	Type     Type
	Identity uint64 // its value when nothing has been added
}

// Size returns the bytes of the value or of an element.
func (p Param) Size() int { return p.Bytes + p.Type.Size() }

// Operands returns how many arguments locate a load or store: the indices, and
// an offset for an aggregate.
func (p Param) Operands() int {
	if p.Type == Void {
		return p.Rank + 1
	}
	return p.Rank
}

// Passed returns the parameters that a launch has arguments for.
func (k *Kernel) Passed() []Param {
	n := len(k.Params)
	for n > 0 && k.Params[n-1].Role >= Shared {
		n--
	}
	return k.Params[:n]
}

// A Block is a run of instructions whose last, and only the last, is a
// terminator. Its parameters take the place of φ-functions: every Jump to the
// block gives their values.
type Block struct {
	ID     int // index in Kernel.Blocks
	Params []*Value
	Instrs []*Value
}

// Terminator returns the block's last instruction.
func (b *Block) Terminator() *Value { return b.Instrs[len(b.Instrs)-1] }

// A Value is an instruction or a block parameter. Its Op says which fields it uses.
type Value struct {
	ID      int
	Op      Op
	Type    Type // of the result; Void if there is none
	Memory  Memory
	Param   int
	Imm     uint64
	Args    []*Value
	Targets []*Block
	Text    string
	Pos     Pos
	Subject Subject // of a check; not in the text form
}

// Pos is a line of Go source. File has no directory.
type Pos struct {
	File string
	Line int
	Part int // of a fused kernel
}

// Instrs yields every instruction, each after those that it uses.
func (k *Kernel) Instrs() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for _, b := range k.Blocks {
			for _, v := range b.Instrs {
				if !yield(v) {
					return
				}
			}
		}
	}
}
