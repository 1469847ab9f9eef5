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

// fields is a set of the optional fields of a Value.
type fields uint8

const (
	hasParam fields = 1 << iota
	hasImm
	hasText
	hasEffect
)

const variadic = -1

var ops = [numOps]struct {
	name    string
	result  class
	args    int
	targets int
	fields  fields
}{
	Phi:    {name: "phi", result: scalars},
	Const:  {name: "const", result: scalars, fields: hasImm},
	Index:  {name: "index", result: 1 << I64, fields: hasImm},
	Arg:    {name: "arg", result: scalars, fields: hasParam},
	Extent: {name: "extent", result: 1 << I64, fields: hasParam | hasImm},
	Place:  {name: "place", result: 1 << I64, fields: hasImm},

	Add: {name: "add", result: numbers, args: 2},
	Sub: {name: "sub", result: numbers, args: 2},
	Mul: {name: "mul", result: numbers, args: 2},
	Div: {name: "div", result: numbers, args: 2},
	Rem: {name: "rem", result: ints, args: 2},
	And: {name: "and", result: ints | bools, args: 2},
	Or:  {name: "or", result: ints | bools, args: 2},
	Xor: {name: "xor", result: ints | bools, args: 2},
	Not: {name: "not", result: ints | bools, args: 1},
	Neg: {name: "neg", result: numbers, args: 1},
	Shl: {name: "shl", result: ints, args: 2},
	Shr: {name: "shr", result: ints, args: 2},
	Min: {name: "min", result: numbers, args: 2},
	Max: {name: "max", result: numbers, args: 2},

	Eq:      {name: "eq", result: bools, args: 2},
	Ne:      {name: "ne", result: bools, args: 2},
	Lt:      {name: "lt", result: bools, args: 2},
	Le:      {name: "le", result: bools, args: 2},
	Select:  {name: "select", result: scalars, args: 3},
	Convert: {name: "convert", result: numbers, args: 1},
	Bitcast: {name: "bitcast", result: numbers, args: 1},

	Abs:       {name: "abs", result: floats, args: 1},
	Sqrt:      {name: "sqrt", result: floats, args: 1},
	Floor:     {name: "floor", result: floats, args: 1},
	Ceil:      {name: "ceil", result: floats, args: 1},
	Trunc:     {name: "trunc", result: floats, args: 1},
	RoundEven: {name: "roundeven", result: floats, args: 1},
	FMA:       {name: "fma", result: floats, args: 3},

	OnesCount:    {name: "onescount", result: words, args: 1},
	LeadingZeros: {name: "leadingzeros", result: words, args: 1},
	Reverse:      {name: "reverse", result: words, args: 1},
	MulHigh:      {name: "mulhigh", result: words, args: 2},

	Approx: {name: "approx", result: 1 << F32, args: 1, fields: hasText},
	Call:   {name: "call", result: scalars, args: variadic, fields: hasImm | hasText},

	Address: {name: "address", result: 1 << I64, args: variadic, fields: hasParam},
	Load:    {name: "load", result: scalars, args: variadic, fields: hasParam},
	Store:   {name: "store", result: void, args: variadic, fields: hasParam},
	Atomic:  {name: "atomic", result: words | 1<<I32 | 1<<I64 | floats, args: variadic, fields: hasParam | hasText | hasEffect},
	Clear:   {name: "clear", result: void, fields: hasParam},
	Reduce:  {name: "reduce", result: void, args: variadic, fields: hasParam},
	Print:   {name: "print", result: void, args: variadic, fields: hasText},

	Barrier: {name: "barrier", result: void},
	Shuffle: {name: "shuffle", result: scalars, args: 2, fields: hasEffect},
	Ballot:  {name: "ballot", result: 1 << U32, args: 1, fields: hasEffect},

	CheckNil:     {name: "checknil", result: void, args: 1},
	CheckIndex:   {name: "checkindex", result: void, args: 2},
	CheckSlice:   {name: "checkslice", result: void, args: 2, fields: hasText},
	CheckDivisor: {name: "checkdivisor", result: void, args: 1},
	CheckShift:   {name: "checkshift", result: void, args: 1},

	Jump:   {name: "jump", result: void, args: variadic, targets: 1},
	Branch: {name: "branch", result: void, args: 1, targets: 2},
	Return: {name: "return", result: void, args: variadic},
	Panic:  {name: "panic", result: void, fields: hasText},
}

func (op Op) String() string { return ops[op].name }

// IsArithmetic reports whether the result depends on the arguments alone, so that Eval computes it.
func (op Op) IsArithmetic() bool { return Add <= op && op <= MulHigh }

// IsCheck reports whether op faults on some arguments and otherwise does nothing.
func (op Op) IsCheck() bool { return CheckIndex <= op && op <= CheckShift }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return op >= Jump }

func (op Op) has(f fields) bool { return ops[op].fields&f != 0 }

// hasEffect reports whether the instruction must run even if its result is not used.
func (v *Value) hasEffect() bool { return v.Type == Void || v.Op.has(hasEffect) }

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
