package gen

import "fmt"

// A scope is the names that generated code must not declare at some place.
type scope struct {
	outer *scope
	names map[string]bool
}

// inner returns a scope whose names do not outlast it.
func (s *scope) inner() *scope { return &scope{outer: s, names: map[string]bool{}} }

func (s *scope) has(name string) bool { return s != nil && (s.names[name] || s.outer.has(name)) }

// fresh claims name, or a numbered form of it if that is taken.
func (s *scope) fresh(name string) string {
	if name == "" || name == "_" {
		name = "arg"
	}
	candidate := name
	for n := 2; s.has(candidate); n++ {
		candidate = fmt.Sprint(name, n)
	}
	s.names[candidate] = true
	return candidate
}
