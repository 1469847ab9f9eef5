package braid

import (
	"unsafe"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// opInsides returns ops as their underlying type, without copying.
func opInsides(ops []Op) []core.Op {
	return unsafe.Slice((*core.Op)(unsafe.SliceData(ops)), len(ops))
}

// Seq runs ops as if in order. Those that use different elements, or only read
// the same ones, may overlap.
func Seq(ops ...Op) Op { return Op(core.Seq(opInsides(ops)...)) }

// If runs then if the one element of cond is true when the op is reached, and
// otherwise the other. Either may be the zero Op.
func If(cond *Array[bool], then, otherwise Op) Op {
	return branch(&plan.Branch{Boolean: true}, cond.inside(), otherwise, then)
}

// Integer is the set of types that can select a case of [Switch], or count the indices of a [Prefix].
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

func isSigned[T Integer]() bool { return ^T(0) < 0 }

// Switch runs the case that the one element of index numbers from 0, or nothing
// if there is no such case.
func Switch[T Integer](index *Array[T], cases ...Op) Op {
	return branch(&plan.Branch{Signed: isSigned[T]()}, index.inside(), cases...)
}

// branch completes b. An op that fails keeps the cases, so that the events they record pass the error on.
func branch(b *plan.Branch, selector *core.Array, cases ...Op) Op {
	v, err := selector.One()
	if err != nil {
		return Seq(Op(core.Failed(errs.Above(1), err)), Seq(cases...))
	}
	if len(cases) == 0 {
		return Op{}
	}
	b.Selector = v
	for _, c := range opInsides(cases) {
		b.Cases = append(b.Cases, c.Body())
	}
	return newOp(b, opInsides(cases)...)
}

// While runs body, as a [Seq], for as long as the one element of cond is true.
//
// Like every branch and loop it stays on the device, unless it holds a host
// function, an upload or a download; then the host drives it, with the same results.
func While(cond *Array[bool], body ...Op) Op { return loop(cond, true, body) }

// DoWhile is like [While], but tests cond after each pass instead of before.
func DoWhile(cond *Array[bool], body ...Op) Op { return loop(cond, false, body) }

func loop(cond *Array[bool], testFirst bool, ops []Op) Op {
	body := core.Seq(opInsides(ops)...)
	v, err := cond.inside().One()
	if err != nil {
		return Op(core.Seq(core.Failed(errs.Above(1), err), body))
	}
	return newOp(&plan.Loop{Cond: v, TestFirst: testFirst, Body: body.Body()}, body)
}

// Repeat runs body, as a [Seq], n times.
func Repeat(n int, body ...Op) Op { return repeat(n, nil, body...) }

// repeat is [Repeat] for a loop that may have a [plan.Loop.Number].
func repeat(n int, number *plan.View, body ...Op) Op {
	seq := core.Seq(opInsides(body)...)
	if n < 0 {
		return Seq(failed(errs.Invalid("cannot repeat %d times", n)), Op(seq))
	}
	if n == 0 && seq.Err() == nil {
		return Op(seq.Skipped())
	}
	return newOp(&plan.Loop{Count: n, Body: seq.Body(), Number: number}, seq)
}

// For is [Repeat] with the number of each pass, from 0, in the one element of i. Afterwards i holds n.
// The body may write i, which changes nothing beyond its own pass.
func For(i *Array[int], n int, body ...Op) Op {
	seq := Seq(body...)
	number, err := i.inside().One()
	if err != nil {
		return Seq(failed(err), seq)
	}
	start := Fill(i, 0)
	counter := number
	trusted := number
	if core.Op(seq).MayWrite(number) {
		counter = number.Packed(nil)
		trusted = nil
		start = Seq(start, Op(core.NewOp(plan.Zero(counter.Buffer))))
	}
	loop := Seq(start, repeat(n, trusted, seq, newOp(plan.NextPass(counter, number))))
	return Op(core.Op(loop).ShownAs(&plan.Loop{Count: n}))
}
