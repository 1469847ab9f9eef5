package main

// These tests follow the manual's own commands, from an empty folder beside a clone.

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// codeBlock returns the first block of a language that follows a heading.
func codeBlock(t *testing.T, page, heading, language string) string {
	t.Helper()
	text := strings.ReplaceAll(read(t, filepath.Join("../..", page)), "\r\n", "\n")
	match := regexp.MustCompile("(?s)# " + heading + "\n.*?```" + language + "\n(.*?)```").FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("%s has no %s block under %q", page, language, heading)
	}
	return match[1]
}

// shell returns the standard output of commands that must all succeed.
func shell(t *testing.T, commands string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-exc", commands)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, stderr.String())
	}
	return string(out)
}

// install commits this module's files to a new repository, and runs commands beside
// it in a folder that holds the README's program. The test stays in that folder.
func install(t *testing.T, commands string) {
	t.Helper()
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("this builds the tool afresh, with a Unix shell")
	}
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	program := codeBlock(t, "README.md", "Braid", "go")
	root, err := filepath.Abs("../..")
	ok(t, err)
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{
		"ROOT": root, "GOWORK": "off", "GOSUMDB": "off", "BRAID_DEVICE": "cpu",
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "file",
	} {
		t.Setenv(name, value)
	}
	for _, name := range []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"} { // as a git hook has them
		t.Setenv(name, "")
		ok(t, os.Unsetenv(name))
	}
	shell(t, `git init -q -b main braid
		cd braid
		git --work-tree="$ROOT" add -A
		git -c user.name=test -c user.email=test@example.com commit -qm braid
		git reset -q --hard`)

	write(t, "halve/main.go", program)
	t.Chdir("halve")
	if got := shell(t, commands); got != "[0.25 0.5 1]\n" {
		t.Fatalf("the commands print %q", got)
	}
	goCommand(t, "tool", "braid", "gen", "-check")
}

func TestInstallByReplace(t *testing.T) {
	install(t, codeBlock(t, "README.md", "Use it in your module", "sh"))

	linked := strings.Fields(goCommand(t, "list", "-deps", "."))
	if !slices.Contains(linked, "github.com/braid-gpu/braid/abi") {
		t.Fatalf("the program links only %v", linked)
	}
	for _, pkg := range linked {
		if pkg == "go/types" || strings.HasPrefix(pkg, "golang.org/x/tools") {
			t.Errorf("the program links %s", pkg)
		}
	}

	if runtime.GOOS != "linux" || !*thorough { // the rest builds Braid again
		return
	}
	goCommand(t, "build", "-tags", "nocuda", "-o", "static")
	binary, err := elf.Open("static")
	ok(t, err)
	defer binary.Close()
	for _, p := range binary.Progs {
		if p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC {
			t.Errorf("with the nocuda tag, the binary has a %v segment", p.Type)
		}
	}
	mentions(t, shell(t, "BRAID_DEVICE= ./static"), "[0.25 0.5 1]")
}

func TestInstallFromGit(t *testing.T) {
	if !*thorough {
		t.Skip("this builds Braid again in another module cache; use -thorough")
	}
	// The made-up version goes to a module cache of its own, which is filled from the real one first.
	settings := strings.Split(goCommand(t, "env", "GOMODCACHE", "GOPROXY", "GOFLAGS"), "\n")
	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(settings[0])+"/cache/download,"+settings[1])
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOFLAGS", settings[2]+" -modcacherw")
	install(t, codeBlock(t, "docs/getting-started.md", "From a git repository", "sh"))

	if mod := read(t, "go.mod"); strings.Contains(mod, "replace") {
		t.Errorf("the module does not come from git:\n%s", mod)
	}
	mentions(t, read(t, "go.sum"), "github.com/braid-gpu/braid v0.0.0-")
}
