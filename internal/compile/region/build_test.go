package region_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// A function writes a function of one I64, n.
type function struct {
	*region.Builder
	n *ir.Value
}

func newFunction() function {
	b := region.NewBuilder(&ir.Kernel{Name: "f"})
	n := b.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: b.Declare(ir.Param{Name: "n", Type: ir.I64})})
	return function{Builder: b, n: n}
}

func (f function) number(x int) *ir.Value        { return f.Const(ir.I64, uint64(x)) }
func (f function) less(x, y *ir.Value) *ir.Value { return f.Op(ir.Lt, ir.Bool, x, y) }
func (f function) add(x *ir.Var, v *ir.Value)    { f.Set(x, f.Op(ir.Add, ir.I64, f.Get(x), v)) }

// finish returns the function's tree, after checking that it computes want.
func (f function) finish(t *testing.T, want func(n int) int) *region.Tree {
	t.Helper()
	tree := f.Finish()
	if err := tree.Verify(); err != nil {
		t.Fatalf("%v\n%v", err, tree)
	}
	graph := tree.Graph()
	for n := -1; n < 12; n++ {
		if got := int(interp.Call(graph, []uint64{uint64(n)})[0]); got != want(n) {
			t.Fatalf("f(%d) = %d, want %d\n%v", n, got, want(n), tree)
		}
	}
	return tree
}

func ExampleBuilder() {
	b := region.NewBuilder(&ir.Kernel{Name: "fill", Rank: 1})
	x := b.Declare(ir.Param{Name: "x", Role: ir.Array, Type: ir.I64, Rank: 1})
	n := b.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: b.Declare(ir.Param{Name: "n", Type: ir.I64})})
	row := b.Op(ir.Mul, ir.I64, b.Op(ir.Index, ir.I64), n)
	b.For(b.Const(ir.I64, 0), n, b.Const(ir.I64, 1), func(j *ir.Value, _ *region.Label) {
		b.Emit(ir.Value{Op: ir.Store, Param: x, Args: []*ir.Value{b.Op(ir.Add, ir.I64, row, j), j}})
	})
	fmt.Print(b.Finish())
	// Output:
	// kernel "fill" {
	// 	v0 = arg i64 p1
	// 	v1 = index i64 0
	// 	v2 = mul i64 v1 v0
	// 	v3 = const i64 0
	// 	v4 = const i64 1
	// 	for (v5 = v3) while v5 < v0, step 1 {  // uniform
	// 		v6 = lt bool v5 v0
	// 		if !v6 {  // uniform
	// 			break
	// 		}
	// 		v7 = add i64 v2 v5
	// 		store p0 v7 v5  // at n*index0 + v5
	// 		v8 = add i64 v5 v4
	// 		yield v8
	// 	}
	// 	return
	// }
}

// triangle is what writeTriangle writes.
func triangle(n int) (sum int) {
rows:
	for y := 0; y < n; y++ {
		for x := 0; x < n; x += 2 {
			if y < x {
				continue rows
			}
			if sum > 40 {
				return -sum
			}
			sum += x + 1
		}
		sum += 10
	}
	return sum
}

func writeTriangle() function {
	f := newFunction()
	sum := ir.NewVar(ir.I64)
	f.Scope(func(tooLarge *region.Label) {
		f.For(f.number(0), f.n, f.number(1), func(y *ir.Value, rows *region.Label) {
			f.For(f.number(0), f.n, f.number(2), func(x *ir.Value, _ *region.Label) {
				f.If(f.less(y, x), func() { f.Continue(rows) })
				f.BreakIf(f.less(f.number(40), f.Get(sum)), tooLarge)
				f.add(sum, f.Op(ir.Add, ir.I64, x, f.number(1)))
			})
			f.add(sum, f.number(10))
		})
		f.Return(f.Get(sum))
	})
	f.Return(f.Op(ir.Neg, ir.I64, f.Get(sum)))
	return f
}

func TestJumpsLeaveSeveralRegions(t *testing.T) {
	tree := writeTriangle().finish(t, triangle)
	if got := strings.Count(tree.String(), "for ("); got != 2 {
		t.Errorf("got %d counted loops, want 2\n%v", got, tree)
	}
}

