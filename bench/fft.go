package main

// This file times package fft, and gonum's transforms beside it on the CPU.

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/fft"
)

// An fftCase is a batch of transforms, each over all of a shape.
type fftCase struct {
	batch int
	shape []int
}

func (c fftCase) length() int {
	n := 1
	for _, extent := range c.shape {
		n *= extent
	}
	return n
}

func (c fftCase) String() string {
	shape := "shape=" + strings.ReplaceAll(strings.Trim(fmt.Sprint(c.shape), "[]"), " ", "x")
	if c.batch == 1 {
		return shape
	}
	return fmt.Sprintf("%s batch=%d", shape, c.batch)
}

func (c fftCase) axes() fft.Option { return fft.Axes([]int{1, 2, 3}[:len(c.shape)]...) }

func fourierTransforms(s *session) error {
	large := s.scaled(1<<24, 1<<20)
	side, edge := s.scaled(4096, 1024), s.scaled(256, 64)
	cases := []fftCase{
		{1, []int{side, side}}, {1, []int{edge, edge, edge}}, {1, []int{1000, 1000}},
		{large / 16, []int{16}}, {large / 1000, []int{1000}}, {large / 4096, []int{4096}},
		{large / 16, []int{15}}, {large / 4096, []int{1001}}, {large / 4096, []int{1009}},
		{1, []int{4096}}, {1, []int{44100}}, {1, []int{1 << 16}}, {1, []int{large}}, {1, []int{s.scaled(1_000_003, 100_003)}},
	}
	for _, timeCase := range []func(*session, fftCase) error{timeComplexFFT[complex64], timeComplexFFT[complex128], timeRealFFT} {
		for _, c := range cases {
			if err := timeCase(s, c); err != nil {
				return fmt.Errorf("%v: %w", c, err)
			}
		}
	}
	return nil
}

// randomSignal returns the same n numbers on every run.
func randomSignal[T any](n int, element func(re, im float32) T) []T {
	r := rand.New(rand.NewPCG(1, 2))
	signal := make([]T, n)
	for i := range signal {
		signal[i] = element(r.Float32()-0.5, r.Float32()-0.5)
	}
	return signal
}

func timeComplexFFT[C complex64 | complex128](s *session, c fftCase) error {
	signal := randomSignal(c.batch*c.length(), func(re, im float32) C { return C(complex(re, im)) })
	shape := append([]int{c.batch}, c.shape...)
	src, dst := braid.MakeOn[C](s.Stream, shape...), braid.MakeOn[C](s.Stream, shape...)
	defer src.Close()
	defer dst.Close()
	s.Do(braid.Upload(src, signal))
	name := fmt.Sprintf("fft-%T %v", signal[0], c)
	sample := func(i int) complex128 { return complex128(signal[i]) }
	if err := timeFFT(s, name, fft.Forward(dst, src, c.axes()), dst, sample, c); err != nil {
		return err
	}
	wide, isWide := any(signal).([]complex128)
	if !isWide || !comparesWithGonum(s, c) {
		return nil
	}
	plan, out := fourier.NewCmplxFFT(c.length()), make([]complex128, len(wide))
	return timeGonumFFT(s, name, c, func(row int) {
		plan.Coefficients(out[row*plan.Len():][:plan.Len()], wide[row*plan.Len():][:plan.Len()])
	})
}

// timeRealFFT takes float32 on a GPU, and on the CPU float64, which is all that gonum has.
func timeRealFFT(s *session, c fftCase) error {
	if s.isCPU() {
		return timeRealFFTOf[complex128, float64](s, c)
	}
	return timeRealFFTOf[complex64, float32](s, c)
}

