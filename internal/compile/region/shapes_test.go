package region_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/region"
)

var record = flag.Bool("record", false, "rewrite testdata/shapes/outlines.txt")

var (
	accessLine      = regexp.MustCompile(`^(\t+)(?:v\d+ = )?(load|store|atomic) .*  // (.*)`)
	controlLine     = regexp.MustCompile(`[{}]|^\t+(yield|break|continue|return|panic)`)
	valueNameInLine = regexp.MustCompile(`\bv\d+\b`)
)

// outline returns the regions, jumps and accesses of a tree's text, with the same name for every value.
func outline(tree *region.Tree) string {
	var kept strings.Builder
	for line := range strings.Lines(tree.String()) {
		if accessLine.MatchString(line) {
			kept.WriteString(accessLine.ReplaceAllString(line, "$1$2 $3"))
		} else if controlLine.MatchString(line) {
			kept.WriteString(line)
		}
	}
	return valueNameInLine.ReplaceAllString(kept.String(), "v")
}

// specialisedForSmallSizes returns the form of k in which counters and indices have 32 bits.
func specialisedForSmallSizes(k *ir.Kernel) *ir.Kernel {
	facts := ir.Facts{Hi: [ir.MaxRank]int{8, 1, 1}, Threads: [ir.Axes]int{8, 1, 1}, Args: smallLaunch(k).Args}
	return passes.Specialise(k, analysis.Prove(k, facts), true)
}

func TestGoGivesTheTreesThatAPersonWouldWrite(t *testing.T) {
	units, err := frontend.Compile("testdata/shapes", ".")
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, compiled := range units[0].Kernels {
		k := compiled.Instances[0].IR
		plain := outline(region.Of(k))
		got.WriteString(plain + "\n")
		if narrow := outline(region.Of(specialisedForSmallSizes(k))); narrow != plain {
			got.WriteString("specialised " + narrow + "\n")
		}
	}

	const file = "testdata/shapes/outlines.txt"
	if *record {
		if err := os.WriteFile(file, []byte(got.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got.String() != readFile(t, file) {
		t.Errorf("the outlines differ from %s, which -record rewrites; got\n%s", file, &got)
	}
}
