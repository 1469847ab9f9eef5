package region_test

// This file checks what a tree says of its kernel against what the interpreter computes.
// The interpreter runs a copy that prints every value. A replay then walks
// the tree with those values, so it knows which pass of each loop they belong to.

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/testing/randkernel/roundtrip"
)

func TestFormsTripCountsAndUniformityHoldOnRandomKernels(t *testing.T) {
	checked := map[string]int{}
	for seed, s := range samples(t) {
		tree := region.Of(s.kernel)
		r := &replay{
			tree:    tree,
			checked: checked,
			first:   map[comparison]uint64{},
			reached: map[moment]threadSet{},
			fail: func(format string, args ...any) {
				t.Fatalf("seed %d: %s\n%v", seed, fmt.Sprintf(format, args...), tree)
			},
		}
		r.launch(s.launch)
	}
	t.Log(checked)
	for _, claim := range []string{
		"form", "form with a variable and a factor", "narrowed form", "first-tested trip count", "last-tested trip count",
		"uniform value", "uniform in a block value", "uniform parameter", "uniform decision", "uniform control",
	} {
		if *kernelCount >= 100 && checked[claim] < int(*kernelCount)/4 {
			t.Errorf("checked only %d of the kind %q", checked[claim], claim)
		}
	}
}

// printingValues returns a kernel that prints the result of each instruction and
// nothing else, but for a zero after each instruction that has no result and goes on.
func printingValues(tree *region.Tree) *ir.Kernel {
	b := region.NewBuilder(tree.Kernel)
	b.Inline(tree, func(v *ir.Value, copyOf func(*ir.Value) *ir.Value) *ir.Value {
		var result *ir.Value
		if v.Op != ir.Print {
			result = b.Copy(v, copyOf)
		}
		shown := b.Const(ir.U64, 0)
		if v.Type == ir.Bool {
			shown = b.Op(ir.Select, ir.U64, result, b.Const(ir.U64, 1), shown)
		} else if v.Type != ir.Void {
			shown = b.Op(ir.Convert, ir.U64, result)
		}
		b.Emit(ir.Value{Op: ir.Print, Text: "%v", Args: []*ir.Value{shown}})
		return result
	})
	return b.Finish().Kernel
}

// A moment is a node, or an argument of an instruction, in one pass of each loop around it.
type moment struct {
	node   region.Node
	value  *ir.Value
	user   *ir.Value
	passes string
}

// A comparison is a moment at which the threads of one block, or of all, should agree.
type comparison struct {
	moment
	block int // −1 for all
}

// A threadSet has a bit for each thread of a launch.
type threadSet uint64

// A replay walks a tree for each thread of a launch.
type replay struct {
	tree    *region.Tree
	fail    func(format string, args ...any)
	checked map[string]int        // how many claims of each kind have been checked
	first   map[comparison]uint64 // what the first thread there had
	reached map[moment]threadSet

	// The rest is the state of one thread.
	thread  int
	printed []uint64 // what is left of its output
	values  []uint64 // by ID
	inputs  map[string]uint64
	passes  string // a byte for each open loop
	faulted bool
}

func (r *replay) launch(launch roundtrip.Launch) {
	var finished threadSet
	for thread, events := range roundtrip.Run(printingValues(r.tree), launch).Events {
		r.start(thread, events)
		r.body(r.tree.Body)
		if len(r.printed) > 0 {
			r.fail("the tree ends before the graph does")
		}
		if !r.faulted {
			finished |= 1 << thread
		}
	}
	for at, threads := range r.reached {
		r.checkControl(at, threads&finished, finished)
	}
}

func (r *replay) start(thread int, events []roundtrip.Event) {
	r.thread = thread
	r.values = make([]uint64, r.tree.Values)
	r.inputs = map[string]uint64{}
	r.faulted = false
	for _, e := range events {
		if e.Kind == roundtrip.Printed {
			bits, err := strconv.ParseUint(e.Text[:len(e.Text)-1], 10, 64)
			if err != nil {
				r.fail("%v", err)
			}
			r.printed = append(r.printed, bits)
		}
	}
}

// checkControl checks a node that some of the threads without a fault came to.
func (r *replay) checkControl(at moment, threads, finished threadSet) {
	const firstBlock = 1<<roundtrip.BlockSize - 1
	level := r.tree.Uniformity().Control(at.node)
	groups := map[region.Level][]threadSet{
		region.LaunchUniform: {finished},
		region.BlockUniform:  {finished & firstBlock, finished &^ firstBlock},
	}
	for _, group := range groups[level] {
		r.checked[level.String()+" control"]++
		if came := threads & group; came != 0 && came != group {
			r.fail("the control of %+v is %v, but of the threads %b only %b came", at.node, level, group, came)
		}
	}
}

// agree checks that the thread has the same bits at a moment as the others that a level names.
func (r *replay) agree(kind string, level region.Level, at moment, bits uint64) {
	if level == region.Varying {
		return
	}
	at.passes = r.passes
	key := comparison{moment: at, block: -1}
	if level == region.BlockUniform {
		key.block = r.thread / roundtrip.BlockSize
	}
	first, seen := r.first[key]
	if !seen {
		r.first[key] = bits
		return
	}
	r.checked[level.String()+" "+kind]++
	if bits != first {
		r.fail("the %s at %+v is %v, but is %d in one thread and %d in another", kind, at, level, first, bits)
	}
}

