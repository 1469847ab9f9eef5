// Package api_test holds the public packages to the record in api.txt.
package api_test

import (
	"flag"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/backend/cpu/rowloop"
)

const (
	module     = "github.com/braid-gpu/braid"
	recordFile = "api.txt"
)

var record = flag.Bool("record", false, "add new features to "+recordFile)

func publicPackages(t *testing.T) (public []*types.Package) {
	t.Helper()
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles}, module+"/...")
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for _, p := range all {
		// go test caches a result until something changes that the test itself has opened.
		if _, err := os.ReadDir(p.Dir); err != nil {
			t.Fatal(err)
		}
		if p.Name != "main" && !isInternal(p.PkgPath) && !strings.HasPrefix(p.PkgPath, module+"/examples/") && !strings.HasPrefix(p.PkgPath, module+"/bench/") {
			paths = append(paths, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, paths...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages do not load: %v", err)
	}
	for _, p := range loaded {
		public = append(public, p.Types)
	}
	return public
}

// without returns the lines that are not among others.
func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func TestAPIIsAsRecorded(t *testing.T) {
	text, err := os.ReadFile(recordFile)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	current, hidden := features(publicPackages(t)...)

	if len(hidden) > 0 {
		t.Errorf("the API uses types that users cannot name: %v", hidden)
	}
	gone := without(recorded, current)
	if !rowloop.HasVectors() { // that package may then be empty
		gone = slices.DeleteFunc(gone, func(line string) bool { return strings.HasPrefix(line, "braid/abi/vector:") })
	}
	if len(gone) > 0 {
		t.Errorf("incompatible change: these features are gone or different, and programs may depend on them:\n%s", strings.Join(gone, "\n"))
	}
	switch added := without(current, recorded); {
	case len(added) == 0:
	case *record && !t.Failed():
		all := slices.Concat(recorded, added)
		slices.Sort(all)
		if err := os.WriteFile(recordFile, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("these features are new; to make them permanent, run go test ./internal/testing/api -record\n%s", strings.Join(added, "\n"))
	}
}
