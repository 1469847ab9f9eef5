package optimise

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/plan"
)

// An Outcome is a kind of line in a report.
type Outcome string

// The outcomes, as they start their lines.
const (
	Fused     Outcome = "fused"
	Dropped   Outcome = "dropped"
	Folded    Outcome = "folded"
	Rotated   Outcome = "rotated"
	Persisted Outcome = "persistent"
	Declined  Outcome = "unchanged"
)

// A Report says in words what the optimiser did, and what kept it from doing more.
type Report struct {
	lines []string
	has   map[string]bool
	names map[*plan.Buffer]string
}

func (r *Report) start(g *plan.Graph) {
	if r != nil {
		r.has, r.names = map[string]bool{}, plan.Names(g)
	}
}

// name returns that of an array, if anyone will read it.
func (r *Report) name(b *plan.Buffer) string {
	if r == nil {
		return ""
	}
	return cmp.Or(r.names[b], b.Name())
}

// alias gives a buffer that the optimiser has added the name of the array that it holds.
func (r *Report) alias(added, array *plan.Buffer) {
	if r != nil {
		r.names[added] = r.name(array)
	}
}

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

func (o *optimiser) note(outcome Outcome, format string, args ...any) {
	r := o.report
	if r == nil {
		return
	}
	line := string(outcome) + ": " + printable(fmt.Sprintf(format, args...))
	if !r.has[line] {
		r.has[line], r.lines = true, append(r.lines, line)
	}
}

func (r *Report) String() string {
	if len(r.lines) == 0 {
		return "unchanged: there is nothing to optimise\n"
	}
	return strings.Join(r.lines, "\n") + "\n"
}

// A title names the task of a node, when it is printed.
type title plan.Node

func (t title) String() string { return fmt.Sprintf("%s at %v", plan.Title(t.Task), t.Site) }

func stageTitle(s plan.Stage) title { return title{Task: s.Launch, Site: s.Site} }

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

// nameOf joins the names of launches, counting those that repeat.
func nameOf(stages []plan.Stage) string {
	var names []string
	for len(stages) > 0 {
		first := stages[0].Code
		n := slices.IndexFunc(stages, func(s plan.Stage) bool { return s.Code != first })
		if n < 0 {
			n = len(stages)
		}
		names = append(names, first.IR.Name)
		stages = stages[n:]
		if n > 1 {
			names[len(names)-1] += fmt.Sprint("×", n)
		}
	}
	return strings.Join(names, "+")
}
