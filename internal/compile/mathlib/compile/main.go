// Command compile writes package mathlib as IR to the file that it is given.
package main

import (
	"log"
	"os"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: compile file")
	}
	functions, err := frontend.Library()
	if err != nil {
		log.Fatal(err)
	}
	var texts []string
	for _, fn := range functions {
		texts = append(texts, fn.String())
	}
	if err := os.WriteFile(os.Args[1], []byte(strings.Join(texts, "\n")), 0o666); err != nil {
		log.Fatal(err)
	}
}
