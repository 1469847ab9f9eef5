package ir

import "math"

// Op is the operation of a Value. Each is printed under its name in lower case.
type Op uint8

// The operations. Arithmetic has Go's meaning: integers wrap, floats round
// after each step. Unless noted, arguments have the type of the result.
const (
	Phi    Op = iota // a block parameter
	Const            // Imm, in canonical form
	Index            // the I64 index in dimension Imm
	Arg              // the value of scalar Param
	Extent           // the I64 extent of array Param in dimension Imm
	Place            // the I64 in dimension Imm%3 (x, y, z) of the Imm/3th of thread, block, block size, grid size

	Add
	Sub
	Mul
	Div // an integer divisor is not zero; the least value over −1 wraps
	Rem
	And // integers or bools, like Or, Xor and Not
	Or
	Xor
	Not
	Neg
	Shl // by a U64 count of any size
	Shr // likewise; arithmetic for signed types
	Min // a NaN wins and −0 < +0, like Max
	Max

	Eq // Bool, from two arguments of one type, like Ne, Lt and Le
	Ne
	Lt
	Le
	Select  // the second argument if the first, a Bool, is true; else the third
	Convert // Go's conversion between numeric types, as on amd64
	Bitcast // the same bits as another numeric type of that size

	Abs // floats, like the rest of this group
	Sqrt
	Floor
	Ceil
	Trunc
	RoundEven
	FMA

	OnesCount // U32 or U64, like the rest of this group
	LeadingZeros
	Reverse
	MulHigh

	Approx // the hardware's F32 approximation of the function named Text
	Call   // result Imm of the library function named Text

	Address // the I64 address of the scalar of array Param that a Load would read
	Load    // the scalar of Param that the in-range I64 arguments locate; see Param.Operands
	Store   // sets that scalar to the last argument
	Atomic  // applies the operation named Text to it and the remaining arguments, and gives its old value
	Clear   // zeroes local Param
	Reduce  // feeds reduction Param, with an argument for each of its parts
	Print   // writes a line: Text with each %v replaced by an argument and %% by %

	Barrier // waits for the block's threads that have not returned
	Shuffle // the first argument of the I64 lane, or this lane's if that one does not take part
	Ballot  // a U32 with a bit for each lane that takes part with a true argument

	// A check that fails is a fault at Pos, and ends the thread's work. Imm
	// says which of the thread's indices it concerns; see Jam.

	CheckIndex   // 0 ≤ first < second; the first is I64 or U64, the second I64
	CheckSlice   // 0 ≤ first ≤ second, for the bound that Text names; types likewise
	CheckNil     // the I64 is not zero
	CheckDivisor // the integer is not zero
	CheckShift   // the I64 count is not negative

	Jump   // to the target, passing its parameters
	Branch // to the first target if the argument is true, else the second; neither has parameters
	Return // with arguments only in a function
	Panic  // a fault at Pos with the message Text

	// Guard ends the thread's work if its stream has failed. Its arguments are loads that must not
	// wait for that to be known. The schedule stage adds it to a kernel, and then replaces it.
	Guard

	// The rest are for scheduled kernels alone; see thread.go. An operand called
	// lanes is a U32 with a bit for each lane that takes part. Each of those
	// must come to the same kind of operation with the same lanes.

	Builtin    // the U32 that a Place with Imm would read, or PlaceLane
	Clock      // a U32 count of the multiprocessor's cycles, which wraps
	Word       // the scalar at byte Imm of the argument
	Base       // the address of Param, in the space of its role
	MulAddWide // the U64 x×y+z, where x and y are both I32 or both U32, and their product is exact

	// These take an address, to which they add the signed Imm. Memory says how they access it.

	Read    // the scalar there, or a vector that only Extract may use
	Extract // scalar Imm of a vector; it takes no address
	Write   // stores the remaining arguments side by side
	// Modify is Atomic for a raw address, and gives no old value if its type is Void. It has
	// no "load", but has "inc", which stores 0 if the old value is at least its operand and
	// otherwise adds 1. An "add" of F32 in global memory takes subnormal numbers for zero.
	Modify
	Fence // orders the thread's accesses for a scope, and empties the multiprocessor's cache

	// These wait for other threads, whose earlier accesses can then be seen. Text names the
	// reason. The threads of a block that have not returned must all wait at the same kind.

	SyncBlock    // waits for those threads
	SyncBlockAny // likewise, and gives whether the argument is true in any of them
	SyncWarp     // waits for all 32 lanes of the warp

	ActiveLanes // some lanes that happen to be running together, this one among them
	MatchLanes  // (x U32, lanes): those whose x equals this lane's
	ShuffleFrom // (x, lane U32, lanes): the x of that lane, which must take part
	ShuffleDown // (x, distance U32, lanes): the x of the lane so far above; its own past the warp's end; unspecified if that takes no part
	VoteBallot  // (vote Bool, lanes): those whose vote is true
	VoteAll     // (vote Bool, lanes): whether all votes are true
	VoteAny     // (vote Bool, lanes): whether any is

	Rolled // does nothing; as the first instruction of a loop, it asks that the loop not be unrolled
	Invoke // calls the function named Text, which is never inlined, with U64 arguments

	numOps
)

// The places that Place reads. Add 1 for y and 2 for z.
const (
	PlaceThread = 3 * iota
	PlaceBlock
	PlaceBlockSize
	PlaceGridSize
	numPlaces
)

// atomics gives the number of operands of each atomic operation. Only the first three take floats.
var atomics = map[string]int{"add": 1, "swap": 1, "load": 0, "min": 1, "max": 1, "and": 1, "or": 1, "xor": 1, "cas": 2}

// AtomicOps gives the arithmetic of those that have any.
var AtomicOps = map[string]Op{"add": Add, "min": Min, "max": Max, "and": And, "or": Or, "xor": Xor}

var approximations = map[string]func(float64) float64{
	"exp2": math.Exp2, "log2": math.Log2, "sin": math.Sin, "cos": math.Cos, "sqrt": math.Sqrt,
	"rsqrt": func(x float64) float64 { return 1 / math.Sqrt(x) },
	"rcp":   func(x float64) float64 { return 1 / x },
}
