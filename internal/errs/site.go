package errs

import (
	"fmt"
	"path"
	"runtime"
)

// A Site is a call in the user's program. It is cheap to take and small enough
// to travel to the GPU and back. It is the call's program counter, or else the
// number of a named site; see [Site.Label].
type Site uintptr

// Caller returns the site that called the function that calls Caller.
func Caller() Site { return Above(1) }

// Above returns the site n calls above that of Caller. If that is in one of Braid's
// own packages, such as scan, it returns the user's call that led there.
func Above(n int) Site {
	const ownFrames = 3 // runtime.Callers, Above and its caller
	var pc [1]uintptr
	runtime.Callers(ownFrames+n, pc[:])
	return SiteAt(pc[0])
}

// SiteAt is Above for a call that is still on the stack, and that runtime.Callers has
// found. Each frame that has to be unwound costs time, and this saves that of Above.
func SiteAt(pc uintptr) Site {
	if site := Site(pc); !site.inBraid() {
		return site
	}
	return firstOutsideBraid()
}

func (s Site) frame() runtime.Frame {
	frame, _ := runtime.CallersFrames([]uintptr{uintptr(s.Unnamed())}).Next()
	return frame
}

func (s Site) position() (file string, line int) {
	frame := s.frame()
	return frame.File, frame.Line
}

func (s Site) String() string { return fileAndLine(s.position()) }

func fileAndLine(file string, line int) string { return fmt.Sprintf("%s:%d", path.Base(file), line) }

// Wrap ties err to the site, unless it is nil or already has one.
func (s Site) Wrap(err error) error {
	_, hasSite := err.(*Error) //nolint:errorlint // an error that merely holds an *Error is a new one
	if err == nil || hasSite {
		return err
	}
	file, line := s.position()
	return &Error{File: file, Line: line, Op: s.resolve().name, Err: err}
}

// About puts a subject, such as "argument x", before the text of err, which may be nil. An error that has a
// line of its own, as that of a bad view does, keeps it, since that is where the mistake was made.
func About(subject string, err error) error {
	if err == nil {
		return nil
	}
	sited, hasSite := err.(*Error) //nolint:errorlint // as in Wrap
	if !hasSite {
		return fmt.Errorf("%s: %w", subject, err)
	}
	about := *sited
	about.Err = About(subject, sited.Err)
	return &about
}
