package ir

// Op is the operation of a Value. Each is printed under its name in lower case.
type Op uint8

// Contracted is the Text of an FMA that stands for x*y + z in a kernel that is marked fma. The
// CPU rounds that product, as the user's function does. The text form leaves it out.
const Contracted = "contracted"

// OfMathlib is the Param of a Call for which the Go source calls package mathlib itself, as kernel/rand does. For any other
// Call the CPU has a function of the standard library, whose last bits may differ. The text form leaves it out.
const OfMathlib = 1

// Outlined is the Param of a Panic whose Text may only outline the message that Go would give. The text form leaves it out.
const Outlined = 1

// The operations. Their order means nothing: optable.go says what kind each one is.
//
// The comments call an instruction's arguments x, y and z, and refer to its fields Imm, Param and
// Text. Unless they say otherwise, the arguments have the type of the result.
const (
	Phi Op = iota // a block parameter, whose value comes from the Jump that led to its block

	// Inputs.

	Const  // Imm, which is in canonical form
	Index  // the kernel's I64 index in dimension Imm
	Arg    // the value of Param, which is a Scalar and no aggregate
	Extent // the I64 extent of array Param in dimension Imm
	Place  // the I64 place Imm of a threaded kernel's thread; see PlaceThread

	Measure // in a template, the I64 size or offset that Text describes; see package template

	// Arithmetic has Go's meaning: integers wrap, and floats round after each step. It never
	// faults. Where Go would panic, a check comes first.

	Add // x + y
	Sub // x − y
	Mul // x × y
	Div // x / y; for integers it truncates, y is not zero, and the least value over −1 wraps
	Rem // x % y of integers, which has the sign of x; y is not zero
	And // x & y of integers, or x && y of bools
	Or  // x | y of integers, or x || y of bools
	Xor // x ^ y of integers, or x != y of bools
	Not // ^x of an integer, or !x of a bool
	Neg // −x
	Shl // x << y, where y is a U64 of any size
	Shr // x >> y, where y is a U64 of any size; it copies the sign of a signed x
	Min // min(x, y); a NaN wins, and −0 is less than +0
	Max // max(x, y); a NaN wins, and +0 is greater than −0

	// A comparison gives a Bool, from two arguments of one type. Only Ne is true of a NaN.

	Eq // x == y
	Ne // x != y
	Lt // x < y, of numbers
	Le // x <= y, of numbers

	Select  // y if the Bool x is true, and otherwise z
	Convert // Go's conversion of x from one numeric type to another, as on amd64; see convert.go
	Bitcast // the bits of a float x as an integer of the same size, or the reverse

	// These are for floats, and agree with package math.

	Abs       // x without its sign
	Sqrt      // the square root of x, correctly rounded
	Floor     // the greatest integer that is not above x
	Ceil      // the least integer that is not below x
	Trunc     // x without its fraction
	RoundEven // the integer nearest to x, and the even one of two
	FMA       // x×y + z, rounded once; for F32 it agrees with package kernel/math32, NaNs included; see Contracted

	// These agree with package kernel/half, NaNs included. A U16 holds the bits of a 16-bit float.

	ToFloat16   // the Float16 nearest to the F32 x
	FromFloat16 // the Float16 x as an F32
	ToBFloat16  // the BFloat16 nearest to the F32 x

	// These are for U32 and U64, and agree with package math/bits.

	OnesCount    // the number of bits of x that are set
	LeadingZeros // the number of zeros above the highest set bit of x
	Reverse      // the bits of x in reverse order
	MulHigh      // the upper half of the full product x×y

	Approx // the hardware's F32 approximation, at x, of the function named Text; see approximations
	Call   // result Imm of a pure function named Text, for the arguments; see Value.Callee

	// These four take a location first: I64s that pick a scalar of Param. They are the indices of an
	// element and, in an aggregate, a byte offset. All are in range, since checks come first.

	Address // the I64 address of the scalar, which is in an array
	Load    // the scalar
	Store   // sets the scalar to the last argument
	Atomic  // applies the operation named Text to the scalar and the remaining arguments, and gives its old value; see atomic.go

	Clear  // zeroes local Param, or empties it if it is an Accumulator
	Reduce // adds a value to Param, with an argument for each of its Parts; those of a Keyed follow an I64 key, which is in range
	Total  // part Imm of what has been added to Param, which is an Accumulator
	Print  // writes a line: Text with each %v replaced by an argument, and %% by %

	// These are for a threaded kernel.

	Barrier // waits for those threads of the block that have not returned
	Shuffle // the x of the lane whose number is the I64 y, or this lane's x if that one does not take part
	Ballot  // a U32 with a bit for each lane that takes part and whose Bool x is true

	// A check that fails is a fault at Pos, and ends the thread's work. In a jammed
	// kernel, Imm says which index of the batch it concerns.

	CheckIndex   // 0 ≤ x < y, where x is an I64 or a U64, and y is an I64 that is not negative
	CheckSlice   // 0 ≤ x ≤ y, with types as for CheckIndex; Text names the bound that x is; see sliceWordings
	CheckNil     // the I64 x is not zero
	CheckDivisor // the integer x is not zero
	CheckShift   // the I64 x is not negative

	// Terminators.

	Jump   // goes to the target, and passes the arguments to its parameters
	Branch // goes to the first target if the Bool x is true, and otherwise to the second; neither has parameters
	Return // ends the work; the arguments are the results of a function, and a kernel has none
	Panic  // is a fault at Pos with the message Text

	// SkipIfFailed ends the thread's work if its stream has failed. Its arguments are loads that must not
	// wait for that to be known. The schedule stage adds it to a kernel, and then replaces it.
	SkipIfFailed
	// Spend adds Imm to the work that the thread has done since it last looked whether it must stop.
	// Poll does the same, and then looks if the sum is large. HasSpent is whether the sum is at least Imm.
	// The schedule stage adds and replaces all three.
	Spend
	Poll
	HasSpent
	// LoopResult is value Imm of those that the kernel's tiled loops have computed, for the
	// index whose last coordinate is the I64 x. Package product puts it in place of those loops.
	LoopResult

	// These join the pieces into which package spread cuts a kernel. The schedule stage replaces them.

	Given   // input Imm of a pass, or of a function on a state
	Offer   // makes x term Imm of a pass
	RunLoop // has the team run loop Imm; x is the U64 number of its passes, and the other arguments are its inputs
	Result  // result Imm of the RunLoop before it
	Disband // ends the work of all the team but its leader

	// The rest are for scheduled kernels alone; see thread.go. An operand called
	// lanes is a U32 with a bit for each lane that takes part. Each of those
	// must come to the same kind of operation with the same lanes. For a VoteBallot
	// or a ShuffleFrom it may instead have returned, and then neither votes nor offers a value.

	Builtin    // the U32 that a Place with Imm would read, or PlaceLane
	Clock      // a U32 count of the multiprocessor's cycles, which wraps
	Time       // a U32 count of nanoseconds, which is the same in the whole device, and wraps
	Word       // the scalar at byte Imm of the argument
	Base       // the address of Param, in the space of its role
	MulAddWide // the U64 x×y+z, where x and y are both I32 or both U32, and their product is exact

	// These take an address, to which they add the signed Imm. Memory says how they access it.

	Read    // the scalar there, or a vector that only Extract may use
	Extract // scalar Imm of a vector; it takes no address
	Write   // stores the remaining arguments side by side
	// Modify is Atomic for a raw address, and gives no old value if its type is Void. It has
	// no "load", but has "inc", which stores 0 if the old value is at least its operand and
	// otherwise adds 1. It takes only some types; see CanModify.
	// An "add" of F32 in global memory takes subnormal numbers for zero.
	Modify
	Prefetch // asks the device's cache to fetch the global memory at the address x, and changes nothing
	Fence    // orders the thread's accesses for a scope, and empties the multiprocessor's cache

	// These wait for other threads, whose earlier accesses can then be seen. Text names the
	// reason. The threads of a block that have not returned must all wait at the same kind.

	SyncBlock    // waits for those threads
	SyncBlockAny // likewise, and gives whether the argument is true in any of them
	SyncWarp     // (lanes): waits for those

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
