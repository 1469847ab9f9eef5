package gen

// This file writes braid_gen_helper.go, by which a package carries the source that kernels
// elsewhere in its module use. Go embeds only a package's own files, so theirs cannot.
//
// It serves all such kernels, not only those being generated. So it is made from the manifests
// of all the module's generated files: the new ones, and those on disk for the rest.

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A helper is what kernels need a package to carry.
type helper struct {
	path, name string
	files      []string
	absences   []source.Absence
	variables  []string
}

// helpers holds those of one module, by directory.
type helpers map[string]*helper

func (all helpers) add(module frontend.Module, manifest source.Manifest) {
	for _, p := range manifest {
		if p.Place != source.Carried {
			continue
		}
		dir := filepath.Join(module.Dir, filepath.FromSlash(strings.TrimPrefix(p.Path, module.Path)))
		h := cmp.Or(all[dir], &helper{path: p.Path, name: p.Name})
		h.files = append(h.files, p.Files()...)
		h.absences = append(h.absences, p.Absences...)
		h.variables = append(h.variables, p.Carries...)
		all[dir] = h
	}
}

// helperFiles returns what the helper files that some units of a module bear on should hold. It is nil for one to remove.
func helperFiles(module frontend.Module, units []*frontend.Unit) (map[string][]byte, error) {
	needed := helpers{}          // what the module's kernels need once the units are written
	former := helpers{}          // what the old files of the units needed
	renewed := map[string]bool{} // the paths of the units
	var dirs []string            // those whose helper files may change
	for _, unit := range units {
		renewed[unit.Path] = true
		needed.add(module, unit.Manifest)
		former.add(module, manifestOnDisk(unit.Path))
		dir := filepath.Dir(unit.Path)
		if _, err := os.Stat(filepath.Join(dir, source.HelperFile)); err == nil {
			dirs = append(dirs, dir)
		}
	}
	dirs = slices.AppendSeq(dirs, maps.Keys(needed))
	dirs = slices.AppendSeq(dirs, maps.Keys(former))
	if len(dirs) == 0 {
		return nil, nil
	}
	for _, path := range packageFilesIn(module.Dir) {
		if !renewed[path] {
			needed.add(module, manifestOnDisk(path))
		}
	}
	wanted := map[string][]byte{}
	for _, dir := range dirs {
		contents, err := needed[dir].contents(dir)
		if err != nil {
			return nil, err
		}
		wanted[filepath.Join(dir, source.HelperFile)] = contents
	}
	return wanted, nil
}

// manifestOnDisk returns the manifest of a generated file. One that is missing or spoilt needs nothing until it is written again.
func manifestOnDisk(path string) source.Manifest {
	generated, _ := os.ReadFile(path)
	manifest, _ := source.ManifestIn(generated)
	return manifest
}

// packageFilesIn returns the paths of a module's generated files, apart from those of tests, which need no helper files.
func packageFilesIn(root string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." { // what cannot be read cannot be built either
			return nil
		}
		path := filepath.Join(root, filepath.FromSlash(name))
		switch {
		case entry.Name() == source.PackageFile:
			paths = append(paths, path)
		case entry.IsDir() && isOutsideModule(path):
			return fs.SkipDir
		}
		return nil
	})
	return paths
}

func isOutsideModule(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil || filepath.Base(dir) == "vendor" || strings.HasPrefix(filepath.Base(dir), ".")
}

// contents returns the helper file for a directory, or nil if it needs none.
func (h *helper) contents(dir string) ([]byte, error) {
	if h == nil {
		return nil, nil
	}
	// A manifest that is not being renewed may name files that are gone. Its kernels are stale, but the package must build.
	slices.Sort(h.files)
	files := slices.DeleteFunc(slices.Compact(slices.Clone(h.files)), func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err != nil
	})
	if len(files) == 0 {
		return nil, nil
	}
	index, err := source.Read(os.DirFS(dir), h.name, true)
	if err != nil {
		return nil, err
	}
	f := newFile(source.HelperFile, index.Names())
	return f.render(h.name, func() {
		variable := f.private("braidHelperFiles")
		f.printf("\n// Kernels in other packages use these files, and compare them with what was compiled.\n//")
		f.embed(variable, files)
		f.printf("\nfunc init() { %s.Carry(%q, %s) }\n", f.imported(guardPath, "guard"), h.path, variable)
		h.carryVariables(f, index)
		f.guards(source.SortAbsences(slices.Clone(h.absences)))
	})
}

// carryVariables hands over the variables that kernels cannot name, apart from any that are gone.
func (h *helper) carryVariables(f *file, index *source.Index) {
	variables := slices.Compact(slices.Sorted(slices.Values(h.variables)))
	variables = slices.DeleteFunc(variables, func(name string) bool { return !index.HasVariable(name) })
	f.carryVariables(h.path, variables)
}

// carryVariables hands over some variables of the package with a path, if there are any.
func (f *file) carryVariables(path string, variables []string) {
	if len(variables) == 0 {
		return
	}
	f.printf("\n// Kernels in other packages take these variables for constants, and compare them with what was compiled.\nfunc init() {\n")
	for _, name := range variables {
		f.printf("%s.CarryVariable(%q, &%s)\n", f.imported(guardPath, "guard"), path+"."+name, name)
	}
	f.printf("}\n")
}
