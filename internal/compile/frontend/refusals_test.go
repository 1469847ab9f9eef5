package frontend

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// checkRefusals compiles a package of testdata, and compares its diagnostics with its want comments.
// It returns the diagnostics.
func checkRefusals(t *testing.T, name string) []*Diagnostic {
	t.Helper()
	dir := filepath.Join("testdata", name)
	wanted := wantedIn(t, dir)
	_, err := Compile(dir, ".")
	all := diagnostics(t, err)
	for _, d := range all {
		place := fmt.Sprintf("%s:%d", filepath.Base(d.Pos.Filename), d.Pos.Line)
		phrases, ok := wanted[place]
		if !ok {
			t.Errorf("unexpected: %v", d)
		}
		delete(wanted, place)
		for phrase := range strings.SplitSeq(phrases, " … ") {
			if !strings.Contains(d.Message, phrase) {
				t.Errorf("%v\ndoes not say %q", d, phrase)
			}
		}
	}
	for place, phrases := range wanted {
		t.Errorf("%s: nothing says %q", place, phrases)
	}
	return all
}

func TestAddIsRefusedWhereIndicesMayShareTheElement(t *testing.T) { checkRefusals(t, "adds") }

func TestValuesOfTooManyPartsAreRefused(t *testing.T) {
	checkRefusals(t, "nested")
	checkRefusals(t, "nested/parameters")
}

func TestWhatWouldAllocateOrRecurseIsRefused(t *testing.T) { checkRefusals(t, "idioms") }

func TestConstantsOfTheGeneratingMachineAreRefused(t *testing.T) { checkRefusals(t, "machine") }
