package ir

// This file reads the words of one line of the text form. Spaces separate them, and no word holds one.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A scanner takes words from the front of a line. It keeps its first error and goes on with
// zero values, so that its user need only look for an error once the line is done.
type scanner struct {
	words []string // the rest of the line
	err   error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

// peek returns the next word without taking it. At the end of the line that is empty.
func (s *scanner) peek() string {
	if len(s.words) == 0 {
		return ""
	}
	return s.words[0]
}

// next takes a word. At the end of the line that is empty.
func (s *scanner) next() string {
	word := s.peek()
	if len(s.words) > 0 {
		s.words = s.words[1:]
	}
	return word
}

// accept takes a word if it is the next, and reports whether it was.
func (s *scanner) accept(word string) bool {
	if s.peek() != word {
		return false
	}
	s.next()
	return true
}

// expect takes a word that must be the next.
func (s *scanner) expect(want string) {
	if word := s.next(); word != want {
		s.fail("found %q, want %q", word, want)
	}
}

// atNumber reports whether the next word starts with a digit.
func (s *scanner) atNumber() bool {
	word := s.peek()
	return word != "" && '0' <= word[0] && word[0] <= '9'
}

// number takes a number that is not negative.
func (s *scanner) number() int { return s.numbered("") }

// numbered takes a word such as v12, which is a prefix and a number, and returns the number.
func (s *scanner) numbered(prefix string) int {
	word := s.next()
	digits, hasPrefix := strings.CutPrefix(word, prefix)
	n, err := strconv.ParseUint(digits, 10, 31) // so that it fits the int of any platform
	if !hasPrefix || err != nil {
		s.fail("found %q, want %s<number>", word, prefix)
	}
	return int(n)
}

// quoted takes a quoted string.
func (s *scanner) quoted() string {
	word := s.next()
	text, err := strconv.Unquote(word)
	if err != nil {
		s.fail("found %q, want a quoted string", word)
	}
	return text
}

// constant takes a value of type t, and returns its canonical form.
func (s *scanner) constant(t Type) uint64 {
	word := s.next()
	bits, err := t.parse(word)
	if err != nil {
		s.fail("%q is not a valid %v", word, t)
	}
	return bits
}

// role takes the name of a role.
func (s *scanner) role() Role {
	word := s.next()
	role := slices.Index(roleNames[:], word)
	if role < 0 {
		s.fail("unknown role %q", word)
		return Scalar
	}
	return Role(role)
}

// scalarType takes the name of any type but Void.
func (s *scanner) scalarType() Type {
	word := s.next()
	for t := range numTypes {
		if t != Void && t.String() == word {
			return t
		}
	}
	s.fail("unknown type %q", word)
	return Bool
}

// op takes the name of an operation that a generated file can hold.
func (s *scanner) op() Op {
	word := s.next()
	for op := range numOps {
		if op.String() != word {
			continue
		}
		if op.has(afterSchedule | neverGenerated) {
			s.fail("operation %q cannot be in a generated file", op)
			return Phi
		}
		return op
	}
	s.fail("unknown operation %q", word)
	return Phi
}
