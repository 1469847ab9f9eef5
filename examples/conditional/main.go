// Command conditional builds five graphs that branch or loop on the device, by
// hand and by capture, and launches each with several inputs. The indented lines
// of its output are printed by kernels, on standard error.
package main

//go:generate go tool braid gen

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"path/filepath"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/picture"
)

//braid:kernel
func isOdd(x *uint8, odd *bool) {
	*odd = *x%2 == 1
	println("  odd:", *odd)
}

//braid:kernel
func countDown(x *uint8, more *bool) {
	if *x > 0 {
		*x--
	}
	*more = *x > 0
	println("  left:", *x)
}

//braid:kernel
func choose(x *uint8, index *int) {
	*index = int(*x)
	println("  index:", *index)
}

//braid:kernel
func visit(place int) { println("  visited", place) }

// ifOdd runs a node only for an odd x. A condition is an array that any kernel may write.
func ifOdd(g *braid.Graph, _ *braid.Device, x *braid.Array[uint8]) error {
	odd := braid.Temp[bool]()
	g.Add(isOddOp(x, odd)).Then(braid.If(odd, visitOp(1), braid.Op{}))
	return nil
}

// doWhile counts x down in a loop whose body is captured.
func doWhile(g *braid.Graph, dev *braid.Device, x *braid.Array[uint8]) error {
	more, body := braid.Temp[bool](), braid.NewGraph(dev)
	err := capture(dev, body, visitOp(1), visitOp(2), countDownOp(x, more))
	g.Add(braid.DoWhile(more, braid.Child(body)))
	return err
}

// capturedWhile adds a node by hand in the middle of a capture, and makes it a
// loop afterwards. Where the body is known in time, s.Do(braid.While(...)) is enough.
func capturedWhile(g *braid.Graph, dev *braid.Device, x *braid.Array[uint8]) error {
	more, s := braid.Temp[bool](), dev.NewStream()
	defer s.Close()
	if err := s.BeginCapture(g, braid.Global); err != nil {
		return err
	}
	s.Do(countDownOp(x, more))
	loop := g.Add(braid.Op{}, s.CaptureInfo().Deps...)
	if err := s.SetCaptureDeps(loop); err != nil {
		return err
	}
	s.Do(visitOp(1))
	if _, err := s.EndCapture(); err != nil {
		return err
	}

	body := braid.NewGraph(dev)
	if err := capture(dev, body, countDownOp(x, more)); err != nil {
		return err
	}
	return loop.Set(braid.While(more, braid.Child(body)))
}

// ifElse runs one node for an odd x and another for an even one.
func ifElse(g *braid.Graph, _ *braid.Device, x *braid.Array[uint8]) error {
	odd := braid.Temp[bool]()
	g.Add(isOddOp(x, odd)).Then(braid.If(odd, visitOp(1), visitOp(0)))
	return nil
}

// fourWays runs the case that x numbers, or none if x is above 3.
func fourWays(g *braid.Graph, _ *braid.Device, x *braid.Array[uint8]) error {
	index := braid.Temp[int]()
	g.Add(chooseOp(x, index)).Then(braid.Switch(index, visitOp(0), visitOp(1), visitOp(2), visitOp(3)))
	return nil
}

// capture records ops into g.
func capture(dev *braid.Device, g *braid.Graph, ops ...braid.Op) error {
	s := dev.NewStream()
	defer s.Close()
	if err := s.BeginCapture(g, braid.Global); err != nil {
		return err
	}
	s.Do(ops...)
	_, err := s.EndCapture()
	return err
}

type program struct {
	name   string
	build  func(*braid.Graph, *braid.Device, *braid.Array[uint8]) error
	inputs []uint8
}

var programs = []program{
	{"if", ifOdd, []uint8{0, 1}},
	{"do-while", doWhile, []uint8{10}},
	{"while", capturedWhile, []uint8{0, 10}},
	{"if-else", ifElse, []uint8{0, 1}},
	{"switch", fourWays, []uint8{0, 1, 2, 3, 4}},
}

// launch instantiates the program's graph once and runs it for each input. It
// draws the graph in a folder, unless that is "".
func (p program) launch(ctx context.Context, dev *braid.Device, folder string) error {
	s, g := dev.NewStream(), braid.NewGraph(dev)
	x := braid.MakeOn[uint8](s)
	defer x.Close()
	if err := p.build(g, dev, x); err != nil {
		return err
	}
	if err := g.Check(); err != nil {
		return err
	}
	if folder != "" {
		if err := picture.Save(filepath.Join(folder, p.name+".dot"), g); err != nil {
			return fmt.Errorf("-dot: %w", err)
		}
	}
	exec, err := g.Instantiate()
	if err != nil {
		return err
	}
	defer exec.Close()
	for _, input := range p.inputs {
		fmt.Printf("%s x=%d\n", p.name, input)
		s.Do(braid.Fill(x, input))
		exec.Launch(s)
		if err := s.Sync(ctx); err != nil {
			return err
		}
	}
	return nil
}

func run(folder string) error {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		return err
	}
	defer dev.Close()
	fmt.Println("device:", dev)

	for _, p := range programs {
		if err := p.launch(context.Background(), dev, folder); errors.Is(err, errors.ErrUnsupported) {
			fmt.Printf("%s skipped: %v\n", p.name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("conditional: ")
	folder := flag.String("dot", "", "also write each graph to a file in this `folder`, for Graphviz")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; use -dot", flag.Arg(0))
	}
	if err := run(*folder); err != nil {
		log.Fatal(err)
	}
}
