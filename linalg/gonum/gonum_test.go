package gonum_test

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/linalg"
	"github.com/braid-gpu/braid/linalg/gonum"
)

// integers returns a matrix of small integers, whose products are exact.
func integers(random *rand.Rand, rows, cols int) *mat.Dense {
	return mat.NewDense(rows, cols, Sequence(rows*cols, func(int) float64 { return float64(random.IntN(19) - 9) }))
}

// A part is a view of a larger matrix, or of all of one.
type part struct {
	whole                 *mat.Dense
	top, left, rows, cols int
}

func randomPart(random *rand.Rand, rows, cols int) part {
	top, left := random.IntN(2), random.IntN(2)
	return part{integers(random, top+rows+random.IntN(2), left+cols+random.IntN(3)), top, left, rows, cols}
}

func (p part) view() *mat.Dense {
	return p.whole.Slice(p.top, p.top+p.rows, p.left, p.left+p.cols).(*mat.Dense)
}

func (p part) column() *mat.VecDense { return p.view().ColView(0).(*mat.VecDense) }

func (p part) clone() part {
	p.whole = mat.DenseCopyOf(p.whole)
	return p
}

func same(t *testing.T, got, want mat.Matrix) {
	t.Helper()
	if !mat.Equal(got, want) {
		t.Fatalf("got\n%v\nwant\n%v", mat.Formatted(got), mat.Formatted(want))
	}
}

// Each way computes c = ab and y += ax, and must leave alone what lies around c and y.
func TestViewsGoInAndOut(t *testing.T) {
	inFlow := func(f *flow.Flow, c, a, b *mat.Dense, y, x *mat.VecDense) {
		left := gonum.Bind(f, a)
		f.Do(linalg.MatMul(gonum.Bind(f, c), left, gonum.Bind(f, b)), linalg.MatVec(gonum.Bind(f, y), left, gonum.Bind(f, x), linalg.Accumulate()))
	}
	byTransfers := func(c, a, b *mat.Dense, y, x *mat.VecDense) braid.Op {
		like := func(m mat.Matrix) *braid.Array[float64] { return braid.Temp[float64](m.Dims()) }
		product, left, right, sum, factors := like(c), like(a), like(b), braid.Temp[float64](y.Len()), like(x)
		return braid.Seq(
			gonum.Upload(left, a), gonum.Upload(right, b), gonum.Upload(sum, y), gonum.Upload(factors, x),
			linalg.MatMul(product, left, right), linalg.MatVec(sum, left, factors, linalg.Accumulate()),
			gonum.Download(c, product), gonum.Download(y, sum))
	}
	All(t, func(t *testing.T, dev *braid.Device) {
		for seed := range uint64(30) {
			random := rand.New(rand.NewPCG(seed, 0))
			rows, cols, depth := 1+random.IntN(4), 1+random.IntN(4), 1+random.IntN(4)
			a, b, x := randomPart(random, rows, depth).view(), randomPart(random, depth, cols).view(), randomPart(random, depth, 1).column()
			c, y := randomPart(random, rows, cols), randomPart(random, rows, 1)

			wantC, wantY := c.clone(), y.clone()
			var ax mat.VecDense
			ax.MulVec(a, x)
			wantC.view().Mul(a, b)
			wantY.column().AddVec(y.column(), &ax)

			transfers, f := byTransfers(c.view(), a, b, y.column(), x), flow.New(dev)
			switch seed % 5 {
			case 0:
				inFlow(f, c.view(), a, b, y.column(), x)
			case 1:
				g, err := flow.Record(dev, func(f *flow.Flow) { inFlow(f, c.view(), a, b, y.column(), x) })
				OK(t, err)
				OK(t, Launch(t, dev, Instantiate(t, g), 1))
			case 2:
				f.Do(transfers)
			case 3:
				OK(t, Run(t, dev, transfers))
			case 4:
				OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, transfers)), 1))
			}
			OK(t, f.Finish(Context(t)))
			same(t, c.whole, wantC.whole)
			same(t, y.whole, wantY.whole)
		}
	})
}

