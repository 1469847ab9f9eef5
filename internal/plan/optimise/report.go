package optimise

// This file collects the lines that Exec.Explain returns.

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/plan"
)

// An Outcome is a kind of line in a report.
type Outcome string

// The outcomes, as they start their lines.
const (
	Fused      Outcome = "fused"
	Dropped    Outcome = "dropped"
	Folded     Outcome = "folded"
	Rotated    Outcome = "rotated"
	Persisted  Outcome = "persistent"
	Recomputed Outcome = "recomputed"
	Tiled      Outcome = "tiled"
	Blocked    Outcome = "blocked"
	Banded     Outcome = "banded"
	Added      Outcome = "added"
	Declined   Outcome = "unchanged"
)

// A Report says in words what the optimiser did, and what kept it from doing more.
// The optimiser may write to a nil Report, which keeps nothing.
type Report struct {
	lines []string
	has   map[string]bool // each of the lines
	names map[*plan.Buffer]string
}

// start prepares the report for a graph.
func (r *Report) start(g *plan.Graph) {
	if r == nil {
		return
	}
	r.names = plan.Names(g)
}

// name returns the name of an array.
func (r *Report) name(b *plan.Buffer) string {
	if r == nil {
		return ""
	}
	return cmp.Or(r.names[b], b.Name())
}

// nameLike gives a buffer that the optimiser has added the name of the array that it holds.
func (r *Report) nameLike(added, array *plan.Buffer) {
	if r != nil {
		r.names[added] = r.name(array)
	}
}

// len returns the number of lines so far.
func (r *Report) len() int {
	if r == nil {
		return 0
	}
	return len(r.lines)
}

// truncate keeps only the first lines.
func (r *Report) truncate(lines int) {
	if r == nil {
		return
	}
	for _, line := range r.lines[lines:] {
		delete(r.has, line)
	}
	r.lines = r.lines[:lines]
}

// Append adds those of some lines that the report does not have yet.
func (r *Report) Append(lines []string) {
	if r.has == nil {
		r.has = map[string]bool{}
	}
	for _, line := range lines {
		line = printable(line)
		if !r.has[line] {
			r.has[line] = true
			r.lines = append(r.lines, line)
		}
	}
}

// note adds a line, unless the report has it already.
func (r *Report) note(outcome Outcome, format string, args ...any) {
	if r == nil {
		return
	}
	r.Append([]string{string(outcome) + ": " + fmt.Sprintf(format, args...)})
}

func (r *Report) String() string {
	if len(r.lines) == 0 {
		return "unchanged: there is nothing to optimise\n"
	}
	return strings.Join(r.lines, "\n") + "\n"
}

// A title is a node that prints as its task and its line. Making one formats nothing.
type title plan.Node

func (t title) String() string { return fmt.Sprintf("%s at %v", plan.Title(t.Task), t.Site) }

func stageTitle(s plan.Stage) title { return title{Task: s.Launch, Site: s.Site} }

// A rangeTitle is a launch that prints as its range, with the name of the count if it has a prefix.
type rangeTitle struct {
	launch *plan.Launch
	report *Report
}

func (t rangeTitle) String() string {
	prefix := t.launch.Prefix
	text := prefix.Spell(t.launch.Range)
	if prefix == nil {
		return text
	}
	count := prefix.Count
	text += " counted by " + t.report.name(count.Buffer)
	if count.Buffer.Shape.Size() > 1 {
		text += count.Bounds().String()
	}
	return text
}

// printable returns text with what cannot be printed spelled as Go would quote it. A user's
// name for an array can then neither break a line nor send commands to a terminal.
func printable(text string) string {
	var shown strings.Builder
	for _, character := range strings.Split(text, "") {
		if character == `"` || character == `\` {
			shown.WriteString(character)
		} else {
			shown.WriteString(strings.Trim(strconv.Quote(character), `"`))
		}
	}
	return shown.String()
}

// fusedName joins the names of launches and counts those that repeat, as in scale+add×3.
func fusedName(parts []placedPart) string {
	var names []string
	for len(parts) > 0 {
		repeats := 1
		for repeats < len(parts) && parts[repeats].Code == parts[0].Code {
			repeats++
		}
		name := parts[0].Code.IR.Name
		if repeats > 1 {
			name += fmt.Sprint("×", repeats)
		}
		names = append(names, name)
		parts = parts[repeats:]
	}
	return strings.Join(names, "+")
}
