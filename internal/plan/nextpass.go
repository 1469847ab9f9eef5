package plan

// This file holds the kernel that numbers the passes of a For.

import (
	"math/bits"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// NextPass returns the launch that adds 1 to the int in counter, and stores the sum in number too. They may be one element.
func NextPass(counter, number *View) *Launch {
	return &Launch{Code: nextPassCode(), Args: []Arg{{View: counter}, {View: number}}}
}

// nextPassCode returns this kernel:
//
//	func(counter, i *int) {
//		*counter++
//		*i = *counter
//	}
var nextPassCode = sync.OnceValue(func() *Code {
	const counter, number = 0, 1
	t := IntegerType(bits.UintSize/8, true)
	b := ir.NewBuilder(&ir.Kernel{Name: "For", Params: []ir.Param{
		counter: {Name: "counter", Role: ir.Array, Type: t},
		number:  {Name: "i", Role: ir.Array, Type: t},
	}})
	ended := b.Emit(ir.Value{Op: ir.Load, Type: t, Param: counter})
	next := b.Op(ir.Add, t, ended, b.Const(t, 1))
	emitStore(b, counter, nil, next)
	emitStore(b, number, nil, next)

	native := func(c *Chunk) {
		args := c.Launch.Args
		sum := t.Decode(args[counter].View.Host()) + 1
		t.Encode(args[counter].View.Host(), sum)
		t.Encode(args[number].View.Host(), sum)
	}
	return NewCode(finishBuiltin(b), native)
})
