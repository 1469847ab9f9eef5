package plan

// This file names tasks and arrays in the words of the program.

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Title returns a few words for what a task of a lowered graph does.
func Title(t Task) string {
	switch t := t.(type) {
	case *Launch:
		return t.Code.IR.Name
	case *Folded:
		return titles(t.Stages)
	case *Blocked:
		return "blocked " + distinctTitles(t.Stages)
	case *Banded:
		return "banded " + distinctTaskTitles(t.tasks())
	case *Persistent:
		if t.Nest != nil {
			return "persistent nest of " + distinctTitles(t.Phases[0])
		}
		return "persistent " + titles(t.Phases[0])
	case *Foreign:
		return t.Name
	case *Copy:
		return "Copy"
	case *Fill:
		return "Fill"
	case *Transfer:
		if t.Download {
			return "Download"
		}
		return "Upload"
	case *Host:
		return "host function"
	case *Signal:
		if t.Wait {
			return "Wait"
		}
		return "Record"
	case *Branch:
		return "branch"
	case *Loop:
		return "loop"
	}
	return "task"
}

func titles(stages []Stage) string {
	names := make([]string, len(stages))
	for i, s := range stages {
		names[i] = Title(s.Launch)
	}
	return strings.Join(names, ", ")
}

// distinctTitles is titles without the repeats.
func distinctTitles(stages []Stage) string {
	launches := make([]Task, len(stages))
	for i, s := range stages {
		launches[i] = s.Launch
	}
	return distinctTaskTitles(slices.Values(launches))
}

func distinctTaskTitles(tasks iter.Seq[Task]) string {
	var names []string
	for t := range tasks {
		if name := Title(t); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// Names gives each array of a graph a name of its own: the user's, or that of
// the first kernel parameter that it is passed to, or the line that made it.
func Names(g *Graph) map[*Buffer]string {
	var order []*Buffer
	chosen := map[*Buffer]string{}
	Uses(g, func(u Use) {
		b := u.View.Buffer
		if _, known := chosen[b]; !known {
			order = append(order, b)
		}
		chosen[b] = cmp.Or(b.Name(), chosen[b], u.Param())
	})
	taken := map[string]int{}
	for _, b := range order {
		name := cmp.Or(chosen[b], "array at "+b.Made.String())
		taken[name]++
		if taken[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, taken[name])
		}
		chosen[b] = name
	}
	return chosen
}