func timeRealFFTOf[C complex64 | complex128, F float32 | float64](s *session, c fftCase) error {
	signal := randomSignal(c.batch*c.length(), func(re, _ float32) F { return F(re) })
	shape := append([]int{c.batch}, c.shape...)
	halfShape := slices.Clone(shape)
	halfShape[len(shape)-1] = shape[len(shape)-1]/2 + 1
	src, dst := braid.MakeOn[F](s.Stream, shape...), braid.MakeOn[C](s.Stream, halfShape...)
	defer src.Close()
	defer dst.Close()
	s.Do(braid.Upload(src, signal))
	name := fmt.Sprintf("rfft-%T %v", signal[0], c)
	sample := func(i int) complex128 { return complex(float64(signal[i]), 0) }
	if err := timeFFT(s, name, fft.ForwardReal(dst, src, c.axes()), dst, sample, c); err != nil {
		return err
	}
	wide, isWide := any(signal).([]float64)
	if !isWide || !comparesWithGonum(s, c) {
		return nil
	}
	plan, out := fourier.NewFFT(c.length()), make([]complex128, dst.Len())
	half := plan.Len()/2 + 1
	return timeGonumFFT(s, name, c, func(row int) { plan.Coefficients(out[row*half:][:half], wide[row*plan.Len():][:plan.Len()]) })
}

// timeFFT times an op that writes dst. It checks two elements of the first and last transform against the definition.
func timeFFT[C complex64 | complex128](s *session, name string, op braid.Op, dst *braid.Array[C], sample func(i int) complex128, c fftCase) error {
	var checks []braid.Op
	for _, member := range []int{0, c.batch - 1} {
		frequency := make([]int, len(c.shape))
		element := dst.Sub(member)
		for d, extent := range element.Shape() {
			frequency[d] = (extent*(2+len(checks))/5 + d) % extent
			element = element.Sub(frequency[d])
		}
		want := fourierSum(func(i int) complex128 { return sample(member*c.length() + i) }, c.shape, frequency)
		checks = append(checks, braid.Read(element, func(_ context.Context, got []C) error {
			if !(cmplx.Abs(complex128(got[0])-want) <= 1e-5*math.Sqrt(float64(c.length()))) {
				return fmt.Errorf("frequency %v of transform %d is %v, want %v", frequency, member, got[0], want)
			}
			return nil
		}))
	}
	us, err := s.repeated(op, braid.Fill(dst, 0), func() error { return s.run(checks...) })
	if err == nil {
		fmt.Printf("%s %s ms=%.3f\n", name, s.form, us/1e3)
	}
	return err
}

// fourierSum returns one element of a transform. It sums along the last dimension, then the one before, and so on.
func fourierSum(sample func(i int) complex128, shape, frequency []int) complex128 {
	if len(shape) == 0 {
		return sample(0)
	}
	last := len(shape) - 1
	n := shape[last]
	roots := make([]complex128, n)
	for j := range roots {
		roots[j] = cmplx.Rect(1, -2*math.Pi*float64(j*frequency[last]%n)/float64(n))
	}
	rowSum := func(row int) (sum complex128) {
		for j, root := range roots {
			sum += sample(row*n+j) * root
		}
		return sum
	}
	return fourierSum(rowSum, shape[:last], frequency[:last])
}

// comparesWithGonum reports whether a case is on the CPU and suits gonum, which has one dimension and takes n² steps for a prime.
func comparesWithGonum(s *session, c fftCase) bool {
	isPrime := big.NewInt(int64(c.length())).ProbablyPrime(0)
	return s.isCPU() && len(c.shape) == 1 && !isPrime
}

// timeGonumFFT times the transforms of a batch on one core. Their plan is made already.
func timeGonumFFT(s *session, name string, c fftCase, transform func(row int)) error {
	repeats := max(1, 100_000/(c.batch*c.length()))
	run := func() error {
		for i := range repeats * c.batch {
			transform(i % c.batch)
		}
		return nil
	}
	us, err := s.median(trial{run: run, check: func() error { return nil }})
	if err == nil {
		fmt.Printf("%s gonum ms=%.3f\n", name, us/1e3/float64(repeats))
	}
	return err
}
