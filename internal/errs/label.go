package errs

// This file gives sites names. A named site is a number in a table, so it is
// still one word, and its entry lasts as long as its label.

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"
)

// namedBit is set in a named site. No program counter has it.
const namedBit Site = 1 << (bits.UintSize - 1)

var (
	namedSites sync.Map       // from Site to namedSite
	lastNamed  atomic.Uintptr // the number of the latest
)

type namedSite struct {
	call Site
	name string
}

// A Label keeps a named site meaningful for as long as it is reachable.
type Label struct {
	Site Site
	_    *byte // small objects without pointers are collected in batches
}

// Label returns a site for the same call, whose errors also name an op. If s has
// a name already, the new one is a part of that.
func (s Site) Label(name string) *Label {
	outer := s.resolve()
	l := &Label{Site: namedBit | Site(lastNamed.Add(1))}
	namedSites.Store(l.Site, namedSite{outer.call, JoinNames(outer.name, name)})
	runtime.AddCleanup(l, func(s Site) { namedSites.Delete(s) }, l.Site)
	return l
}

// Unnamed returns the site of the same call without the name of any op.
func (s Site) Unnamed() Site { return s.resolve().call }

// Name returns the name of the op that the site is for, if it has one.
func (s Site) Name() string { return s.resolve().name }

// JoinNames returns the name of an op within another. Either may have none.
func JoinNames(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "/" + inner
}

// resolve returns the call and the name that a site stands for.
func (s Site) resolve() namedSite {
	if s&namedBit == 0 {
		return namedSite{call: s}
	}
	entry, _ := namedSites.Load(s)
	named, _ := entry.(namedSite)
	return named
}

// Within returns err as that of an op within one that has a name.
func Within(name string, err error) error {
	sited, ok := err.(*Error) //nolint:errorlint // as in Wrap
	if !ok {
		return err
	}
	named := *sited
	named.Op = JoinNames(name, named.Op)
	return &named
}
