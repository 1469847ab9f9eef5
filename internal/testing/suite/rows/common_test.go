package rows

// This file runs a program through row loops and through the user's functions, and compares the outcomes.

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cpu/rowloop"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A scene makes the arrays of one run of a program, and reads them back.
type scene struct {
	t       *testing.T
	dev     *braid.Device
	readers []func() string
}

func holding[T any](s *scene, element func(at int) T, extents ...int) *braid.Array[T] {
	a := Zeros[T](s.t, s.dev, extents...)
	OK(s.t, Run(s.t, s.dev, braid.Upload(a, Sequence(a.Len(), element))))
	s.readers = append(s.readers, func() string { return fmt.Sprint(Get(s.t, s.dev, a)) })
	return a
}

// noise returns an array of small whole numbers, whose products and sums are exact however Go fuses them.
func noise[T int | int32 | uint8 | float32 | float64](s *scene, extents ...int) *braid.Array[T] {
	seed := len(s.readers)
	return holding(s, func(at int) T { return T((at*at + 7*at + seed) % 23) }, extents...)
}

func filled[T any](s *scene, value T, length int) *braid.Array[T] {
	return holding(s, func(int) T { return value }, length)
}

// listing returns an array of some elements.
func listing[T any](s *scene, elements ...T) *braid.Array[T] {
	return holding(s, func(at int) T { return elements[at] }, len(elements))
}

func unlocked(s *scene) *braid.Array[int32] { return listing[int32](s, 0) }

// run returns the arrays that a program leaves, or its fault, and what Explain says of it.
func run(t *testing.T, optimises bool, program func(*scene) braid.Op) (outcome, explanation string) {
	dev, err := braid.Open("cpu", braid.Optimise(optimises))
	OK(t, err)
	defer func() { OK(t, dev.Close()) }()
	s := &scene{t: t, dev: dev}
	op := program(s)
	explanation = Explain(t, dev, op)

	err = Run(t, dev, op)
	if fault, isFault := errors.AsType[*braid.Fault](err); isFault {
		return fault.Error(), explanation
	}
	OK(t, err)
	for _, read := range s.readers {
		outcome += read() + "\n"
	}
	return outcome, explanation
}

// runsAs checks that a program has the outcome that the user's functions give it, which it returns.
// Explain must also say each phrase, unless the build keeps every row loop from running.
// "runs as a vector loop" stands for a row loop where there are no vectors.
func runsAs(t *testing.T, program func(*scene) braid.Op, phrases ...string) string {
	t.Helper()
	want, _ := run(t, false, program)
	got, explanation := run(t, true, program)
	if got != want {
		t.Fatalf("got\n%.500s\nwant\n%.500s\nwhere Explain says\n%s", got, want, explanation)
	}
	for _, phrase := range phrases {
		if !rowloop.HasVectors() {
			phrase = strings.Replace(phrase, "vector loop", "row loop", 1)
		}
		if !strings.Contains(explanation, phrase) && !strings.Contains(explanation, "the program is built for") {
			t.Errorf("there is no %q in\n%s", phrase, explanation)
		}
	}
	return got
}

// faultsWith is runsAs for a program whose fault has some words.
func faultsWith(t *testing.T, words string, program func(*scene) braid.Op, phrases ...string) {
	t.Helper()
	if got := runsAs(t, program, phrases...); !strings.Contains(got, "panicked") || !strings.Contains(got, words) {
		t.Errorf("got %.300s, want a fault with %q", got, words)
	}
}

// leaves is runsAs for a program whose first array must end with some elements.
func leaves(t *testing.T, want string, program func(*scene) braid.Op) {
	t.Helper()
	if got := runsAs(t, program); !strings.HasPrefix(got, want+"\n") {
		t.Errorf("got\n%.500s\nwant\n%.500s", got, want)
	}
}
