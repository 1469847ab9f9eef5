package frontend

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
)

// diagnostics takes joined errors apart.
func diagnostics(t *testing.T, err error) (all []*Diagnostic) {
	t.Helper()
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			all = append(all, diagnostics(t, part)...)
		}
		return all
	}
	d, ok := errors.AsType[*Diagnostic](err)
	if !ok {
		t.Fatalf("got error %v, want a diagnostic", err)
	}
	return []*Diagnostic{d}
}

// A want comment gives phrases of the diagnostic for its line, or for the next with +1.
var wantComment = regexp.MustCompile(`// want(\+1)? (.*\S)`)

func wantedIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	wanted := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			if m := wantComment.FindStringSubmatch(line); m != nil {
				wanted[fmt.Sprintf("%s:%d", filepath.Base(path), i+1+strings.Count(m[1], "+"))] = m[2]
			}
		}
	}
	return wanted
}

func TestDiagnostics(t *testing.T) {
	for _, name := range []string{"bodies", "signatures", "constrained", "limits"} {
		t.Run(name, func(t *testing.T) {
			if name == "limits" && testing.Short() {
				t.Skip("kernels at the limits take seconds to compile")
			}
			for _, d := range checkRefusals(t, name) {
				if len(d.Calls) > 3 {
					t.Errorf("the chain of calls repeats itself: %v", d)
				}
			}
		})
	}
}

func TestDiagnosticShowsTheCallChain(t *testing.T) {
	dir, err := filepath.Abs("testdata/chain")
	if err != nil {
		t.Fatal(err)
	}
	_, err = Compile(dir, ".")
	const want = `deep/deep.go:11:20: maps are not supported in kernels; index a slice or an array
	in fetch, called at deep/deep.go:7:14
	in Lookup, called at chain.go:15:30
	in middle[int], called at chain.go:11:15`
	if got := filepath.ToSlash(strings.ReplaceAll(fmt.Sprint(err), dir+string(filepath.Separator), "")); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestMethodsThatOnlyShareANameAreLeftOut(t *testing.T) {
	units, err := Compile("testdata/bystander", ".")
	if err != nil {
		t.Fatal(err)
	}
	var used []string
	for _, unit := range units {
		for _, pkg := range unit.Manifest {
			for _, d := range pkg.Definitions {
				used = append(used, d.Name)
			}
		}
	}
	if got, want := strings.Join(used, " "), "count total total.Combine total.Identity"; got != want {
		t.Errorf("the kernel depends on %s, want %s", got, want)
	}
}

func TestInstancesKeepTheirOwnSpelling(t *testing.T) {
	units, err := Compile("testdata/alike", ".")
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, k := range units[0].Kernels[1:] {
		for _, inst := range k.Instances {
			fmt.Fprint(&got, inst.TypeArgs)
			for i, p := range inst.Params {
				fmt.Fprint(&got, " ", inst.IR.Params[i].Name, " ", gotype.Name(p.Type))
			}
			fmt.Fprintln(&got)
		}
	}
	const want = `[int32] a []int32 b []alike.octet
[uint8] a []uint8 b []alike.octet
[int32] c []int32 d []byte
[uint8] c []uint8 d []byte
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestLibraryIsUpToDate(t *testing.T) {
	functions, err := Library()
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, fn := range functions {
		texts = append(texts, fn.String())
	}
	committed, err := os.ReadFile("../ir/library.txt")
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(committed), "\r", "") != strings.Join(texts, "\n") {
		t.Error("internal/compile/ir/library.txt is out of date; run go generate ./internal/compile/ir")
	}
}
