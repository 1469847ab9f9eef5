package region

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Verify checks that the tree is well formed: each body ends once, each jump leads to a region
// around it, each instruction of the kernel appears once, and the tree's graph is a valid kernel.
func (t *Tree) Verify() error {
	c := &verifier{
		defined: make([]*ir.Value, t.Values),
		open:    map[*Join]JumpKind{},
		jumps:   map[*Join]int{},
	}
	if err := c.body(t.Body, nil); err != nil {
		return fmt.Errorf("region: kernel %q: %w", t.Kernel.Name, err)
	}
	for v := range t.Kernel.Instrs() {
		if v.Op != ir.Jump && c.defined[v.ID] != v {
			return fmt.Errorf("region: kernel %q: %v is not in the tree", t.Kernel.Name, v)
		}
	}
	return t.Graph().Verify()
}

// A verifier checks a tree in the order of its text. It leaves types and dominance to the IR's own.
type verifier struct {
	defined []*ir.Value        // by ID: the values that have come so far
	open    map[*Join]JumpKind // the joins that a jump may lead to from here, and whether by Break or Continue
	jumps   map[*Join]int      // how many of the jumps so far lead to each join
}

// body checks a body whose Yield leads to end.
func (c *verifier) body(body Body, end *Join) error {
	if len(body) == 0 {
		return errors.New("a body is empty")
	}
	for i, node := range body {
		isLast := i == len(body)-1
		var err error
		switch node := node.(type) {
		case *Code:
			err = c.code(node, isLast)
		case *Jump:
			err = c.jump(node, end, isLast)
		case Region:
			if isLast {
				err = c.lastRegion(node, end)
			} else {
				err = c.innerRegion(node, body[i+1])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *verifier) code(code *Code, isLast bool) error {
	if len(code.Instrs) == 0 {
		return errors.New("code has no instructions")
	}
	for i, v := range code.Instrs {
		endsBody := isLast && i == len(code.Instrs)-1
		if len(v.Targets) > 0 || v.Op.IsTerminator() != endsBody {
			return fmt.Errorf("%v: a body must end at its only terminator", v)
		}
		if err := c.define(v); err != nil {
			return err
		}
	}
	return nil
}

func (c *verifier) jump(jump *Jump, end *Join, isLast bool) error {
	kind, isOpen := c.open[jump.To]
	if jump.To == end {
		kind = Yield
	}
	switch {
	case !isLast:
		return fmt.Errorf("a %v is not the last of its body", jump.Kind)
	case !isOpen:
		return fmt.Errorf("a %v leads to no region around it", jump.Kind)
	case jump.Kind != kind:
		return fmt.Errorf("a %v should be a %v", jump.Kind, kind)
	}
	c.jumps[jump.To]++
	return c.passes(jump.Args, jump.To)
}

// lastRegion checks a region that is the last of a body whose Yield leads to end.
func (c *verifier) lastRegion(r Region, end *Join) error {
	if r.After() != nil && r.After() != end {
		return errors.New("a region is the last of its body, but ends somewhere else")
	}
	return c.bodies(r)
}

// innerRegion checks a region that has a node after it.
func (c *verifier) innerRegion(r Region, next Node) error {
	end := r.After()
	if _, isOpen := c.open[end]; end == nil || isOpen || c.jumps[end] > 0 {
		return errors.New("a region has a node after it, but no join of its own")
	}
	if end.entersLoop != nil {
		loop := loopAtStartOf(next)
		if loop == nil || loop.Head != end.entersLoop || !slices.Equal(loop.Init, end.Params) {
			return errors.New("a loop is parted from the join that gathers the ways into it")
		}
	}
	c.open[end] = Break
	defer delete(c.open, end)
	if err := c.bodies(r); err != nil {
		return err
	}
	return c.define(end.Params...)
}

// loopAtStartOf returns the loop that a node is, or that it starts with if it is a scope. Otherwise it returns nil.
func loopAtStartOf(node Node) *Loop {
	if scope, isScope := node.(*Scope); isScope && len(scope.Body) > 0 {
		return loopAtStartOf(scope.Body[0])
	}
	return LoopOf(node)
}

// bodies checks what is within a region.
func (c *verifier) bodies(r Region) error {
	jumpsToEnd := c.jumps[r.After()]
	var err error
	switch r := r.(type) {
	case *If:
		err = c.sides(r)
	case *Scope:
		err = c.body(r.Body, r.End)
	case *Loop:
		err = c.loop(r)
	case *For:
		err = c.counted(r)
	}
	if err == nil && r.After() != nil && c.jumps[r.After()] == jumpsToEnd {
		return errors.New("nothing in a region leads to its end")
	}
	return err
}

func (c *verifier) sides(r *If) error {
	if err := c.define(r.Branch); err != nil {
		return err
	}
	if err := c.body(r.Then, r.End); err != nil {
		return err
	}
	return c.body(r.Else, r.End)
}

func (c *verifier) loop(r *Loop) error {
	if err := c.passes(r.Init, r.Head); err != nil {
		return err
	}
	if err := c.define(r.Head.Params...); err != nil {
		return err
	}
	c.open[r.Head] = Continue
	defer delete(c.open, r.Head)
	if err := c.body(r.Body, r.Head); err != nil {
		return err
	}
	if c.jumps[r.Head] == 0 {
		return errors.New("a loop has no second pass")
	}
	return nil
}

func (c *verifier) counted(r *For) error {
	switch {
	case !slices.Contains(r.Head.Params, r.Counter):
		return errors.New("a loop does not carry its counter")
	case r.Start.Type != r.Counter.Type || !hasAllValues(r.Counter.Type, r.Type) || !hasAllValues(r.Limit.Type, r.Type):
		return fmt.Errorf("%v: the start or limit of this counter has the wrong type", r.Counter)
	case !r.While.suits(r.Step):
		return fmt.Errorf("%v: a step of %d does not suit %v", r.Counter, r.Step, r.While)
	case r.Test == nil || c.isDefined(r.Test.Branch):
		return fmt.Errorf("%v: the test of this counter is not in its loop", r.Counter)
	}
	if err := c.uses(r.Start); err != nil {
		return err
	}
	if err := c.loop(&r.Loop); err != nil {
		return err
	}
	return c.uses(r.Test.Branch, r.Limit)
}

// passes checks the values that control takes to a join.
func (c *verifier) passes(args []*ir.Value, to *Join) error {
	sameType := func(arg, param *ir.Value) bool { return arg.Type == param.Type }
	if !slices.EqualFunc(args, to.Params, sameType) {
		return fmt.Errorf("%v are passed to %v", namesOf(args), namesOf(to.Params))
	}
	return c.uses(args...)
}

// define notes the definitions of some values, and checks their arguments.
func (c *verifier) define(values ...*ir.Value) error {
	for _, v := range values {
		if v.ID >= len(c.defined) || c.defined[v.ID] != nil {
			return fmt.Errorf("%v: appears twice, or has no ID of its own", v)
		}
		if err := c.uses(v.Args...); err != nil {
			return err
		}
		c.defined[v.ID] = v
	}
	return nil
}

// uses checks that some values have come before.
func (c *verifier) uses(values ...*ir.Value) error {
	for _, v := range values {
		if !c.isDefined(v) {
			return fmt.Errorf("%v: is used before it is defined", v)
		}
	}
	return nil
}

func (c *verifier) isDefined(v *ir.Value) bool { return v.ID < len(c.defined) && c.defined[v.ID] == v }
