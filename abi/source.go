package abi

import (
	"embed"
	"fmt"
	"io/fs"
	"reflect"
	"runtime"
	"sync"

	"github.com/braid-gpu/braid/abi/guard"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
	"github.com/braid-gpu/braid/internal/errs"
)

// A Source is what the kernels of one generated file were compiled from.
type Source struct {
	// check is [source.Checker.Check], in any format.
	check func(*ir.Kernel) (confirmed bool, err error)

	files   fs.FS // those that it embeds, or nil
	format1 bool  // the file is in format 1, so its kernels may need migrating

	vectors sync.Map // the row.Loops that [Source.Vectors] has been given, by their keys
}

// isFormat1 reports whether a kernel that has this source, which may be nil, is from a file in format 1.
func (s *Source) isFormat1() bool { return s == nil || s.format1 }

// Recorded takes the files of the generated file's own package as they are now, which
// may be nil, and the record of what was compiled. Only a generated file may call it.
func Recorded(files fs.FS, text string, facts ...Fact) *Source {
	var caller [1]uintptr
	runtime.Callers(2, caller[:])
	checker := sync.OnceValues(func() (*source.Checker, error) {
		record, err := source.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errs.ErrInvalid, err)
		}
		frame, _ := runtime.CallersFrames(caller[:]).Next()
		return source.NewChecker(record, source.Program{
			Embedded:      files,
			Carried:       guard.Carried,
			Library:       filesOfLibrary,
			Variable:      guard.CarriedVariable,
			GeneratedFile: frame.File,
		}), nil
	})
	factsHold := sync.OnceValue(func() error { return checkFacts(facts) })
	return &Source{files: files, check: func(k *ir.Kernel) (bool, error) {
		c, err := checker()
		if err != nil {
			return false, err
		}
		confirmed, err := c.Check(k)
		if err != nil {
			return false, err
		}
		return confirmed, factsHold()
	}}
}

// Unchecked is [Recorded] for a file that keeps its source out of programs. Its record has only the lines of its kernels.
func Unchecked(text string) *Source {
	record, err := source.Parse(text)
	if err != nil {
		return &Source{check: func(*ir.Kernel) (bool, error) { return false, fmt.Errorf("%w: %w", errs.ErrInvalid, err) }}
	}
	return &Source{check: source.NewTrustingChecker(record).Check}
}

// A Fact is something that the host and the kernels must agree on, and that a
// program can check with no source at hand.
type Fact struct {
	subject string
	holds   func() bool
}

// Constant takes the name of a constant, and whether it has the value that was compiled.
func Constant(name string, same bool) Fact {
	return Fact{"the value of " + name, func() bool { return same }}
}

// Layout takes the hash of the layout that T had when it was compiled.
func Layout[T any](hash uint64) Fact {
	t := reflect.TypeFor[T]()
	return Fact{"the layout of " + t.String(), func() bool { return source.LayoutOf(t) == source.Layout(hash) }}
}

func checkFacts(facts []Fact) error {
	for _, fact := range facts {
		if !fact.holds() {
			return fmt.Errorf("%w: %s has changed; run go generate", errs.ErrStale, fact.subject)
		}
	}
	return nil
}

// A Declaration identifies a top-level declaration of a Go file, in format 1.
type Declaration struct{ compiled source.Declaration }

// Declared takes a declaration's lines and the hash of its tokens.
func Declared(file string, first, last int, hash uint64) Declaration {
	return Declaration{source.Declaration{File: file, First: first, Last: last, Hash: hash}}
}

// NewSource is what files of format 1 call. It takes the files as they are now, and the declarations as they were.
func NewSource(files embed.FS, declarations ...Declaration) *Source {
	compare := sync.OnceValues(func() (source.Moves, error) {
		compiled := make([]source.Declaration, len(declarations))
		for i, d := range declarations {
			compiled[i] = d.compiled
		}
		return source.Compare(files, compiled)
	})
	return &Source{format1: true, check: func(k *ir.Kernel) (bool, error) {
		moves, err := compare()
		moves.Apply(k)
		return true, err
	}}
}