// body walks a body, and returns the jump that left it. That is nil if the thread has ended.
func (r *replay) body(body region.Body) *region.Jump {
	for i, node := range body {
		r.reached[moment{node: node, passes: r.passes}] |= 1 << r.thread
		switch node := node.(type) {
		case *region.Code:
			if !r.code(node) {
				return nil
			}
		case *region.Jump:
			return node
		case region.Region:
			jump := r.region(node)
			if jump == nil || jump.To != node.After() || i == len(body)-1 {
				return jump
			}
			r.arrive(jump.To, jump.Args)
		}
	}
	r.fail("control runs off the end of a body")
	return nil
}

// code reports whether the thread goes on after it.
func (r *replay) code(code *region.Code) bool {
	for _, v := range code.Instrs {
		for _, arg := range v.Args {
			r.agree("argument", r.tree.Uniformity().ValueAt(arg, v), moment{value: arg, user: v}, r.values[arg.ID])
		}
		if len(r.printed) == 0 {
			r.faulted = v.Op != ir.Return
			return false
		}
		r.values[v.ID] = r.printed[0]
		r.printed = r.printed[1:]
		if len(v.Args) == 0 {
			r.inputs[inputOf(v)] = r.values[v.ID]
		}
		r.checkValue("value", v)
	}
	return true
}

// inputOf identifies what an instruction with no arguments reads.
func inputOf(v *ir.Value) string { return fmt.Sprint(v.Op, v.Param, v.Imm) }

// arrive sets the parameters of a join.
func (r *replay) arrive(join *region.Join, args []*ir.Value) {
	passed := make([]uint64, len(args))
	for i, arg := range args {
		passed[i] = r.values[arg.ID]
	}
	for i, param := range join.Params {
		r.values[param.ID] = passed[i]
		r.checkValue("parameter", param)
	}
}

func (r *replay) checkValue(kind string, v *ir.Value) {
	if v.Type == ir.Void {
		return
	}
	r.agree(kind, r.tree.Uniformity().Value(v), moment{value: v}, r.values[v.ID])
	form := r.tree.Form(v)
	if form == nil {
		return
	}
	var sum uint64
	for _, term := range form.Terms {
		product := uint64(term.Scale)
		for _, factor := range term.Factors {
			product *= r.latest(factor)
			r.agree("factor", region.LaunchUniform, moment{value: factor, user: v}, r.latest(factor))
		}
		if term.Variable != nil {
			product *= r.latest(term.Variable)
			if len(term.Factors) > 0 {
				r.checked["form with a variable and a factor"]++
			}
		}
		sum += product
	}
	r.checked["form"]++
	if form.Width < 8*v.Type.Size() {
		r.checked["narrowed form"]++
	}
	if (sum-r.values[v.ID])<<(64-form.Width) != 0 {
		r.fail("%v is %#x, but its form %s gives %#x", v, r.values[v.ID], r.tree.FormText(v), sum)
	}
}

// latest returns the number that a factor or a variable stands for.
func (r *replay) latest(v *ir.Value) uint64 {
	if v.Op != ir.Phi && len(v.Args) == 0 {
		return r.inputs[inputOf(v)]
	}
	return r.values[v.ID]
}

// region walks a region, and returns the jump that left it.
func (r *replay) region(node region.Region) *region.Jump {
	switch node := node.(type) {
	case *region.If:
		cond := r.values[node.Cond().ID]
		r.agree("decision", r.tree.Uniformity().Decision(node), moment{node: node}, cond)
		if cond != 0 {
			return r.body(node.Then)
		}
		return r.body(node.Else)
	case *region.Loop:
		exit, _ := r.loop(node, node)
		return exit
	case *region.For:
		return r.counted(node)
	}
	return r.body(node.Bodies()[0])
}

// loop returns the jump that left a loop, and how many passes it began.
func (r *replay) loop(node region.Region, loop *region.Loop) (exit *region.Jump, begun uint64) {
	outer := r.passes
	exit = &region.Jump{To: loop.Head, Args: loop.Init}
	for ; exit != nil && exit.To == loop.Head; begun++ {
		r.passes = outer + string(rune(begun))
		r.arrive(loop.Head, exit.Args)
		exit = r.body(loop.Body)
	}
	r.passes = outer
	if !r.faulted {
		r.agree("decision", r.tree.Uniformity().Decision(node), moment{node: node}, begun)
	}
	return exit, begun
}

func (r *replay) counted(loop *region.For) *region.Jump {
	start := r.values[loop.Start.ID]
	exit, begun := r.loop(loop, &loop.Loop)
	last := start + (begun-1)*uint64(loop.Step)
	if got := r.values[loop.Counter.ID]; loop.Type.Canon(got) != loop.Type.Canon(last) {
		r.fail("%v is %d in pass %d, want %d", loop.Counter, got, begun-1, last)
	}

	endedByTest := !loop.ExitsEarly && !r.faulted
	trips, ok := loop.TripCount(start, r.values[loop.Limit.ID])
	if !ok || begun == 1 && !endedByTest { // the limit may not have been computed
		return exit
	}
	done := begun
	if loop.TestsLast {
		r.checked["last-tested trip count"]++
	} else {
		r.checked["first-tested trip count"]++
		done--
	}
	if done > trips || endedByTest && done < trips {
		r.fail("the loop of %v did its work %d times, but its trip count is %d", loop.Counter, done, trips)
	}
	return exit
}
