package suite

// This file checks that messages name the line that made each op, wherever it was submitted.

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/scan"
)

// submitters returns helpers that each run any op from one line.
func submitters(t *testing.T, dev *braid.Device) map[string]func(braid.Op) error {
	return map[string]func(braid.Op) error{
		"a stream": func(op braid.Op) error { return Run(t, dev, op) },
		"named":    func(op braid.Op) error { return Run(t, dev, op.Named("step")) },
		"a loop":   func(op braid.Op) error { return Run(t, dev, braid.Repeat(2, op)) },
		"a graph":  func(op braid.Op) error { return Launch(t, dev, Instantiate(t, GraphOf(dev, op)), 1) },
		"a recording": func(op braid.Op) error {
			g, err := flow.Record(dev, func(f *flow.Flow) { f.Do(op) })
			OK(t, err)
			return Run(t, dev, braid.Child(g))
		},
	}
}

func siteNamedBy(t *testing.T, err error) string {
	t.Helper()
	sited, ok := errors.AsType[*braid.Error](err)
	if !ok {
		t.Fatalf("got error %v, want a *braid.Error", err)
	}
	return fmt.Sprint(path.Base(sited.File), ":", sited.Line)
}

func TestFailuresNameTheLineThatMadeTheOp(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev, 1)
		refuse := func(context.Context, []int) error { return errors.New("refused") }
		kernel, kernelLine := pokeOp(x, 1), Here()
		host, hostLine := braid.Read(x, refuse), Here()
		for way, submit := range submitters(t, dev) {
			for line, op := range map[string]braid.Op{kernelLine: kernel, hostLine: host} {
				if got := siteNamedBy(t, submit(op)); got != line {
					t.Errorf("%s: the error names %s, want %s", way, got, line)
				}
			}
		}
	})
}

func TestExplainAndPicturesNameTheLineThatMadeEachOp(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, y, yes := Zeros[int](t, dev, 100), Zeros[int](t, dev, 100), Zeros[bool](t, dev)
		made := map[string]braid.Op{
			Here(): braid.Fill(x, 1),
			Here(): braid.Copy(y, x),
			Here(): braid.Upload(x, make([]int, 100)),
			Here(): braid.Host(func(context.Context) error { return nil }),
			Here(): braid.Record(dev.NewEvent()),
			Here(): braid.If(yes, braid.Op{}, braid.Op{}),
			Here(): braid.While(yes),
			Here(): scan.Inclusive(y, x),
		}
		for line, op := range made {
			var picture strings.Builder
			OK(t, GraphOf(dev, op).WriteDOT(&picture))
			if text := picture.String(); !strings.Contains(text, line) || strings.Contains(text, "scan.go") {
				t.Errorf("the picture of the op made at %s is\n%s", line, text)
			}
		}

		first, firstLine := scaleOp(x.Range(), y, x, 2), Here()
		second := scaleOp(x.Range(), x, y, 2)
		text := Explain(t, dev, braid.Repeat(100, first, second))
		if RunsIR(dev) && Optimising() && !strings.Contains(text, firstLine) {
			t.Errorf("the explanation does not mention %s:\n%s", firstLine, text)
		}
	})
}

func TestAMissingEdgeNamesTheLinesThatMadeItsOps(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, g := Zeros[int](t, dev), braid.NewGraph(dev)
		write, writeLine := bumpOp(x, 1), Here()
		read, readLine := braid.Download([]int{0}, x), Here()
		for _, op := range []braid.Op{write, read} {
			g.Add(op)
		}
		Fails(t, g.Check(), braid.ErrInvalid, "bump ("+writeLine+")", "Download ("+readLine+")")
	})
}
