package frontend

// This file checks the generated files of the packages that an application only imports.
// A library's kernels were compiled against the versions of their helpers that its author
// had, and the application may have chosen others.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/compile/source"
)

// staleDependencies compares the manifest of each imported package with the source in this build.
func (p *program) staleDependencies() (problems []error) {
	byPath := map[string]*packages.Package{}
	for pkg := range packages.Postorder(p.roots) {
		byPath[pkg.PkgPath] = pkg
	}
	audited := map[string]bool{} // directories
	for _, pkg := range p.roots {
		audited[pkg.Dir] = true
	}
	for pkg := range packages.Postorder(p.roots) {
		if pkg.Module == nil || audited[pkg.Dir] {
			continue
		}
		audited[pkg.Dir] = true
		if err := p.audit(pkg, byPath); err != nil {
			problems = append(problems, fmt.Errorf("package %s: %w", pkg.PkgPath, err))
		}
	}
	return problems
}

func (p *program) audit(pkg *packages.Package, byPath map[string]*packages.Package) error {
	generated, err := os.ReadFile(filepath.Join(pkg.Dir, source.PackageFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	manifest, err := source.ManifestIn(generated)
	if err != nil {
		return err
	}
	for _, entry := range manifest {
		home := byPath[entry.Path]
		if entry.Path == source.Own {
			home = pkg
		}
		// A package is missing only if what imported it has changed, which its own entry shows.
		if home == nil || entry.Place == source.Unchecked {
			continue
		}
		index, err := p.index(home, false)
		if err != nil {
			return err
		}
		if _, err := entry.Compare(index); err != nil {
			return err
		}
	}
	return nil
}
