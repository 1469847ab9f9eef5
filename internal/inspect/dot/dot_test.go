package dot_test

//go:generate go tool braid gen

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"html"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func scale(i kernel.Index, out, in []int, by int) { out[i] = by * in[i] }

func open(t *testing.T) *braid.Device {
	dev, err := braid.Open("cpu")
	OK(t, err)
	t.Cleanup(func() { OK(t, dev.Close()) })
	return dev
}

type drawable interface{ WriteDOT(io.Writer) error }

func draw(t *testing.T, d drawable) string {
	t.Helper()
	var text strings.Builder
	OK(t, d.WriteDOT(&text))
	return text.String()
}

func graphOf(dev *braid.Device, ops ...braid.Op) *braid.Graph {
	g := braid.NewGraph(dev)
	g.Add(braid.Seq(ops...))
	return g
}

var (
	nodeLine = regexp.MustCompile(`(?m)^\t+(n\d+) \[.*label=<(?:<b>)?([^<\n]*).*>\];$`)
	edgeLine = regexp.MustCompile(`(?m)^\t(n\d+) -> (n\d+) \[(.*)\];$`)
	labelled = regexp.MustCompile(`label=(?:<(.*)>|"(.*?)")`)
	tag      = regexp.MustCompile(`<.*?>`)
)

// edges spells each visible edge as the first lines of its ends, and its label.
func edges(text string) (list []string) {
	titles := map[string]string{}
	for _, m := range nodeLine.FindAllStringSubmatch(text, -1) {
		titles[m[1]] = m[2]
	}
	for _, m := range edgeLine.FindAllStringSubmatch(text, -1) {
		edge := titles[m[1]] + " → " + titles[m[2]]
		if strings.Contains(m[3], "dashed") {
			edge = titles[m[1]] + " ⇢ " + titles[m[2]]
		}
		if label := labelled.FindStringSubmatch(m[3]); label != nil {
			edge += html.UnescapeString(tag.ReplaceAllString(label[1]+label[2], ""))
		}
		if !strings.Contains(m[3], "invis") {
			list = append(list, strings.TrimSpace(edge))
		}
	}
	return list
}

// graphviz lays out a picture, which must draw no warning.
func graphviz(t *testing.T, format, text string) []byte {
	t.Helper()
	cmd, warnings := exec.CommandContext(t.Context(), "dot", "-T"+format), new(bytes.Buffer)
	cmd.Stdin, cmd.Stderr = strings.NewReader(text), warnings
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		t.Skip("Graphviz is not installed")
	}
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("dot ended with %v and said %q about\n%s", err, warnings, text)
	}
	return out
}

func TestEdgesNameTheirArrays(t *testing.T) {
	dev := open(t)
	a, b := Zeros[int](t, dev, 8).Named("a"), Zeros[int](t, dev, 4)
	front := a.View(braid.Span(0, 4))
	text := draw(t, graphOf(dev,
		braid.Fill(a, 1),
		scaleOp(b.Range(), b, front, 3),
		braid.Upload(a, make([]int, 8)), // whose edge from the Fill is implied
		braid.Host(func(context.Context) error { return nil }),
	))
	Equal(t, edges(text), []string{"Fill → scale a[0:4]", "scale ⇢ Upload a[0:4] (read first)", "Upload ⇢ host function"})
	for _, want := range []string{"by=3", "reads a[0:4]", "writes out", "dot_test.go:"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from\n%s", want, text)
		}
	}
}

func TestArraysGetDistinctNames(t *testing.T) {
	dev := open(t)
	x, y, z := Zeros[int](t, dev, 1), Zeros[int](t, dev, 1), Zeros[int](t, dev, 1)
	text := draw(t, graphOf(dev, scaleOp(x.Range(), y, x, 1), scaleOp(x.Range(), z, y, 1), braid.Download([]int{0}, z)))
	Equal(t, edges(text), []string{"scale → scale out", "scale → Download out #2"})
}

func TestARecordedFlowShowsNoZeroing(t *testing.T) {
	g, err := flow.Record(open(t), func(f *flow.Flow) {
		x, y := flow.Bind(f, []int{1, 2}), flow.Make[int](f, 2)
		f.Do(scaleOp(braid.Span(0, 1), y, x, 2), braid.Fill(y, 0))
	})
	OK(t, err)
	Equal(t, edges(draw(t, g)), []string{"Upload → scale in", "scale → Fill out"})
}

