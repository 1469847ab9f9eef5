package cuda

import (
	"fmt"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// An Arg is an argument of a kernel: an [Operand], or the result of [Value].
type Arg interface {
	resolve() (plan.ForeignArg, error)
}

// An Operand is an array and what foreign code does with it. The code gets the
// address of its first element. The rows of a view are as far apart as those of the whole array.
type Operand struct {
	_      [0]func() // so that == on values does not become part of the API
	array  *core.Array
	access ir.Access
}

// Reads passes an array that is only read.
func Reads[T any](a *braid.Array[T]) Operand { return operand(a, ir.Reads) }

// Writes passes an array of which any element may be read or written.
func Writes[T any](a *braid.Array[T]) Operand { return operand(a, ir.Reads|ir.Writes) }

// Overwrites passes an array whose old elements are neither read nor kept, so
// that a flow need not upload them.
func Overwrites[T any](a *braid.Array[T]) Operand { return operand(a, ir.Writes) }

func operand[T any](a *braid.Array[T], access ir.Access) Operand {
	return Operand{array: (*core.TypedArray[T])(a).Untyped(), access: access}
}

func (o Operand) resolve() (plan.ForeignArg, error) {
	v, err := o.array.View()
	return plan.ForeignArg{View: v, Access: o.access}, err
}

// A value is an argument that is passed as its bytes, or the error that keeps it from being one.
type value struct {
	bytes []byte
	err   error
}

// Value passes a number, a bool, or a struct or array of them, as Go lays it out.
// C's int is int32, and its float is float32.
func Value[T any](v T) Arg {
	if core.CheckElement[T]() != nil {
		return value{err: errs.Invalid("a value must be a number, a bool, or a struct or array of them; found %T", v)}
	}
	return value{bytes: core.Bytes([]T{v})}
}

func (v value) resolve() (plan.ForeignArg, error) { return plan.ForeignArg{Value: v.bytes}, v.err }

// resolveAll takes the arguments of a kernel or a call, and its name for errors.
func resolveAll[A Arg](name string, args []A) ([]plan.ForeignArg, error) {
	resolved := make([]plan.ForeignArg, len(args))
	for i, a := range args {
		var err error
		if Arg(a) == nil {
			err = errs.Invalid("it is nil")
		} else {
			resolved[i], err = a.resolve()
		}
		if err != nil {
			return nil, fmt.Errorf("argument %d of %s: %w", i+1, name, err)
		}
	}
	return resolved, nil
}

// opOf returns the op for a task, or for the error of the caller's caller.
func opOf(f *plan.Foreign, err error) braid.Op {
	if err != nil {
		return braid.Op(core.Failed(errs.Above(1), err))
	}
	f.Made = errs.Above(1)
	return braid.Op(core.NewOp(f))
}
