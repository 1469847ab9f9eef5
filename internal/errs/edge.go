package errs

import "fmt"

// A MissingEdge is two tasks that may run at once, though one writes what the other uses.
type MissingEdge struct {
	First, Second Access
	Memory        string // what they share, in words
}

// An Access is one side of a MissingEdge.
type Access struct {
	Task   string // the kernel's name, or the kind of op
	Op     string // the name of the op, if it has one
	File   string
	Line   int
	Writes bool
}

// Access describes what a task that was added at the site does.
func (s Site) Access(task string, writes bool) Access {
	file, line := s.position()
	return Access{Task: task, Op: s.Name(), File: file, Line: line, Writes: writes}
}

func (a Access) String() string {
	task := a.Task
	if a.Op != "" {
		task += fmt.Sprintf(" in op %q", a.Op)
	}
	verb := "reads"
	if a.Writes {
		verb = "writes"
	}
	return fmt.Sprintf("%s (%s) %s", task, fileAndLine(a.File, a.Line), verb)
}

func (m *MissingEdge) Error() string {
	return fmt.Sprintf("missing edge: %v and %v %s", m.First, m.Second, m.Memory)
}

// Unwrap returns ErrInvalid.
func (m *MissingEdge) Unwrap() error { return ErrInvalid }
