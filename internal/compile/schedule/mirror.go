package schedule

// This file keeps an array of a register loop (registerloop.go) in shared memory, if threads read each other's elements of it.
//
// What a thread stores in global memory, its neighbour must fetch from the cache that all multiprocessors share, and that
// takes as long as the rest of a small stage. So the block copies the array to a mirror before the loop, and works on that:
//
//	p[i] = v           ▶      p₀ = v; mirror[i] = v
//	q[i] = p[i-1]      ▶      q₀ = mirror[i-1]

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// declareMirrors adds the shared memory for mirrors. All the register loops of a program use the same.
func (l *loopWriter) declareMirrors() {
	bytes := 0
	for _, loop := range l.spec.RegisterLoops {
		bytes = max(bytes, loop.MirrorBytes)
	}
	if bytes > 0 {
		l.mirrors = l.declareShared("mirrors", bytes)
	}
}

// loadMirrors has the block copy each array that has a mirror.
func (r *registerWriter) loadMirrors() {
	if r.MirrorBytes == 0 {
		return
	}
	for _, held := range r.Arrays {
		if !held.IsMirrored {
			continue
		}
		s := r.stageWriters[held.Stage-r.First]
		param := s.Kernel.Params[held.Param]
		elements := r.u32(1)
		for dim := range param.Rank {
			elements = r.mul(elements, s.paramWord(ir.U32, Extent, held.Param, dim))
		}
		r.copyByBlock(r.mirrorOf(held), s.addressOf(held.Param, false), unsignedOfSize(param.Size()), elements)
	}
	r.syncBlock(MirrorsLoaded)
}

// copyByBlock has the block's threads copy some numbers. Each reads several before it writes any, so that it seldom waits.
func (l *loopWriter) copyByBlock(to, from pointer, t ir.Type, count *ir.Value) {
	const atOnce = 6
	threads := l.spec.Threads
	l.For(l.builtin(ir.PlaceThread), count, l.u32(atOnce*threads), func(first *ir.Value, _ *region.Label) {
		var numbers [atOnce]*ir.Value
		for k := range numbers {
			i := l.Op(ir.Min, ir.U32, l.plus(first, k*threads), l.plus(count, -1))
			numbers[k] = l.read(t, ir.Plain, l.element(from, i, t.Size()))
		}
		for k, number := range numbers {
			i := l.plus(first, k*threads)
			l.If(l.less(i, count), func() { l.write(ir.Plain, l.element(to, i, t.Size()), number) })
		}
	})
}

func (r *registerWriter) mirrorOf(held HeldArray) pointer {
	return r.variable(ir.SharedSpace, r.mirrors).at(held.MirrorOffset)
}

// inMirror returns where the element of a load or a store is in its array's mirror, if that has one.
func (b *bodyWriter) inMirror(access *ir.Value) (element pointer, isMirrored bool) {
	if access.Param >= len(b.Params) || b.Params[access.Param].Holding == NotHeld {
		return pointer{}, false
	}
	held := b.registers.Arrays[b.Params[access.Param].Held]
	if !held.IsMirrored {
		return pointer{}, false
	}
	param := b.source.Params[access.Param]
	base, term := splitTerm(access.Args[0], b.Shape.Small)
	if param.Rank == 1 && b.Kernel.Rank == 1 && base != nil && isLastIndex(b.source, base) {
		// This gives all turns and all neighbours one address, with constant offsets.
		first := b.convert(ir.U32, b.registers.turns[b.SameRangeAs][0].index[0])
		distance := b.turn*b.registers.spec.Threads + term
		return b.element(b.registers.mirrorOf(held), first, param.Size()).at(distance * param.Size()), true
	}
	flat := b.convert(ir.U32, b.copyOf(access.Args[0]))
	for dim := 1; dim < param.Rank; dim++ {
		flat = b.mul(flat, b.paramWord(ir.U32, Extent, access.Param, dim))
		flat = b.add(flat, b.convert(ir.U32, b.copyOf(access.Args[dim])))
	}
	return b.element(b.registers.mirrorOf(held), flat, param.Size()), true
}
