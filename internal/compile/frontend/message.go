package frontend

// This file finds the code that only words a panic or an error, so that a kernel can leave it out.
//
// A kernel cannot make a string, but many a helper has a line like
//
//	panic(fmt.Sprintf("row %d is out of range", rows[i]))
//
// The fault then has the format as its reason: "row %d is out of range". The operands are still
// evaluated, with their checks and effects. Only their conversion to interfaces and the call are left out.

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
)

// wordingFunctions lists the functions that do nothing but return a string.
var wordingFunctions = []string{
	"fmt.Sprint", "fmt.Sprintf", "fmt.Sprintln",
	"strconv.FormatBool", "strconv.FormatFloat", "strconv.FormatInt", "strconv.FormatUint", "strconv.Itoa", "strconv.Quote",
}

// unknownWords stands in a message for a part that only the CPU can word.
const unknownWords = "%v"

// calleeName returns the full name of the function that an instruction calls, or "" if there is none or it is not certain.
func calleeName(instr ssa.Instruction) string {
	call, isCall := instr.(*ssa.Call)
	if !isCall || call.Call.StaticCallee() == nil {
		return ""
	}
	return call.Call.StaticCallee().String()
}

// makesError reports whether an instruction calls errors.New or fmt.Errorf.
func makesError(instr ssa.Instruction) bool {
	name := calleeName(instr)
	return name == "errors.New" || name == "fmt.Errorf"
}

// onlyWordsMessage reports whether all that an instruction does is to prepare the argument of panic, errors.New or fmt.Errorf.
func onlyWordsMessage(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.MakeInterface:
		return isOnlyInMessages(instr)
	case *ssa.ChangeInterface:
		return isOnlyInMessages(instr)
	case *ssa.BinOp:
		return instr.Op == token.ADD && gotype.IsString(instr.Type()) && isOnlyInMessages(instr)
	case *ssa.Call:
		asksError := instr.Call.IsInvoke() && gotype.IsError(instr.Call.Value.Type())
		return (asksError || slices.Contains(wordingFunctions, calleeName(instr))) && isOnlyInMessages(instr)

	// Package ssa puts variadic arguments in an array, and passes a slice of that.
	case *ssa.Alloc:
		return holdsMessageOperands(instr)
	case *ssa.IndexAddr:
		return holdsMessageOperands(instr.X)
	case *ssa.Slice:
		return holdsMessageOperands(instr.X)
	case *ssa.Store:
		element, isElement := instr.Addr.(*ssa.IndexAddr)
		return isElement && holdsMessageOperands(element.X)
	}
	return false
}

// isOnlyInMessages reports whether a value is used, and by nothing but messages.
func isOnlyInMessages(v ssa.Value) bool {
	for _, use := range *v.Referrers() {
		_, isPanic := use.(*ssa.Panic)
		if !isPanic && !makesError(use) && !onlyWordsMessage(use) {
			return false
		}
	}
	return len(*v.Referrers()) > 0
}

// holdsMessageOperands reports whether v is the array of a message's variadic arguments.
func holdsMessageOperands(v ssa.Value) bool {
	array, isVariable := v.(*ssa.Alloc)
	if !isVariable || array.Comment != "varargs" {
		return false
	}
	for _, use := range *array.Referrers() {
		if slice, isSlice := use.(*ssa.Slice); isSlice {
			return isOnlyInMessages(slice) && gossa.IsSynthetic(array, "varargs") // the second test is the slower
		}
	}
	return false
}

// isLeftOut reports whether a value is the result of an instruction that only words a message.
func isLeftOut(v ssa.Value) bool {
	instr, isInstruction := v.(ssa.Instruction)
	return isInstruction && onlyWordsMessage(instr)
}

// outlineOf returns as much of a message as is constant: "bad " + strconv.Itoa(n) gives "bad %v".
func outlineOf(v ssa.Value) string {
	if text, isConstant := gossa.ConstantText(v); isConstant {
		return text
	}
	switch v := v.(type) {
	case *ssa.BinOp:
		return outlineOf(v.X) + outlineOf(v.Y)
	case *ssa.Call:
		if calleeName(v) == "fmt.Sprintf" {
			return outlineOf(v.Call.Args[0])
		}
	}
	return unknownWords
}
