package devicetest

// This file runs a persistent loop as two blocks, each of which gets as far ahead
// of the other as the barriers allow. So a missing barrier changes the result.

import (
	"iter"
	"runtime"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

const (
	blocks = 2
	// slicePasses is how many passes a loop runs before it yields.
	slicePasses = 3
)

type block struct {
	*plan.Persistent
	number  int
	pass    int          // the one that it is in, counted from 1 over the whole loop
	scalars []*plan.View // its own copies
	pending []partial
	err     error
}

// A partial is a block's share of the reductions of a launch.
type partial struct {
	launch  *plan.Launch
	results []byte
}

func runPersistent(p *plan.Persistent) error {
	var (
		all   [blocks]*block
		steps [blocks]func() (struct{}, bool)
	)
	for i := range all {
		all[i] = &block{Persistent: p, number: i}
		for _, s := range p.Scalars {
			all[i].scalars = append(all[i].scalars, private(s))
		}
		next, stop := iter.Pull(all[i].run)
		defer stop()
		steps[i] = next
	}
	for turn, running := int(element(p.Scalars[p.Passes])), true; running; turn++ {
		for n := range blocks {
			i := (turn + n) % blocks
			if _, running = steps[i](); all[i].err != nil {
				return all[i].err
			}
		}
		combine(all[:])
		runtime.Gosched() // so that other work gets to run while the blocks hold their scalars
	}
	written := p.Written()
	for i, s := range p.Scalars {
		if slices.ContainsFunc(written, s.Overlaps) {
			copy(s.Host()[:s.Elem], all[0].scalars[i].Host())
		}
	}
	return nil
}

// private returns a view of new memory, which starts with the first element of v.
func private(v *plan.View) *plan.View {
	own := v.On(&plan.Buffer{Storage: plan.Memory{Host: plan.HostBytes(v.Buffer.Bytes)}})
	if v.Len() > 0 {
		copy(own.Host(), v.Host()[:v.Elem])
	}
	return own
}

func combine(all []*block) {
	for i := range all[0].pending {
		var results []byte
		for _, b := range all {
			results = append(results, b.pending[i].results...)
		}
		for _, b := range all {
			b.pending[i].launch.Gather(results)
		}
	}
	for _, b := range all {
		b.pending = nil
	}
}

// run yields at each barrier.
func (b *block) run(yield func(struct{}) bool) {
	for range slicePasses {
		b.pass = int(element(b.scalars[b.Passes])) + 1
		for i, stage := range b.Phases[element(b.scalars[b.Phase])] {
			if b.Steps[i].AfterBarrier && !yield(struct{}{}) {
				return
			}
			if b.err = b.stage(stage, i); b.err != nil {
				return
			}
		}
		if b.EndBarrier && !yield(struct{}{}) || element(b.scalars[b.Cond]) == 0 {
			return
		}
	}
}

func (b *block) stage(s plan.Stage, number int) (err error) {
	once := s.Range.Rank == 0
	if once && b.number > 0 && !b.Steps[number].Replicated {
		return nil
	}
	l, err := interpretedOnce(s.Launch)
	if err != nil {
		return err
	}
	l.Args = slices.Clone(l.Args)
	for i, a := range l.Args {
		if scalar := b.Scalar(a.View); scalar >= 0 {
			l.Args[i].View = b.scalars[scalar]
		} else if once && b.number > 0 && l.Code.Accesses[i]&ir.Writes != 0 {
			l.Args[i].View = private(a.View)
		}
	}
	c := &plan.Chunk{Launch: l, Results: plan.HostBytes(l.Code.ResultBytes)}
	share := (b.number + number) % blocks // so that no index stays with one block
	c.Reset(l.Range.Size()*share/blocks, l.Range.Size()*(share+1)/blocks)
	defer func() {
		if r := recover(); r != nil {
			fault, ok := r.(*errs.Fault)
			if !ok {
				panic(r)
			}
			fault.Pass = b.pass
			err = s.SiteOf(c.Part).Wrap(fault)
		}
	}()
	if l.Code.Native(c); once {
		l.Gather(c.Results)
	} else {
		b.pending = append(b.pending, partial{l, c.Results})
	}
	return nil
}
