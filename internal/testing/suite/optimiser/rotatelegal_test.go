package optimiser

// This file has a loop that breaks each condition of rotation.

import (
	"context"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// A trio is three arrays of one length that start with different values.
type trio struct{ a, b, c *braid.Array[int] }

const trioLength = 200

func newTrio(t *testing.T, dev *braid.Device) trio {
	array := func(first int) *braid.Array[int] {
		return Array(t, dev, Sequence(trioLength, func(i int) int { return first + i*i }))
	}
	return trio{a: array(1), b: array(2000), c: array(30_000)}
}

func (x trio) contents(t *testing.T, dev *braid.Device) []int {
	return slices.Concat(Get(t, dev, x.a), Get(t, dev, x.b), Get(t, dev, x.c))
}

func TestEachBrokenConditionKeepsItsCopy(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	all := braid.Span(0, trioLength)
	inner := all.Inner(1)
	low, high := braid.Span(0, trioLength/2), braid.Span(trioLength/2, trioLength)
	copyOver := func(r braid.Range, dst, src *braid.Array[int]) braid.Op { return braid.Copy(dst.View(r), src.View(r)) }
	for condition, test := range map[string]struct {
		body   func(x trio) []braid.Op
		reason string
	}{
		"arraysAreAlike": {
			func(x trio) []braid.Op {
				return []braid.Op{scaleOp(all, x.b, x.a, 3), braid.Copy(x.a.View(low), x.b.View(high))}
			},
			"not between the same elements",
		},
		"sourceIsMostlyOverwritten: never": {
			func(x trio) []braid.Op { return []braid.Op{braid.Copy(x.a, x.b), addOp(all, x.a, x.c)} },
			"nothing in the loop writes",
		},
		"sourceIsMostlyOverwritten: read first": {
			func(x trio) []braid.Op { return []braid.Op{addOp(all, x.b, x.a), braid.Copy(x.a, x.b)} },
			"before all of that is overwritten",
		},
		"sourceIsMostlyOverwritten: in part": {
			func(x trio) []braid.Op { return []braid.Op{smoothOp(low.Inner(1), x.b, x.a), braid.Copy(x.a, x.b)} },
			"but leaves out",
		},
		"sourceIsMostlyOverwritten: perhaps": {
			func(x trio) []braid.Op { return []braid.Op{halveEvenOp(all, x.b, x.a), braid.Copy(x.a, x.b)} },
			"cannot prove that it writes all",
		},
		"keepsEarlierStaleSourcesRestorable": {
			func(x trio) []braid.Op {
				return []braid.Op{braid.Fill(x.a, 1), mirrorOp(all, x.b, x.c), braid.Copy(x.a, x.b), braid.Copy(x.c, x.a)}
			},
			"would then give up its buffer too",
		},
		"isHiddenFromHostFunctions": {
			func(x trio) []braid.Op {
				return []braid.Op{mirrorOp(all, x.b, x.a), braid.Copy(x.a, x.b), braid.Host(func(context.Context) error { return nil })}
			},
			"a host function could use",
		},
		"borderIsKnown": {
			func(x trio) []braid.Op {
				start := braid.Span(0, 20)
				body := []braid.Op{scaleOp(start, x.b, x.a, 3), copyOver(start, x.a, x.b)}
				for i := 21; i < trioLength; i += 2 {
					body = append(body, copyOver(braid.Span(i, i+1), x.c, x.a))
				}
				return body
			},
			"too many separate parts",
		},
		"borderWritesAreHarmless": {
			func(x trio) []braid.Op {
				return []braid.Op{halveEvenOp(high, x.a, x.c), scaleOp(low, x.b, x.a, 3), copyOver(low, x.a, x.b)}
			},
			"may or may not write",
		},
		"hasOneInterior": {
			func(x trio) []braid.Op {
				return []braid.Op{scaleOp(low, x.b, x.a, 3), scaleOp(high, x.c, x.a, 5), copyOver(low, x.a, x.b), copyOver(high, x.a, x.c)}
			},
			"another copy covers a different part",
		},
		"sourceIsMostlyOverwritten: not restorable": {
			func(x trio) []braid.Op {
				return []braid.Op{mirrorOp(all, x.b, x.a), braid.Copy(x.a, x.b), addOp(all, x.a, x.c)}
			},
			"afterwards, so what is left in",
		},
		"cycleHasOneBorder": {
			func(x trio) []braid.Op {
				return []braid.Op{smoothOp(inner, x.b, x.a), addOp(braid.Span(0, 1), x.c, x.b), copyOver(inner, x.a, x.b)}
			},
			"are used beyond what is copied",
		},
	} {
		t.Run(condition, func(t *testing.T) {
			const passes = 9
			dev := Unblocked(t, Limited(t, func(*target.Target) {}))
			looped, unrolled := newTrio(t, dev), newTrio(t, dev)
			e := compile(t, dev, braid.Repeat(passes, test.body(looped)...))
			says(t, dev, e, "is still copied to", test.reason)
			OK(t, Launch(t, dev, e, 1))
			for range passes {
				OK(t, Run(t, dev, test.body(unrolled)...))
			}
			Equal(t, looped.contents(t, dev), unrolled.contents(t, dev))
		})
	}
}

//braid:kernel
func halveEven(i kernel.Index, dst, src []int) {
	if src[i]%2 == 0 {
		dst[i] = src[i] / 2
	}
}

//braid:kernel
func shiftFlags(i kernel.Index, dst, src []bool) { dst[i] = i+1 < len(src) && src[i+1] }

func TestTheArrayOfALoopsConditionKeepsItsBuffer(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		flags := Array(t, dev, []bool{true, true, true, false})
		next, passes := Zeros[bool](t, dev, 4), Zeros[int](t, dev)
		e := compile(t, dev, braid.While(flags.View(braid.Span(0, 1)), shiftFlagsOp(flags.Range(), next, flags), braid.Copy(flags, next), countOp(passes)))
		says(t, dev, e, "no rotated:", "holds the condition")
		OK(t, Launch(t, dev, e, 1))
		Holds(t, dev, passes, 3)
	})
}
