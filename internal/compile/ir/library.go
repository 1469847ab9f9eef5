package ir

import (
	_ "embed"
	"strings"
	"sync"
)

//go:generate go run ../mathlib/compile library.txt

// libraryText is package mathlib and parts of kernel/math32 and kernel/half, compiled, with a blank
// line between functions. Generated files only name these functions, so they stay small and get fixes.
//
//go:embed library.txt
var libraryText string

// library maps the name of each function to what parses it. A program pays to parse only those that it calls.
var library struct {
	index     sync.Once
	functions map[string]func() *Kernel
}

// Library returns the function that a Call names, or nil if there is none.
func Library(name string) *Kernel {
	library.index.Do(indexLibrary)
	if parse := library.functions[name]; parse != nil {
		return parse()
	}
	return nil
}

func indexLibrary() {
	library.functions = map[string]func() *Kernel{}
	withoutCR := strings.ReplaceAll(libraryText, "\r", "") // which a checkout on Windows may add
	for text := range strings.SplitSeq(withoutCR, "\n\n") {
		// The name is the first quoted string.
		_, rest, _ := strings.Cut(text, `"`)
		name, _, _ := strings.Cut(rest, `"`)
		library.functions[name] = sync.OnceValue(func() *Kernel {
			k, _ := Parse(text) // a test checks that all do parse
			return k
		})
	}
}
