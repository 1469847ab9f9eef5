package schedule

// This file writes a println as raw values in the stream's [Log], which the host formats later.

import (
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// print takes room in the log, and fills it unless the log is full.
func (s *stageWriter) print(v *ir.Value, args []*ir.Value) {
	mailbox := global(s.read(ir.U64, ir.Plain, s.link().at(linkMailbox)))
	log := global(s.read(ir.U64, ir.Plain, mailbox.at(int(unsafe.Offsetof(Mailbox{}.Log)))))
	words := 1 + len(args)
	start := s.modify("add", ir.U64, ir.Relaxed, log.at(int(unsafe.Offsetof(Log{}.Used))), s.u64(words))

	fits := s.atLeast(s.u64(LogWords-words), start)
	s.If(fits, func() {
		line := global(s.add(s.times(start, WordBytes), log.base)).at(int(unsafe.Offsetof(Log{}.Words)))
		module := s.shiftLeft(s.programWord(ModuleID), s.u64(32))
		s.write(ir.Plain, line, s.plus(module, s.addSite(Site{Value: v})))
		for i, x := range args {
			s.write(ir.Plain, line.at(WordBytes*(1+i)), s.canonical(x))
		}
	})
}

// canonical returns a U64 that holds x in the canonical form of [ir.Type].
func (w *writer) canonical(x *ir.Value) *ir.Value {
	switch x.Type {
	case ir.Bool:
		return w.oneIf(ir.U64, x)
	case ir.F32:
		return w.convert(ir.U64, w.Op(ir.Bitcast, ir.U32, x))
	case ir.F64:
		return w.Op(ir.Bitcast, ir.U64, x)
	}
	return w.convert(ir.U64, x)
}
