package ir

import (
	"slices"
	"strings"
)

// This file checks the operands of one instruction.

func (k *Kernel) wellTyped(v *Value) bool {
	info := ops[v.Op]
	if !info.result.has(v.Type) || info.args != variadic && info.args != len(v.Args) {
		return false
	}
	args := typesOf(v.Args)
	switch {
	case v.Op.has(afterSchedule):
		return k.Scheduled && k.wellTypedInThread(v, args)
	case v.Op.has(beforeSchedule) && k.Scheduled:
		return false
	}
	if v.Op.has(hasParam) {
		return v.Param < len(k.Params) && wellTypedAccess(v, k.Params[v.Param], args)
	}
	are := func(want ...Type) bool { return slices.Equal(args, want) }
	switch v.Op {
	case Const:
		return v.Imm == v.Type.Canon(v.Imm)
	case Index:
		return v.Imm < uint64(k.Rank)
	case Place:
		return k.Threaded && v.Imm < numPlaces
	case Guard:
		return true
	case Barrier:
		return k.Threaded
	case Shuffle:
		return k.Threaded && are(v.Type, I64)
	case Ballot:
		return k.Threaded && are(Bool)
	case Approx:
		return approximations[v.Text] != nil && are(F32)
	case Call:
		fn := Library(v.Text)
		if fn == nil {
			return false
		}
		in, out := fn.Signature()
		return are(in...) && v.Imm < uint64(len(out)) && out[v.Imm] == v.Type
	case Return:
		_, out := k.Signature()
		return are(out...)
	case Shl, Shr:
		return are(v.Type, U64)
	case Eq, Ne:
		return args[0] == args[1]
	case Lt, Le:
		return args[0] == args[1] && numbers.has(args[0])
	case Select:
		return are(Bool, v.Type, v.Type)
	case Convert:
		return numbers.has(args[0])
	case Bitcast:
		return v.Type.IsFloat() != args[0].IsFloat() && args[0].Size() == v.Type.Size()
	case Print:
		verbs := strings.ReplaceAll(v.Text, "%%", "")
		return strings.Count(verbs, "%") == len(args) && strings.Count(verbs, "%v") == len(args)
	case CheckIndex, CheckSlice:
		_, known := sliceBounds[v.Text]
		return known == (v.Op == CheckSlice) && (are(I64, I64) || are(U64, I64))
	case CheckDivisor:
		return args[0].IsInt()
	case CheckShift, CheckNil:
		return are(I64)
	case Jump:
		return are(typesOf(v.Targets[0].Params)...)
	case Branch:
		return are(Bool) && len(v.Targets[0].Params)+len(v.Targets[1].Params) == 0
	}
	return are(slices.Repeat([]Type{v.Type}, len(args))...)
}

func wellTypedAccess(v *Value, p Param, args []Type) bool {
	// located reports whether the arguments locate a t and then give some more.
	located := func(t Type, more int) bool {
		want := append(slices.Repeat([]Type{I64}, p.Operands()), slices.Repeat([]Type{t}, more)...)
		return p.Role != Reduction && (p.Type == Void || p.Type == t && p.Role == Array) && slices.Equal(args, want)
	}
	switch v.Op {
	case Arg:
		return p.Role == Scalar && v.Type == p.Type
	case Extent:
		return p.Role == Array && v.Imm < uint64(p.Rank)
	case Address:
		return p.Role == Array && located(p.Type, 0)
	case Load:
		return located(v.Type, 0)
	case Store:
		return p.Role != Scalar && len(args) > 0 && located(args[len(args)-1], 1)
	case Atomic:
		operands, known := atomics[v.Text]
		return known && (v.Type.IsInt() || slices.Contains([]string{"add", "swap", "load"}, v.Text)) &&
			(p.Role == Array || p.Role == Shared) && located(v.Type, operands)
	case Clear:
		return p.Role == Local
	}
	return p.Role == Reduction && slices.EqualFunc(args, p.Parts(), func(t Type, f Field) bool { return t == f.Type })
}

func typesOf(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}
