package source

// This file finds on disk the source that the running program was built from.
//
// A program knows the versions of its modules, but not their directories: those follow
// from go.mod, go.work, vendor and the user's settings. So it asks the go command, which
// go run and go test put on the path. A machine without one has no source at hand.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"
)

// startDir is where the program started. For go run and go test, that is within the main module.
var startDir, _ = os.Getwd()

var buildInfo = sync.OnceValue(func() *debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info
	}
	return new(debug.BuildInfo)
})

// A module is one that the running program was built with.
type module struct {
	path      string // that the paths of its packages start with
	version   string // as path@version, after any replacement; empty if it was a directory
	immutable bool   // it came from the module cache, so its version stands for its contents
}

// linkedModule returns the module that provides a package: the one with the longest path that fits.
func linkedModule(pkg string) module {
	info := buildInfo()
	provider := new(debug.Module)
	for _, m := range slices.Concat(info.Deps, []*debug.Module{&info.Main}) {
		if strings.HasPrefix(pkg+"/", m.Path+"/") && len(m.Path) > len(provider.Path) {
			provider = m
		}
	}
	// A test's build information leaves out the modules that only its test files import.
	if program, err := os.Executable(); provider.Path == "" && err == nil && runByGo(program) {
		_, version := findPackage(pkg, startDir)
		return module{version: version}
	}
	if provider == &info.Main && provider.Sum == "" { // its version, if any, is made up from a commit
		return module{path: provider.Path}
	}
	used := cmp.Or(provider.Replace, provider)
	return module{path: provider.Path, version: VersionOf(used.Path, used.Version), immutable: used.Sum != ""}
}

// VersionOf spells a module as a manifest does.
func VersionOf(path, version string) string {
	if version == "" || version == "(devel)" {
		return ""
	}
	return path + "@" + version
}

// sourceOf returns the directory that one of the module's packages was built from, or "".
func (m module) sourceOf(pkg, generatedFile string) string {
	if m.immutable {
		return m.inCache(pkg)
	}
	starts := []string{startDir}
	if filepath.IsAbs(generatedFile) { // as it is without -trimpath
		starts = []string{filepath.Dir(generatedFile), startDir}
	}
	for _, start := range starts {
		dir := m.inWorkingTree(pkg, start)
		if dir != "" && unchangedSinceBuild(dir) {
			return dir
		}
	}
	return ""
}

// inCache finds a package in the module cache.
func (m module) inCache(pkg string) string {
	root := goList(os.TempDir(), "{{.Dir}}", "-m", m.version)
	if root == "" {
		return ""
	}
	return filepath.Join(root, filepath.FromSlash(strings.TrimPrefix(pkg, m.path)))
}

// inWorkingTree finds a package as a build in some directory would, if that is a build of this program.
func (m module) inWorkingTree(pkg, dir string) string {
	home, version := findPackage(pkg, dir)
	if version != m.version {
		return ""
	}
	return home
}

// findPackage returns the directory of a package and the version of its module, as a build in some
// directory would find them. It returns nothing unless that is in this program's main module.
func findPackage(pkg, dir string) (home, version string) {
	info := buildInfo()
	args := []string{"-find", pkg}
	if slices.ContainsFunc(info.Deps, hasSum) { // so it was not built from vendor
		args = slices.Insert(args, 0, "-mod=readonly")
	}
	if info.Main.Path != "" && goList(dir, "{{.Main}}", "-m", info.Main.Path) != "true" {
		return "", ""
	}
	const provider = "{{with .Module}}{{with or .Replace .}}{{.Path}}\n{{.Version}}{{end}}{{end}}\n"
	found := strings.Split(goList(dir, "{{.Dir}}\n"+provider, args...), "\n")
	if len(found) != 3 {
		return "", ""
	}
	return found[0], VersionOf(found[1], found[2])
}

func hasSum(m *debug.Module) bool { return cmp.Or(m.Replace, m).Sum != "" }

// answers holds a func() string for each question put to the go command, since many generated files may use one package.
var answers sync.Map

// goList returns what go list prints, or "" if it fails.
func goList(dir, format string, args ...string) string {
	question := fmt.Sprintf("%q %q %q", dir, format, args)
	answer, _ := answers.LoadOrStore(question, sync.OnceValue(func() string { return runGoList(dir, format, args) }))
	return answer.(func() string)()
}

// runGoList keeps the go command off the network.
func runGoList(dir, format string, args []string) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	list := exec.CommandContext(ctx, "go", slices.Concat([]string{"list", "-e", "-f", format}, args)...)
	list.Dir = dir
	list.Env = append(list.Environ(), "GOPROXY=off", "GONOPROXY=none", "GOSUMDB=off")
	out, err := list.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(string(out), "\n")
}

// unchangedSinceBuild reports whether a directory still holds what the running program was built
// from. A program that is older than an edit must go on working, whatever the edit was.
func unchangedSinceBuild(dir string) bool {
	program, err := os.Executable()
	if err != nil {
		return false
	}
	if runByGo(program) {
		return true
	}
	built, err := os.Stat(program)
	if err != nil {
		return false
	}
	isNewer := func(name string) bool {
		file, err := os.Stat(filepath.Join(dir, name))
		return err != nil || file.ModTime().After(built.ModTime())
	}
	entries, err := os.ReadDir(dir)
	if err != nil || isNewer(".") { // a file may have been removed
		return false
	}
	return !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return isSourceFile(e.Name(), true) && isNewer(e.Name()) })
}

// runByGo reports whether go run or go test has just built a program, or has just chosen it from the
// build cache for matching the source. It then lies in their work directory, or in one named for its hash.
func runByGo(program string) bool {
	return regexp.MustCompile(`/(go-build\d+/b\d+(/exe)?|[0-9a-f]{64}-d)$`).MatchString(filepath.ToSlash(filepath.Dir(program)))
}