func TestOnlyAWideJoinIsDrawn(t *testing.T) {
	for width, want := range map[int]int{2: 2 * 2, 5: 5 + 5} {
		dev := open(t)
		g, task := braid.NewGraph(dev), func() braid.Op { return braid.Fill(Zeros[int](t, dev), 1) }
		all := g.WhenAll(Sequence(width, func(int) *braid.Node { return g.Root().Then(task()) })...)
		for range width {
			all.Then(task())
		}
		if got := edges(draw(t, g)); len(got) != want {
			t.Errorf("%d nodes on each side of a join give the edges %q, want %d", width, got, want)
		}
	}
}

func TestBodiesAreClusters(t *testing.T) {
	dev := open(t)
	more, index, x := Zeros[bool](t, dev).Named("more"), Zeros[int8](t, dev).Named("index"), Zeros[int](t, dev, 1).Named("x")
	text := draw(t, graphOf(dev,
		braid.Fill(more, true),
		braid.While(more, braid.Switch(index, braid.Op{}, braid.Repeat(7, scaleOp(x.Range(), x, x, 2)))),
		braid.If(more, braid.Op{}, braid.Download([]int{0}, x)),
		braid.DoWhile(more),
	))
	Equal(t, edges(text), []string{
		"index? → scale 1", "more? → index? true", "scale → more?", "Fill → more? more",
		"more? → Download false", "scale → more? x",
		"→ more?", "more? →  true", "Fill →  more",
	})
	var layout struct {
		Objects []struct {
			Name, Label string
			Nodes       []int
		}
	}
	OK(t, json.Unmarshal(graphviz(t, "json0", text), &layout))
	var clusters []string
	for _, o := range layout.Objects {
		if title, _, _ := strings.Cut(tag.ReplaceAllString(o.Label, ""), "  "); title != "" && strings.HasPrefix(o.Name, "cluster") {
			clusters = append(clusters, title+strings.Repeat("*", len(o.Nodes)))
		}
	}
	slices.Sort(clusters)
	Equal(t, clusters, []string{"DoWhile**", "If**", "Repeat ×7*", "Switch**", "While***"})
}

func TestAnyNameStaysText(t *testing.T) {
	dev := open(t)
	for name, shown := range map[string]string{
		`"]; n1 -> n2 [x="`:       "",
		`</font><b>&amp;&lt; > <`: "",
		`\N \G \l \\ \`:           "",
		"]]> <!-- {|} %s 温度":      "",
		"a\nb\x00\xff\u2028":      `a\nb\x00\xff\u2028`,
		strings.Repeat("é", 1e5):  strings.Repeat("é", 120) + "…",
	} {
		if shown == "" {
			shown = name
		}
		a := Zeros[bool](t, dev).Named(name)
		text := draw(t, graphOf(dev, braid.Fill(a, true).Named(name), braid.If(a, braid.Op{}, braid.Op{})))
		if got := edges(text); len(got) != 1 {
			t.Fatalf("the name %q gives the edges %q", shown, got)
		}
		t.Run("graphviz", func(t *testing.T) {
			var svg struct {
				Texts []string `xml:"g>g>text"`
			}
			decoder := xml.NewDecoder(bytes.NewReader(graphviz(t, "svg", text)))
			OK(t, decoder.Decode(&svg))
			// It is the name of the op, what the op writes, the edge's label and the test.
			if all := strings.ReplaceAll(strings.Join(svg.Texts, "\n"), "\u00a0", " "); strings.Count(all, shown) != 4 {
				t.Errorf("%q is not shown four times in\n%s", shown, all)
			}
		})
	}
}

func TestAnExecIsDrawnAsItWouldRun(t *testing.T) {
	dev := open(t)
	x, g := Zeros[int](t, dev, 1).Named("x"), braid.NewGraph(dev)
	first := g.Add(braid.Fill(x, 1))
	first.Then(braid.Download([]int{0}, x))
	e, err := g.Instantiate()
	OK(t, err)
	OK(t, e.Set(first, braid.Upload(x, []int{2})))
	Equal(t, edges(draw(t, e)), []string{"Upload → Download x"})
	Equal(t, edges(draw(t, g)), []string{"Fill → Download x"})
	OK(t, e.Close())
	Fails(t, e.WriteDOT(io.Discard), braid.ErrClosed)
}

func TestErrors(t *testing.T) {
	dev := open(t)
	reader, closed := io.Pipe()
	OK(t, reader.Close())
	Fails(t, graphOf(dev).WriteDOT(closed), io.ErrClosedPipe)
	Fails(t, graphOf(dev).WriteDOT(nil), braid.ErrInvalid, "writer")
	Fails(t, graphOf(dev, braid.Fill[int](nil, 0)).WriteDOT(io.Discard), braid.ErrInvalid, "array is nil")
	Fails(t, (*braid.Graph)(nil).WriteDOT(io.Discard), braid.ErrInvalid)
	Fails(t, (*braid.Exec)(nil).WriteDOT(io.Discard), braid.ErrInvalid)
}
