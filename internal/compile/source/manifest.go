package source

// This file defines what a generated file says about the source of its kernels.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// A Manifest lists what the kernels of one generated file were compiled from.
type Manifest []*Package

// Own is the path that a manifest gives the package of its generated file.
const Own = "."

// A Package is what kernels take from one Go package.
type Package struct {
	Path, Name string
	Place      Place
	Version    string   // of its module, as path@version; empty if that was a directory
	Kernels    []string // those that depend on it, sorted; left out for the own package, where all do

	Definitions []Definition // sorted by name
	Absences    []Absence

	// These are the variables that kernels take for constants, and that the generated file cannot name.
	Carries   []string    // the package hands them over, so that their values can be compared; one that is Outside only may
	Unwritten []Unwritten // the source that might write them is compared
}

// A Place says where a program can find the source of a package.
type Place string

// The places.
const (
	Embedded  Place = "embedded"  // in the generated file, whose package it is
	Carried   Place = "carried"   // in a file that braid gen gives a helper's package in the same module
	Outside   Place = "outside"   // on disk, if anywhere
	UnderTest Place = "undertest" // likewise, and its test files are part of it
	Unchecked Place = "unchecked" // nowhere, as //braid:nosource asks; only lines are listed
)

// A Definition is a top-level declaration as it was compiled.
type Definition struct {
	Name    string
	Hash    uint64
	Imports []string // those of its file that it uses, as Import spells them
	File    string
	Lines   Lines
}

// An Absence is a declaration that would change the meaning of a kernel if a package
// gained it: one that hides a predeclared name, or a method that hides a promoted member.
type Absence struct {
	Name       string
	Receiver   string // of a method
	TypeParams int    // that the receiver has
}

// String returns the name that an [Index] would have for the declaration.
func (a Absence) String() string {
	if a.Receiver == "" {
		return a.Name
	}
	return a.Receiver + "." + a.Name
}

// SortAbsences sorts a list and removes what repeats.
func SortAbsences(list []Absence) []Absence {
	slices.SortFunc(list, func(a, b Absence) int {
		return cmp.Or(cmp.Compare(a.Receiver, b.Receiver), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(list)
}

// Lines gives the lines of a declaration's nodes.
type Lines []Mark

// A Mark places a node, and those after it up to the next mark.
type Mark struct {
	Node int
	File string // which a //line comment can change
	Line int
}

// Of returns where a node is.
func (l Lines) Of(node int) ir.Pos {
	after, _ := slices.BinarySearchFunc(l, node+1, func(m Mark, node int) int { return cmp.Compare(m.Node, node) })
	mark := l[max(after-1, 0)]
	return ir.Pos{File: mark.File, Line: mark.Line}
}

// Qualified returns a name of the package as messages and the positions in IR give it.
func (p *Package) Qualified(name string) string {
	if p.Path == Own {
		return name
	}
	return p.Path + "." + name
}

// Files returns the names of the files that hold the definitions, sorted.
func (p *Package) Files() []string {
	var names []string
	for _, d := range p.Definitions {
		names = append(names, d.File)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Compare returns an error that matches ErrStale unless the package still means what was
// compiled. Otherwise it returns where the definitions are, by their qualified names.
func (p *Package) Compare(now *Index) (map[string]Lines, error) {
	lines := map[string]Lines{}
	for _, d := range p.Definitions {
		outline := now.Outline(d.Name)
		if outline == nil || outline.Hash != d.Hash || !containsAll(outline.imports, d.Imports) {
			return nil, p.stale("%s at %s:%d has changed", p.Qualified(d.Name), d.Lines[0].File, d.Lines[0].Line)
		}
		lines[p.Qualified(d.Name)] = outline.Lines()
	}
	for _, a := range p.Absences {
		if at, found := now.Find(a.String()); found {
			return nil, p.stale("%s at %s:%d is new, and hides the %s that was compiled", p.Qualified(a.String()), at.Filename, at.Line, a.Name)
		}
	}
	for _, v := range p.Unwritten {
		if now.HashOfWriters(v) != v.Hash {
			return nil, p.stale("code that may write %s has changed, and kernels take that for a constant", p.Qualified(v.Name))
		}
	}
	return lines, nil
}

func containsAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(item string) bool { return !slices.Contains(list, item) })
}

func (p *Package) stale(format string, args ...any) error {
	remedy := "run go generate"
	if p.Version != "" {
		remedy += ", or go back to " + p.Version
	}
	return fmt.Errorf("%w: %s; %s", errs.ErrStale, fmt.Sprintf(format, args...), remedy)
}
