package dispatch

// This file reads what programs report: the first fault, and printed lines.

import (
	"bufio"
	"fmt"
	"io"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/errs"
)

// Fault returns the fault that a mailbox describes, tied to the call that launched the kernel.
// The program must be the one that the mailbox's Module names.
func (p *ProgramInfo) Fault(box *schedule.Mailbox) error {
	site := p.sites[box.Site]
	code := p.codes[site.Stage]
	if site.Count != ir.Void {
		fault := code.CountFault(errs.Site(box.Index[0]), site.Count, box.X, box.Y)
		fault.Pass = int(box.Pass)
		return errs.Site(box.Origin).Wrap(fault)
	}
	fault := code.Fault(site.Value, site.Reason(box.X, box.Y))
	fault.Pass = int(box.Pass)

	dimensions := code.RankAt(site.Value)
	if code.IR.Threaded {
		dimensions = ir.Axes // it reports its place in the grid
	}
	if site.HasNoIndex {
		dimensions = 0
	}
	fault.Index = make([]int, dimensions)
	for dim := range fault.Index {
		fault.Index[dim] = int(box.Index[dim]) + site.Offset[dim]
	}
	return errs.Site(box.Origin).Wrap(fault)
}

// WriteLines writes the lines of a [schedule.Log]. It takes the log's Used, as many of its Words as
// that covers, and a function that finds a program by its module ID. Like println, it ignores errors.
func WriteLines(w io.Writer, used uint64, words []uint64, programOf func(moduleID uint64) *ProgramInfo) {
	out := bufio.NewWriter(w)
	for len(words) > 0 && words[0] != 0 { // a line that did not fit leaves zeros
		header, args := words[0], words[1:]
		site := programOf(header >> 32).sites[uint32(header)]
		_, _ = out.WriteString(site.Line(args))
		words = args[len(site.Args):]
	}
	if used > schedule.LogWords {
		_, _ = fmt.Fprintf(out, "braid: kernels printed more than %d values between two waits; the rest is lost\n", schedule.LogWords)
	}
	_ = out.Flush()
}