func TestCodeThatCannotBeReachedIsDropped(t *testing.T) {
	f := newFunction()
	x := ir.NewVar(ir.I64)
	var afterLoop *ir.Value
	f.Loop(func(loop *region.Label) {
		f.add(x, f.number(3))
		afterLoop = f.Get(x)
		f.If(f.less(f.n, afterLoop), func() {
			f.Break(loop)
			f.Set(x, f.Op(ir.Xor, ir.I64, f.Get(x), f.n))
		})
	})
	f.IfElse(f.less(f.n, f.number(5)), func() { f.Return(afterLoop) }, func() { f.Return(f.n) })
	f.Loop(func(*region.Label) { f.Op(ir.Xor, ir.I64, f.Get(x), f.n) })

	tree := f.finish(t, func(n int) int {
		if n < 5 {
			return max(n, 0)/3*3 + 3
		}
		return n
	})
	if tree.Graph().Count(ir.Xor) > 0 {
		t.Errorf("dead code is kept\n%v", tree)
	}
}

// call inlines a function of one I64, whose Negs it replaces by calls of inner if that is not nil.
func (f function) call(tree *region.Tree, n *ir.Value, inner *region.Tree) *ir.Value {
	result := ir.NewVar(ir.I64)
	f.Scope(func(end *region.Label) {
		f.Inline(tree, func(v *ir.Value, copyOf func(*ir.Value) *ir.Value) *ir.Value {
			switch {
			case v.Op == ir.Arg:
				return n
			case v.Op == ir.Neg && inner != nil:
				return f.call(inner, f.Op(ir.And, ir.I64, copyOf(v.Args[0]), f.number(3)), nil)
			case v.Op == ir.Return:
				f.Set(result, copyOf(v.Args[0]))
				f.Break(end)
				return nil
			}
			return f.Copy(v, copyOf)
		})
	})
	return f.Get(result)
}

func TestATreeCanBeInlinedTwiceAndWithinItself(t *testing.T) {
	callee := writeTriangle().Finish()
	f := newFunction()
	f.Return(f.Op(ir.Sub, ir.I64, f.call(callee, f.n, callee), f.call(callee, f.number(2), nil)))
	f.finish(t, func(n int) int {
		if sum := triangle(n); sum < 0 {
			return triangle(-sum&3) - triangle(2)
		}
		return triangle(n) - triangle(2)
	})
}

func TestTheGraphKeepsTheOrderOfTargetsAndTheStartOfALoop(t *testing.T) {
	b := region.NewBuilder(&ir.Kernel{Name: "thread", Scheduled: true, Params: []ir.Param{{Name: "argument", Bytes: 8}}})
	cycles := ir.NewVar(ir.U32)
	b.Loop(func(loop *region.Label) {
		b.Op(ir.Rolled, ir.Void)
		b.Set(cycles, b.Op(ir.Add, ir.U32, b.Get(cycles), b.Op(ir.Clock, ir.U32)))
		b.IfElse(b.Op(ir.Eq, ir.Bool, b.Get(cycles), b.Const(ir.U32, 0)), func() {
			b.Emit(ir.Value{Op: ir.Fence, Memory: ir.Memory{Scope: ir.SystemScope}})
			b.Break(loop)
		}, func() {})
	})
	k := b.Finish().Graph()
	header := k.Blocks[0].Terminator().Targets[0]
	if len(header.Params) != 1 || header.Instrs[0].Op != ir.Rolled {
		t.Errorf("the loop's header does not start with its first instruction\n%v", k)
	}
	then := withoutEmptyBlocks(k).Blocks[header.ID].Terminator().Targets[0]
	if first := then.Instrs[0]; first.Op != ir.Fence || first.Memory.Scope != ir.SystemScope {
		t.Errorf("the first target is not the fence\n%v", k)
	}
}

func TestMisuseOfTheBuilderPanics(t *testing.T) {
	callee := writeTriangle().Finish()
	for want, misuse := range map[string]func(f function){
		"Emit of a jump":      func(f function) { f.Emit(ir.Value{Op: ir.Jump, Targets: []*ir.Block{{}}}) },
		"Continue of a scope": func(f function) { f.Scope(f.Continue) },
		"does not leave": func(f function) {
			f.Inline(callee, func(*ir.Value, func(*ir.Value) *ir.Value) *ir.Value { return f.n })
		},
		"does not dominate": func(f function) {
			f.Inline(callee, func(v *ir.Value, copyOf func(*ir.Value) *ir.Value) *ir.Value { return copyOf(v) })
		},
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got the panic %q", got)
				}
			}()
			misuse(newFunction())
		})
	}
}
