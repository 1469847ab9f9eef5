package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxKept  = 16 // errors in a list whose streams or flows are gone
	maxShown = 5  // errors in the text of one list
)

// An errorList is several errors, and a count of further ones that were not kept.
type errorList struct {
	errors  []error
	omitted int
}

func (l *errorList) add(err error) { l.errors = append(l.errors, err) }

// keep is add for a list that lasts, and so must not grow without bound.
func (l *errorList) keep(err error) {
	if len(l.errors) < maxKept {
		l.add(err)
	} else {
		l.omitted++
	}
}

// has reports whether any error of the list is err, or wraps it.
func (l *errorList) has(err error) bool {
	return slices.ContainsFunc(l.errors, func(listed error) bool { return errors.Is(listed, err) })
}

// removePartsOf removes the errors that err is, or wraps.
func (l *errorList) removePartsOf(err error) {
	l.errors = slices.DeleteFunc(l.errors, func(listed error) bool { return errors.Is(err, listed) })
}

// takeAll moves all of another list to the end of l.
func (l *errorList) takeAll(other *errorList) {
	l.errors = append(l.errors, other.errors...)
	l.omitted += other.omitted
	*other = errorList{}
}

// err returns nil for an empty list, and a lone error as it is.
func (l *errorList) err() error {
	switch {
	case len(l.errors) == 0 && l.omitted == 0:
		return nil
	case len(l.errors) == 1 && l.omitted == 0:
		return l.errors[0]
	}
	return l
}

func (l *errorList) Unwrap() []error { return l.errors }

func (l *errorList) Error() string {
	shown := l.errors[:min(len(l.errors), maxShown)]
	var lines []string
	for _, err := range shown {
		lines = append(lines, err.Error())
	}
	if more := len(l.errors) + l.omitted - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more errors", more))
	}
	return strings.Join(lines, "\n")
}
