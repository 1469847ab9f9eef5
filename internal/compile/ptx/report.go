package ptx

// This file writes the code through which a kernel tells the host about faults
// and printed lines.

import (
	_ "embed"
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

//go:embed report.ptx
var report string

// reportFunction returns the PTX that fault handlers call.
func reportFunction() string { return withConstants(report) }

// A fault is a way out of the body, written after it to keep the body compact.
type fault struct {
	label      string
	site, part int
	operands   []string
}

func (s *stage) site(site Site) int {
	site.Stage = s.number
	s.sites = append(s.sites, site)
	return len(s.sites) - 1
}

// fault returns the label to jump to when a site fails.
func (s *stage) fault(site Site, operands []string) string {
	f := fault{label: s.newLabel("Fault"), site: s.site(site), part: site.Pos.Part, operands: []string{"0", "0"}}
	if len(operands) == 2 {
		f.operands = operands
	}
	s.faults = append(s.faults, f)
	return f.label
}

// faultHandler records the first fault. The thread then skips the rest of its
// indices but ends like any other, so no barrier is left waiting.
//
// Most of the work is in a function, because the handler must be short. Of the ways out of
// a loop, the assembler has a warp's threads wait for each other on the one with the most
// code. If that were the handler, they would run what follows the loop one after another.
func (s *stage) faultHandler() {
	if len(s.faults) == 0 {
		return
	}
	record, details := s.newLabel("Record"), make([]string, 5)
	for i := range details {
		details[i] = s.register(ir.U64)
	}
	for _, f := range s.faults {
		s.label(f.label)
		origin := s.word(ir.U64, Word{Kind: Origin, Param: f.part})
		for i, x := range append([]string{origin, s.word(ir.U64, Word{Kind: ModuleID}), number(f.site)}, f.operands...) {
			s.move(ir.U64, details[i], x)
		}
		s.jump(record)
	}
	s.label(record)
	if s.isPersistent() {
		s.ins("red.shared.or.b32", s.wish, "1")
	}
	link, index := s.word(ir.U64, Word{Kind: LinkAddress}), s.reportedIndex()
	arguments := slices.Concat([]string{link}, details, []string{s.currentPass()}, index[:])
	s.ins("call", "reportFault", "("+join(arguments)+")")
	s.jump(s.done)
}

// reportedIndex returns the thread's index, or its place in the grid if the kernel has threads.
func (s *stage) reportedIndex() (index [ir.MaxRank]string) {
	for dim := range index {
		switch {
		case s.kernel.Threaded:
			index[dim] = s.op(ir.I64, "mad.lo", s.place(ir.PlaceBlock+dim), s.place(ir.PlaceBlockSize+dim), s.place(dim))
		case dim < s.kernel.Rank:
			index[dim] = s.index[dim]
		default:
			index[dim] = s.copy(ir.I64, "0")
		}
	}
	return index
}

// currentPass returns that of the innermost loop on the device, or 0.
func (s *stage) currentPass() string {
	if s.isPersistent() {
		return s.pass()
	}
	pass, slot := s.copy(ir.U64, "0"), s.word(ir.U64, Word{Kind: LoopSlot})
	s.ins("@"+s.test("ne", ir.U64, slot, "0")+" ld.global.u64", pass, at(slot, unsafe.Offsetof(Slot{}.Pass)))
	return pass
}

func (e *emitter) mailbox() string {
	return e.load(ir.U64, "global", at(e.word(ir.U64, Word{Kind: LinkAddress}), linkMailbox))
}

func (s *stage) print(v *ir.Value, x []string) {
	log, words := s.load(ir.U64, "global", at(s.mailbox(), mailboxLog)), 1+len(x)
	start := s.op(ir.U64, "atom.global.add", at(log, 0), number(words))
	end := s.skipIf(s.test("gt", ir.U64, start, number(logCapacityWords-words)))
	line := s.op(ir.U64, "mad.lo", start, "8", log)
	s.store(ir.U64, "global", at(line, 8), s.op(ir.U64, "mad.lo", s.word(ir.U64, Word{Kind: ModuleID}), "0x100000000", number(s.site(Site{Value: v}))))
	for i, a := range v.Args {
		s.store(ir.U64, "global", at(line, 16+8*i), s.canonical(a.Type, x[i]))
	}
	end()
}
