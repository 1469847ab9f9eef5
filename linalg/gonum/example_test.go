package gonum_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/linalg"
	"github.com/braid-gpu/braid/linalg/gonum"
)

func open() *braid.Device {
	dev, err := braid.Open(braid.Auto)
	check(err)
	return dev
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleBind() {
	ctx, dev := context.Background(), open()
	defer dev.Close()

	a, c := mat.NewDense(2, 2, []float64{1, 2, 3, 4}), mat.NewDense(2, 3, nil)
	right := c.Slice(0, 2, 1, 3).(*mat.Dense)
	f := flow.New(dev)
	f.Do(linalg.MatMul(gonum.Bind(f, right), gonum.Bind(f, a), gonum.BindCopy(f, a.T())))
	check(f.Finish(ctx))
	fmt.Println(mat.Formatted(c))
	// Output:
	// ⎡ 0   5  11⎤
	// ⎣ 0  11  25⎦
}

func ExampleBindCopy() {
	ctx, dev := context.Background(), open()
	defer dev.Close()

	a, x := mat.NewDiagDense(2, []float64{2, 3}), mat.NewVecDense(2, []float64{10, 100})
	f := flow.New(dev)
	vector := gonum.Bind(f, x)
	f.Do(linalg.MatVec(vector, gonum.BindCopy(f, a), vector))
	check(f.Finish(ctx))
	fmt.Println(x.RawVector().Data)
	// Output: [20 300]
}

func ExampleFrom() {
	dev := open()
	defer dev.Close()

	a, err := gonum.From(dev, mat.NewDense(2, 3, nil).T())
	check(err)
	fmt.Println(a.Shape())
	// Output: [3 2]
}

func ExampleGet() {
	ctx, dev := context.Background(), open()
	defer dev.Close()

	a, err := gonum.From(dev, mat.NewDense(2, 2, []float64{1, 1, 0, 1}))
	check(err)
	s := dev.NewStream()
	s.Do(braid.Repeat(3, linalg.MatMul(a, a, a)))
	power, err := gonum.Get(ctx, s, a)
	check(err)
	fmt.Println(mat.Formatted(power))
	// Output:
	// ⎡1  8⎤
	// ⎣0  1⎦
}

func ExampleGetVec() {
	ctx, dev := context.Background(), open()
	defer dev.Close()

	a, err := gonum.From(dev, mat.NewDense(2, 2, []float64{1, 2, 3, 4}))
	check(err)
	lastRow, err := gonum.GetVec(ctx, dev.NewStream(), a.Sub(1))
	check(err)
	fmt.Println(mat.Sum(lastRow))
	// Output: 7
}

func ExampleUpload() {
	ctx, dev := context.Background(), open()
	defer dev.Close()

	m, s := mat.NewDense(2, 2, []float64{1, 2, 3, 4}), dev.NewStream()
	column := braid.MakeOn[float64](s, 2)
	s.Do(gonum.Upload(column, m.ColView(1)))
	fmt.Println(braid.Get(ctx, s, column))
	// Output: [2 4] <nil>
}

func ExampleDownload() {
	ctx, dev := context.Background(), open()
	defer dev.Close()

	m, s := mat.NewDense(2, 3, nil), dev.NewStream()
	sevens := braid.MakeOn[float64](s, 2, 2)
	s.Do(braid.Fill(sevens, 7), gonum.Download(m.Slice(0, 2, 0, 2).(*mat.Dense), sevens))
	check(s.Sync(ctx))
	fmt.Println(mat.Formatted(m))
	// Output:
	// ⎡7  7  0⎤
	// ⎣7  7  0⎦
}
