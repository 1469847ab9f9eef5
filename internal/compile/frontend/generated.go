package frontend

// This file names the generated files, and keeps what they hold now, which may be
// stale or a merge conflict, from affecting what they will hold.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/compile/source"
)

// loadWithoutGenerated loads packages as if they had no generated files. It lists them first, to find those.
func loadWithoutGenerated(config packages.Config, patterns []string) ([]*packages.Package, error) {
	listing := config
	listing.Mode = packages.NeedFiles | packages.NeedModule
	listing.Tests = false
	roots, err := packages.Load(&listing, patterns...)
	if err != nil {
		return nil, err
	}
	config.Overlay = map[string][]byte{}
	for _, pkg := range roots {
		hideGenerated(config.Overlay, pkg)
	}
	roots, err = packages.Load(&config, patterns...)
	if err != nil {
		return nil, err
	}

	// The generated files of an imported package matter only if they keep the go command
	// from listing it, as when a package clause is missing or has an old name.
	hidden := len(config.Overlay)
	for pkg := range packages.Postorder(roots) {
		if slices.ContainsFunc(pkg.Errors, func(e packages.Error) bool { return e.Kind != packages.TypeError }) {
			hideGenerated(config.Overlay, pkg)
		}
	}
	if len(config.Overlay) == hidden {
		return roots, nil
	}
	return packages.Load(&config, patterns...)
}

// hideGenerated adds to an overlay what leaves a package's generated files out of every build.
func hideGenerated(overlay map[string][]byte, pkg *packages.Package) {
	if pkg.Module == nil || !pkg.Module.Main { // the go command allows no overlay in the module cache
		return
	}
	entries, _ := os.ReadDir(pkg.Dir) // loading reports what is missing
	isWritten := func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" && !source.IsGenerated(e.Name()) }
	if !slices.ContainsFunc(entries, isWritten) {
		return // the package must stay in sight for its files to be removed
	}
	for _, e := range entries {
		if source.IsGenerated(e.Name()) {
			overlay[filepath.Join(pkg.Dir, e.Name())] = []byte("//go:build ignore\n\npackage hidden\n")
		}
	}
}

// withAbsentUnits adds an empty unit for each kind of package that a directory no longer has.
func withAbsentUnits(units []*Unit) []*Unit {
	present := map[string]bool{}
	for _, unit := range units {
		present[unit.Path] = true
	}
	for _, unit := range units {
		for _, name := range source.KernelFiles {
			path := filepath.Join(filepath.Dir(unit.Path), name)
			if !present[path] {
				present[path] = true
				units = append(units, &Unit{Path: path, Module: unit.Module})
			}
		}
	}
	slices.SortFunc(units, func(a, b *Unit) int { return strings.Compare(a.Path, b.Path) })
	return units
}

func generatedName(pkg *packages.Package) string {
	switch pkg.ForTest {
	case "":
		return source.PackageFile
	case pkg.PkgPath:
		return source.TestFile
	}
	return source.ExternalTestFile
}