func TestAnyMatrixGoesIn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	dense := integers(random, 4, 5)
	nine := integers(random, 3, 3).RawMatrix().Data
	Real(t, func(t *testing.T, dev *braid.Device) {
		s := dev.NewStream()
		for _, m := range []mat.Matrix{
			dense, dense.T(), dense.Slice(1, 3, 2, 5), dense.Slice(1, 3, 2, 5).T(), dense.ColView(2), dense.RowView(1), dense.ColView(2).T(),
			mat.NewSymDense(3, nine), mat.NewTriDense(3, mat.Lower, nine), mat.NewDiagDense(9, nine), mat.NewBandDense(3, 4, 1, 1, nine),
			new(mat.Dense), new(mat.VecDense),
		} {
			rows, cols := m.Dims()
			want := Sequence(rows*cols, func(i int) float64 { return m.At(i/cols, i%cols) })
			shape := []int{rows, cols}
			if _, isVector := m.(mat.Vector); isVector {
				shape = []int{rows * cols}
			}

			a, err := gonum.From(dev, m)
			OK(t, err)
			Equal(t, a.Shape(), shape)
			Holds(t, dev, a, want...)

			OK(t, Run(t, dev, braid.Fill(a, 77), gonum.Upload(a, m)))
			Holds(t, dev, a, want...)

			f := flow.New(dev)
			copied := gonum.BindCopy(f, m)
			f.Do(braid.Fill(a, 77), braid.Copy(a, copied), braid.Fill(copied, 77))
			OK(t, f.Finish(Context(t)))
			Holds(t, dev, a, want...)

			if len(shape) == 1 {
				v, err := gonum.GetVec(Context(t), s, a)
				OK(t, err)
				Equal(t, v.RawVector().Data, want)
			} else {
				got, err := gonum.Get(Context(t), s, a)
				OK(t, err)
				same(t, got, m)
			}
		}
	})
}

func TestUploadReadsAViewEachTime(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		m, a := mat.NewDense(2, 2, nil), Zeros[float64](t, dev, 2, 3)
		lastColumn := a.View(braid.Box(braid.Span(0, 2), braid.Span(2, 3)))
		e := Instantiate(t, GraphOf(dev, gonum.Upload(lastColumn, m.ColView(1))))
		for _, v := range []float64{5, 6} {
			m.Set(1, 1, v)
			OK(t, Launch(t, dev, e, 1))
			Holds(t, dev, a, 0, 0, 0, 0, 0, v)
		}
	})
}

func TestColumnsOfOneMatrixInAFlow(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		m, f := mat.NewDense(3, 2, []float64{1, 10, 2, 20, 3, 30}), flow.New(dev)
		f.Do(linalg.Axpy(gonum.Bind(f, m.ColView(1).(*mat.VecDense)), 2, gonum.Bind(f, m.ColView(0).(*mat.VecDense))))
		OK(t, f.Finish(Context(t)))
		Equal(t, m.RawMatrix().Data, []float64{1, 12, 2, 24, 3, 36})
	})
}

func errorOf[T any](_ T, err error) error { return err }

func TestErrorsNameTheUsersLine(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		ctx, s, m := Context(t), dev.NewStream(), mat.NewDense(2, 3, nil)
		wide, tall, closed := Zeros[float64](t, dev, 2, 3), Zeros[float64](t, dev, 3, 2), Zeros[float64](t, dev, 2, 3)
		OK(t, closed.Close())
		inFlow := func(build func(*flow.Flow)) error {
			f := flow.New(dev)
			build(f)
			return f.Finish(ctx)
		}
		var none *mat.Dense
		for _, c := range []struct {
			err, kind  error
			line, text string
		}{
			{inFlow(func(f *flow.Flow) { gonum.Bind(f, none) }), braid.ErrInvalid, Here(), "nil"},
			{inFlow(func(f *flow.Flow) { gonum.BindCopy(f, nil) }), braid.ErrInvalid, Here(), "nil"},
			{Run(t, dev, braid.Fill(gonum.Bind(nil, m), 1)), braid.ErrInvalid, Here(), "flow"},
			{errorOf(gonum.From(dev, none)), braid.ErrInvalid, Here(), "nil"},
			{errorOf(gonum.From(dev, none.T())), braid.ErrInvalid, Here(), "nil"},
			{errorOf(gonum.From(nil, m)), braid.ErrInvalid, Here(), "device"},
			{errorOf(gonum.Get(ctx, s, wide.Sub(0))), braid.ErrInvalid, Here(), "two dimensions"},
			{errorOf(gonum.Get(ctx, s, closed)), braid.ErrClosed, Here(), "closed"},
			{errorOf(gonum.GetVec(ctx, s, wide)), braid.ErrInvalid, Here(), "2×3 is not a vector"},
			{errorOf(gonum.GetVec(ctx, s, nil)), braid.ErrInvalid, Here(), "nil"},
			{Run(t, dev, gonum.Upload(tall, m)), braid.ErrInvalid, Here(), "shape 3×2, and the matrix is 2×3"},
			{Run(t, dev, gonum.Upload(wide, nil)), braid.ErrInvalid, Here(), `"gonum.Upload"`},
			{Run(t, dev, gonum.Download(none, wide)), braid.ErrInvalid, Here(), `"gonum.Download"`},
			{Run(t, dev, gonum.Download(m, closed)), braid.ErrClosed, Here(), "argument src"},
		} {
			Fails(t, c.err, c.kind, "braid: "+c.line+":", c.text)
		}
	})
}
