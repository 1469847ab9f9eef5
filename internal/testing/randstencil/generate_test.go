package randstencil

// This file tests that the programs would show a fault in the optimiser.

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// tiny is a scale at which programs cost little more than building them.
var tiny = Scale{Extents: [3]int{20, 8, 4}, Work: 2000}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it tests only the generator, on many seeds")
	}
}

func TestProgramsUseEveryKernelAndOp(t *testing.T) {
	skipIfShort(t)
	cpu := openOracle(t)
	var all strings.Builder
	for seed := range uint64(1500) {
		all.WriteString(Build(cpu, seed, tiny).String())
	}

	wanted := []string{"Copy(", "Fill(", "Repeat(", "For(", "\nWhile(", "DoWhile(", "\tDoWhile(", "If(", "Switch(", "Temp[", ".Sub(", ".Reshape["}
	files, err := filepath.Glob("kernels*.go")
	OK(t, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		OK(t, err)
		for _, match := range regexp.MustCompile(`//braid:kernel\s+func (\w+)`).FindAllSubmatch(source, -1) {
			wanted = append(wanted, string(match[1])+"(")
		}
	}
	for _, text := range wanted {
		if !strings.Contains(all.String(), text) {
			t.Errorf("no program has %q", text)
		}
	}
}

// A grid that has settled would hide a missed sweep, and so would one that has overflowed.
func TestValuesKeepChanging(t *testing.T) {
	skipIfShort(t)
	const n = 100
	cpu := openOracle(t)
	settled := 0
	for seed := range uint64(n) {
		var runs [2]*Program
		for i := range runs {
			runs[i] = Build(cpu, seed, tiny)
			runs[i].way, runs[i].launches = asOneNode, 1+i
			OK(t, runs[i].Run(Context(t)))
		}
		hasChanged := false
		for i, b := range runs[1].buffers {
			if b.isTemp || len(b.shape) == 0 {
				continue
			}
			hasChanged = hasChanged || b.checkEqual(runs[0].buffers[i]) != nil
			if v, isFloat := b.element(b.shape.cells() / 2).(float64); isFloat && (math.IsNaN(v) || math.IsInf(v, 0)) {
				t.Errorf("seed %d: %s holds %v", seed, b.name, v)
			}
		}
		if !hasChanged && runs[0].Fault == nil {
			settled++
		}
	}
	// Some loops run no pass, and some ranges are empty.
	if settled > n/8 {
		t.Errorf("a second launch changes no grid in %d of %d programs", settled, n)
	}
}

func TestDifferencesAreFound(t *testing.T) {
	cpu := openOracle(t)
	faults := 0
	for seed := range uint64(30) {
		p, oracle := Build(cpu, seed, tiny), BuildOracle(cpu, seed, tiny)
		OK(t, compare(t.Context(), p, oracle))
		if p.Fault != nil {
			faults++
			p.Fault.Pass++
		} else {
			p.buffers[0].final[0] ^= 1
		}
		if p.Differs(oracle) == nil {
			t.Errorf("seed %d: a changed byte or fault is not noticed", seed)
		}
	}
	if faults == 0 {
		t.Error("no program has a fault")
	}
}
