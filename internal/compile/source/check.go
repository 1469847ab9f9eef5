package source

// This file checks a manifest in a running program.

import (
	"io/fs"
	"iter"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Checker compares a manifest with the source of the running program. It looks at each
// package once, when the first kernel that depends on it is used.
type Checker struct{ packages []checkedPackage }

type checkedPackage struct {
	*Package
	examine func() (finding, error)
}

// A finding is what is known of a package that has not been seen to change.
type finding struct {
	lines     map[string]Lines // by qualified name
	confirmed bool             // it is certain not to have changed, or its owner does not care to know
}

// A Program gives access to the source that a program was built from.
type Program struct {
	Embedded      fs.FS                   // the files of the generated file's own package
	Carried       func(path string) fs.FS // those of a helper's package, or nil
	Library       func(path string) fs.FS // those that a package with generic kernels embeds for itself, or nil
	Variable      func(name string) any   // a pointer to a variable that its package has handed over, or nil
	GeneratedFile string                  // its path on the machine that built the program
}

// NewChecker returns a checker for a generated file.
func NewChecker(manifest Manifest, program Program) *Checker {
	c := new(Checker)
	for _, p := range manifest {
		examine := sync.OnceValues(func() (finding, error) { return program.examine(p) })
		c.packages = append(c.packages, checkedPackage{p, examine})
	}
	return c
}

// IsUnchecked reports whether a manifest asks for no source to be compared.
func (m Manifest) IsUnchecked() bool {
	return !slices.ContainsFunc(m, func(p *Package) bool { return p.Place != Unchecked })
}

// NewTrustingChecker is [NewChecker] for a manifest that [Manifest.IsUnchecked].
// A program that calls only this one links neither Go's parser nor the search for source.
func NewTrustingChecker(manifest Manifest) *Checker {
	c := new(Checker)
	for _, p := range manifest {
		found := p.asCompiled(true)
		c.packages = append(c.packages, checkedPackage{p, func() (finding, error) { return found, nil }})
	}
	return c
}

// Check returns an error that matches ErrStale if anything that a kernel depends on has changed.
// Otherwise it turns the positions of the kernel, which has just been parsed, into lines.
//
// If confirmed is false, some source is out of reach. The kernel's Go function may then
// have changed, and must not be called.
func (c *Checker) Check(k *ir.Kernel) (confirmed bool, err error) {
	confirmed = true
	var findings []finding
	for _, p := range c.packages {
		if !p.isUsedBy(k.Name) {
			continue
		}
		found, err := p.examine()
		if err != nil {
			return false, err
		}
		findings = append(findings, found)
		confirmed = confirmed && found.confirmed
	}
	for v := range Instrs(k) {
		for _, found := range findings {
			if lines := found.lines[v.Pos.File]; lines != nil {
				v.Pos = lines.Of(v.Pos.Line)
				break
			}
		}
	}
	return confirmed, nil
}

// isUsedBy reports whether a kernel depends on the package.
func (p *Package) isUsedBy(kernel string) bool {
	_, listed := slices.BinarySearch(p.Kernels, kernel)
	return listed || p.Path == Own
}

// examine compares a package with its source, wherever the program can find that.
func (program Program) examine(p *Package) (finding, error) {
	var files fs.FS
	sameVersion := false
	switch p.Place {
	case Unchecked:
		return p.asCompiled(true), nil
	case Embedded:
		files = program.Embedded
	case Carried:
		files = program.Carried(p.Path)
	}
	if files == nil {
		module := linkedModule(p.Path)
		sameVersion = p.Version != "" && module.version == p.Version
		if sameVersion && module.immutable {
			return p.asCompiled(true), nil
		}
		dir := module.sourceOf(p.Path, program.GeneratedFile)
		if dir == "" && sameVersion { // a vendored module is a copy of its version
			return p.asCompiled(true), nil
		}
		if dir == "" {
			return program.examineLibrary(p)
		}
		files = os.DirFS(dir)
	}
	withTests := p.Place == Embedded || p.Place == UnderTest
	index, err := Read(files, p.Name, withTests)
	if err != nil { // the files on disk cannot be read
		return p.asCompiled(false), nil
	}
	lines, err := p.Compare(index)
	// Any package of its module may have come to write an exported variable, and only this one has been read.
	confirmed := sameVersion || !slices.ContainsFunc(p.Unwritten, Unwritten.isExported)
	return finding{lines: lines, confirmed: confirmed}, err
}

// examineLibrary compares a package whose source is not on disk with the files that it embeds for
// the kernels of its module, if any. Those have what an instance of such a kernel takes from
// the package, and mostly nothing else is needed. They cannot show that no other file writes a variable.
func (program Program) examineLibrary(p *Package) (finding, error) {
	found := p.asCompiled(false)
	seen := map[string]Lines{}
	for _, files := range []fs.FS{program.Library(p.Path), program.Carried(p.Path)} {
		if files == nil {
			continue
		}
		index, err := Read(files, p.Name, true)
		if err != nil {
			continue
		}
		visible := *p
		visible.Unwritten = nil
		visible.Definitions = slices.DeleteFunc(slices.Clone(p.Definitions), func(d Definition) bool { return index.Outline(d.Name) == nil })
		lines, err := visible.Compare(index)
		if err != nil {
			return found, err
		}
		maps.Copy(seen, lines)
	}
	maps.Copy(found.lines, seen)
	found.confirmed = len(seen) == len(p.Definitions) && program.comparesVariables(p)
	return found, nil
}

// comparesVariables reports whether the program sees the values of all the variables that a package must leave unwritten.
func (program Program) comparesVariables(p *Package) bool {
	for _, v := range p.Unwritten {
		if !slices.Contains(p.Carries, v.Name) || program.Variable(p.Qualified(v.Name)) == nil {
			return false
		}
	}
	return true
}

// asCompiled returns the finding for a package whose source is not read. Its lines are those of the manifest.
func (p *Package) asCompiled(confirmed bool) finding {
	found := finding{lines: map[string]Lines{}, confirmed: confirmed}
	for _, d := range p.Definitions {
		found.lines[p.Qualified(d.Name)] = d.Lines
	}
	return found
}

// Instrs yields the instructions and block parameters of a kernel and of its combiners, in the order of its text.
func Instrs(k *ir.Kernel) iter.Seq[*ir.Value] {
	functions := []*ir.Kernel{k}
	for _, p := range k.Params {
		if p.Combiner != nil {
			functions = append(functions, p.Combiner)
		}
	}
	return func(yield func(*ir.Value) bool) {
		for _, function := range functions {
			for _, b := range function.Blocks {
				for _, v := range slices.Concat(b.Params, b.Instrs) {
					if !yield(v) {
						return
					}
				}
			}
		}
	}
}
