package startup

import (
	"bytes"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/source"
)

const (
	module      = "github.com/braid-gpu/braid"
	thisPackage = module + "/internal/testing/startup"
)

func TestKernelsCostNothingUntilTheyAreUsed(t *testing.T) {
	if testing.Short() {
		t.Skip("the test builds a program")
	}
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the test needs the go command")
	}
	program := filepath.Join(t.TempDir(), "program.exe")
	output(t, exec.Command("go", "build", "-o", program, "./testdata/program"))

	t.Run("at the start", func(t *testing.T) { checkStart(t, program) })
	t.Run("in the binary", func(t *testing.T) {
		binary, err := os.ReadFile(program)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range append(libraryPackages(t), thisPackage) {
			checkBinary(t, binary, path)
		}
	})
}

// initialised matches the line of a package of this module in the trace of a program's start.
var initialised = regexp.MustCompile(`(?m)^init (` + regexp.QuoteMeta(module) + `\S*) @`)

// checkStart runs the program, and fails if a package of this module initialises anything, apart from
// those that a program with no library has too. That also finds a package that only has helpers for kernels.
func checkStart(t *testing.T, program string) {
	run := exec.Command(program)
	run.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace := output(t, run)
	if !strings.Contains(trace, "init runtime @") || !strings.Contains(trace, "result [8 18]\n") {
		t.Fatalf("the output lacks the trace or the result:\n%s", trace)
	}
	core := strings.Fields(output(t, exec.Command("go", "list", "-deps", module+"/abi", module+"/flow")))
	for _, match := range initialised.FindAllStringSubmatch(trace, -1) {
		if path := match[1]; !slices.Contains(core, path) {
			t.Errorf("package %s has work to do as a program starts", path)
		}
	}
}

// textOfIR matches the IR of a kernel in a generated file, up to its end or to a shared table, and the kernel's name.
var textOfIR = regexp.MustCompile("braid-ir \\d+\nkernel \"(\\w+)\"[^`]*")

// checkBinary fails unless a binary has the IR of just those kernels of a package that the program reaches.
func checkBinary(t *testing.T, binary []byte, path string) {
	const root = "../../.."
	generated, err := os.ReadFile(filepath.Join(root, strings.TrimPrefix(path, module), source.PackageFile))
	if err != nil {
		t.Fatal(err)
	}
	generated = bytes.ReplaceAll(generated, []byte("\r"), nil) // as Go does in a raw string
	kernels := textOfIR.FindAllSubmatch(generated, -1)
	if len(kernels) == 0 {
		t.Errorf("found no IR in the generated file of package %s", path)
	}
	for _, match := range kernels {
		name := string(match[1])
		isReached := path == thisPackage && strings.HasPrefix(name, "used")
		if isLinked := bytes.Contains(binary, match[0]); isLinked != isReached {
			t.Errorf("kernel %s of package %s: in the binary is %v, want %v", name, path, isLinked, isReached)
		}
	}

	// Go names the functions of the loops in every binary, for its stack traces.
	if loop := path + "._spare"; bytes.Contains(binary, []byte(loop)) {
		t.Errorf("the binary has a row loop or a vector loop whose name starts with %s", loop)
	}
}

// libraryPackages returns the paths that library.go imports.
func libraryPackages(t *testing.T) (paths []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "library.go", nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, imported := range file.Imports {
		paths = append(paths, strings.Trim(imported.Path.Value, `"`))
	}
	return paths
}

// output runs a command that must succeed, and returns all that it printed.
func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, text)
	}
	return string(text)
}
