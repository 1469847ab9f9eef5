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

// A class is a set of types.
type class uint16

const (
	bools   class = 1 << Bool
	ints    class = 1<<I8 | 1<<I16 | 1<<I32 | 1<<I64 | 1<<U8 | 1<<U16 | 1<<U32 | 1<<U64
	floats  class = 1<<F32 | 1<<F64
	words   class = 1<<U32 | 1<<U64
	numbers       = ints | floats
	scalars       = numbers | bools
	void    class = 1 << Void
)

func (c class) has(t Type) bool { return c&(1<<t) != 0 }

// flags is a set of facts about an operation.
type flags uint16

const (
	// Which of the optional fields of a Value it uses.
	hasParam flags = 1 << iota
	hasImm
	hasText
	hasMemory

	hasEffect  // it has a result, but must run even if that is not used, and may give another each time
	arithmetic // its result depends on its arguments alone
	comparison // it compares two values of one type
	check      // it faults on some arguments, and otherwise does nothing
	terminator // it ends a block

	beforeSchedule // a scheduled kernel cannot have it
	afterSchedule  // only a scheduled kernel can have it
)

const variadic = -1

var ops = [numOps]struct {
	name    string
	result  class
	args    int
	targets int
	flags   flags
}{
	Phi:    {name: "phi", result: scalars},
	Const:  {name: "const", result: scalars, flags: hasImm},
	Index:  {name: "index", result: 1 << I64, flags: hasImm | beforeSchedule},
	Arg:    {name: "arg", result: scalars, flags: hasParam},
	Extent: {name: "extent", result: 1 << I64, flags: hasParam | hasImm | beforeSchedule},
	Place:  {name: "place", result: 1 << I64, flags: hasImm | beforeSchedule},

	Add: {name: "add", result: numbers, args: 2, flags: arithmetic},
	Sub: {name: "sub", result: numbers, args: 2, flags: arithmetic},
	Mul: {name: "mul", result: numbers, args: 2, flags: arithmetic},
	Div: {name: "div", result: numbers, args: 2, flags: arithmetic},
	Rem: {name: "rem", result: ints, args: 2, flags: arithmetic},
	And: {name: "and", result: ints | bools, args: 2, flags: arithmetic},
	Or:  {name: "or", result: ints | bools, args: 2, flags: arithmetic},
	Xor: {name: "xor", result: ints | bools, args: 2, flags: arithmetic},
	Not: {name: "not", result: ints | bools, args: 1, flags: arithmetic},
	Neg: {name: "neg", result: numbers, args: 1, flags: arithmetic},
	Shl: {name: "shl", result: ints, args: 2, flags: arithmetic},
	Shr: {name: "shr", result: ints, args: 2, flags: arithmetic},
	Min: {name: "min", result: numbers, args: 2, flags: arithmetic},
	Max: {name: "max", result: numbers, args: 2, flags: arithmetic},

	Eq:      {name: "eq", result: bools, args: 2, flags: arithmetic | comparison},
	Ne:      {name: "ne", result: bools, args: 2, flags: arithmetic | comparison},
	Lt:      {name: "lt", result: bools, args: 2, flags: arithmetic | comparison},
	Le:      {name: "le", result: bools, args: 2, flags: arithmetic | comparison},
	Select:  {name: "select", result: scalars, args: 3, flags: arithmetic},
	Convert: {name: "convert", result: numbers, args: 1, flags: arithmetic},
	Bitcast: {name: "bitcast", result: numbers, args: 1, flags: arithmetic},

	Abs:       {name: "abs", result: floats, args: 1, flags: arithmetic},
	Sqrt:      {name: "sqrt", result: floats, args: 1, flags: arithmetic},
	Floor:     {name: "floor", result: floats, args: 1, flags: arithmetic},
	Ceil:      {name: "ceil", result: floats, args: 1, flags: arithmetic},
	Trunc:     {name: "trunc", result: floats, args: 1, flags: arithmetic},
	RoundEven: {name: "roundeven", result: floats, args: 1, flags: arithmetic},
	FMA:       {name: "fma", result: floats, args: 3, flags: arithmetic},

	OnesCount:    {name: "onescount", result: words, args: 1, flags: arithmetic},
	LeadingZeros: {name: "leadingzeros", result: words, args: 1, flags: arithmetic},
	Reverse:      {name: "reverse", result: words, args: 1, flags: arithmetic},
	MulHigh:      {name: "mulhigh", result: words, args: 2, flags: arithmetic},

	Approx: {name: "approx", result: 1 << F32, args: 1, flags: hasText},
	Call:   {name: "call", result: scalars, args: variadic, flags: hasImm | hasText},

	Address: {name: "address", result: 1 << I64, args: variadic, flags: hasParam | beforeSchedule},
	Load:    {name: "load", result: scalars, args: variadic, flags: hasParam | beforeSchedule},
	Store:   {name: "store", result: void, args: variadic, flags: hasParam | beforeSchedule},
	Atomic:  {name: "atomic", result: words | 1<<I32 | 1<<I64 | floats, args: variadic, flags: hasParam | hasText | hasEffect | beforeSchedule},
	Clear:   {name: "clear", result: void, flags: hasParam | beforeSchedule},
	Reduce:  {name: "reduce", result: void, args: variadic, flags: hasParam | beforeSchedule},
	Print:   {name: "print", result: void, args: variadic, flags: hasText | beforeSchedule},

	Barrier: {name: "barrier", result: void, flags: beforeSchedule},
	Shuffle: {name: "shuffle", result: scalars, args: 2, flags: hasEffect | beforeSchedule},
	Ballot:  {name: "ballot", result: 1 << U32, args: 1, flags: hasEffect | beforeSchedule},

	CheckNil:     {name: "checknil", result: void, args: 1, flags: check | beforeSchedule},
	CheckIndex:   {name: "checkindex", result: void, args: 2, flags: check | beforeSchedule},
	CheckSlice:   {name: "checkslice", result: void, args: 2, flags: hasText | check | beforeSchedule},
	CheckDivisor: {name: "checkdivisor", result: void, args: 1, flags: check | beforeSchedule},
	CheckShift:   {name: "checkshift", result: void, args: 1, flags: check | beforeSchedule},

	Jump:   {name: "jump", result: void, args: variadic, targets: 1, flags: terminator},
	Branch: {name: "branch", result: void, args: 1, targets: 2, flags: terminator},
	Return: {name: "return", result: void, args: variadic, flags: terminator},
	Panic:  {name: "panic", result: void, flags: hasText | terminator | beforeSchedule},

	Builtin:    {name: "builtin", result: 1 << U32, flags: hasImm | afterSchedule},
	Clock:      {name: "clock", result: 1 << U32, flags: hasEffect | afterSchedule},
	Word:       {name: "word", result: scalars, flags: hasImm | afterSchedule},
	Base:       {name: "base", result: words, flags: hasParam | afterSchedule},
	MulAddWide: {name: "muladdwide", result: 1 << U64, args: 3, flags: arithmetic | afterSchedule},

	Read:    {name: "read", result: scalars, args: 1, flags: hasMemory | hasImm | hasEffect | afterSchedule},
	Extract: {name: "extract", result: numbers, args: 1, flags: hasImm | afterSchedule},
	Write:   {name: "write", result: void, args: variadic, flags: hasMemory | hasImm | afterSchedule},
	Modify:  {name: "modify", result: numbers | void, args: variadic, flags: hasMemory | hasImm | hasText | hasEffect | afterSchedule},
	Fence:   {name: "fence", result: void, flags: hasMemory | afterSchedule},

	SyncBlock:    {name: "syncblock", result: void, flags: hasText | afterSchedule},
	SyncBlockAny: {name: "syncblockany", result: bools, args: 1, flags: hasText | hasEffect | afterSchedule},
	SyncWarp:     {name: "syncwarp", result: void, flags: hasText | afterSchedule},

	ActiveLanes: {name: "activelanes", result: 1 << U32, flags: hasEffect | afterSchedule},
	MatchLanes:  {name: "matchlanes", result: 1 << U32, args: 2, flags: hasEffect | afterSchedule},
	ShuffleFrom: {name: "shufflefrom", result: scalars, args: 3, flags: hasEffect | afterSchedule},
	ShuffleDown: {name: "shuffledown", result: scalars, args: 3, flags: hasEffect | afterSchedule},
	VoteBallot:  {name: "voteballot", result: 1 << U32, args: 2, flags: hasEffect | afterSchedule},
	VoteAll:     {name: "voteall", result: bools, args: 2, flags: hasEffect | afterSchedule},
	VoteAny:     {name: "voteany", result: bools, args: 2, flags: hasEffect | afterSchedule},

	Rolled: {name: "rolled", result: void, flags: afterSchedule},
	Invoke: {name: "invoke", result: void, args: variadic, flags: hasText | afterSchedule},
}

func (op Op) String() string { return ops[op].name }

// IsArithmetic reports whether the result depends on the arguments alone, so that Eval computes it.
func (op Op) IsArithmetic() bool { return op.has(arithmetic) }

// IsComparison reports whether op is Eq, Ne, Lt or Le.
func (op Op) IsComparison() bool { return op.has(comparison) }

// IsCheck reports whether op faults on some arguments and otherwise does nothing.
func (op Op) IsCheck() bool { return op.has(check) }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return op.has(terminator) }

// HasParam reports whether op uses Value.Param.
func (op Op) HasParam() bool { return op.has(hasParam) }

// HasImm reports whether op uses Value.Imm.
func (op Op) HasImm() bool { return op.has(hasImm) }

func (op Op) has(f flags) bool { return ops[op].flags&f != 0 }

// HasEffect reports whether the instruction must run even if its result is not used.
func (v *Value) HasEffect() bool { return v.Type == Void || v.Op.has(hasEffect) }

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
