package errs

// This file tells the user's calls from those that one of Braid's packages makes to
// another. When scan.Inclusive makes a kernel's op, the line worth naming is the one
// that called scan.Inclusive.

import (
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
)

const module = "github.com/braid-gpu/braid"

// publicPackages has how the names of functions start, in this package and in those that users call.
var publicPackages = []string{
	module + ".",
	module + "/abi.",
	module + "/algo.",
	module + "/cuda.",
	module + "/fft.",
	module + "/flow.",
	module + "/linalg.",
	module + "/linalg/gonum.",
	module + "/scan.",
	module + "/internal/errs.",
	module + "/internal/library.",
}

// A siteCache holds some sites that were seen lately. Each has one slot, which a newer site may take over.
type siteCache [509]atomic.Uintptr

func (c *siteCache) slot(s Site) *atomic.Uintptr { return &c[uintptr(s)%uintptr(len(c))] }

// Finding the function of a site takes longer than taking the site, so the answers of inBraid are kept.
var usersSites, braidsSites siteCache

// inBraid reports whether the call is made by a package that users import.
func (s Site) inBraid() bool {
	switch uintptr(s) {
	case usersSites.slot(s).Load():
		return false
	case braidsSites.slot(s).Load():
		return true
	}
	frame := s.frame()
	inPackage := slices.ContainsFunc(publicPackages, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) })
	if inPackage && !strings.HasSuffix(frame.File, "_test.go") {
		braidsSites.slot(s).Store(uintptr(s))
		return true
	}
	usersSites.slot(s).Store(uintptr(s))
	return false
}

// IsOfBraid reports whether the function that starts at an address is in a package that users import.
func IsOfBraid(entry uintptr) bool {
	return entry != 0 && Site(entry+1).inBraid() // a site is the address after a call
}

// firstOutsideBraid returns the innermost call on the stack that is the user's.
func firstOutsideBraid() Site {
	var buffer [16]uintptr
	calls := buffer[:4] // each frame takes time to unwind, and only the library's calls go deeper
	for skip := 3; ; skip, calls = skip+len(calls), buffer[:] {
		found := runtime.Callers(skip, calls)
		if found == 0 {
			return 0
		}
		for _, pc := range calls[:found] {
			if site := Site(pc); !site.inBraid() {
				return site
			}
		}
	}
}
