package startup

import (
	"bytes"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	packages := append(libraryPackages(t), thisPackage)

	t.Run("at the start", func(t *testing.T) { checkStart(t, program, append(packages, module+"/abi")) })
	t.Run("in the binary", func(t *testing.T) {
		binary, err := os.ReadFile(program)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range packages {
			checkBinary(t, binary, path)
		}
	})
}

// checkStart runs the program, and fails if one of some packages initialises anything.
func checkStart(t *testing.T, program string, packages []string) {
	run := exec.Command(program)
	run.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace := output(t, run)
	if !strings.Contains(trace, "init runtime @") || !strings.Contains(trace, "result [8 18]\n") {
		t.Fatalf("the output lacks the trace or the result:\n%s", trace)
	}
	for _, path := range packages {
		if strings.Contains(trace, "init "+path+" @") {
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
