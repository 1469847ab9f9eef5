package fft_test

import (
	"context"
	"fmt"
	"log"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/fft"
	"github.com/braid-gpu/braid/flow"
)

// inFlow runs the work that build submits, on the default device.
func inFlow(build func(f *flow.Flow)) {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	f := flow.New(dev)
	build(f)
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func ExampleForward() {
	data := []complex64{1, 2, 3, 4}
	inFlow(func(f *flow.Flow) {
		x := flow.Bind(f, data)
		f.Do(fft.Forward(x, x))
	})
	fmt.Println(data)
	// Output: [(10+0i) (-2+2i) (-2+0i) (-2-2i)]
}

func ExampleInverse() {
	data := []complex128{8, 4i, 4, 4}
	inFlow(func(f *flow.Flow) {
		x := flow.Bind(f, data)
		f.Do(fft.Inverse(x, x))
	})
	fmt.Println(data[:2])
	// Output: [(4+1i) (0-1i)]
}

func ExampleAxes() {
	data := []complex64{
		1, 2,
		3, 5,
		8, 8,
	}
	inFlow(func(f *flow.Flow) {
		rows := flow.Bind(f, data, 3, 2)
		f.Do(fft.Forward(rows, rows, fft.Axes(-1))) // each row by itself
	})
	fmt.Println(data)
	// Output: [(3+0i) (-1+0i) (8+0i) (-2+0i) (16+0i) (0+0i)]
}

func ExampleForwardReal() {
	wave := []float32{3, 1, -1, 1, 3, 1, -1, 1} // two periods of a cosine, around a mean of 1
	spectrum := make([]complex64, len(wave)/2+1)
	inFlow(func(f *flow.Flow) {
		f.Do(fft.ForwardReal(flow.Bind(f, spectrum), flow.Bind(f, wave)))
	})
	fmt.Printf("%.0f %.0f\n", real(spectrum[0]), real(spectrum[2]))
	// Output: 8 8
}

// This removes the highest frequency from a signal.
func ExampleInverseReal() {
	const n = 8
	samples := []float64{2, 0, 3, 1, 4, 2, 5, 3}
	inFlow(func(f *flow.Flow) {
		signal, spectrum := flow.Bind(f, samples), braid.Temp[complex128](n/2+1)
		f.Do(
			fft.ForwardReal(spectrum, signal),
			braid.Fill(spectrum.Sub(n/2), 0),
			fft.InverseReal(signal, spectrum),
		)
	})
	fmt.Printf("%.1f\n", samples)
	// Output: [1.0 1.0 2.0 2.0 3.0 3.0 4.0 4.0]
}
