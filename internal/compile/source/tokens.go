package source

// This file is the check that files of format 1 have. They list the declarations of
// their own directory that kernels use, each known by a hash of its tokens.

import (
	"fmt"
	"go/scanner"
	"go/token"
	"hash/fnv"
	"io/fs"
	"iter"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// A Declaration is a top-level one in a Go file.
type Declaration struct {
	File        string
	First, Last int // lines
	Hash        uint64
}

// Scan yields the declarations of a file. Each import counts as one, grouped or not.
func Scan(name string, text []byte) iter.Seq[Declaration] {
	return func(yield func(Declaration) bool) {
		var s scanner.Scanner
		file := token.NewFileSet().AddFile(name, -1, len(text))
		s.Init(file, text, nil, scanner.ScanComments)
		hash, depth, start, separator, importing := fnv.New64a(), 0, token.NoPos, "", false
		for {
			pos, tok, literal := s.Scan()
			if tok.IsKeyword() {
				importing = tok == token.IMPORT
			}
			if importing && (tok == token.IMPORT || tok == token.LPAREN || tok == token.RPAREN) {
				tok = token.SEMICOLON
			}
			if tok == token.SEMICOLON && !start.IsValid() {
				continue
			}
			switch tok {
			case token.EOF:
				return
			case token.COMMENT:
				if strings.HasPrefix(literal, "//braid:kernel") {
					_, _ = fmt.Fprintln(hash, strings.Fields(literal))
				}
				continue
			case token.LPAREN, token.LBRACK, token.LBRACE:
				depth++
			case token.RPAREN, token.RBRACK, token.RBRACE:
				depth, separator = depth-1, "" // breaking a line before a bracket adds one
			}
			if !start.IsValid() {
				start = pos
			}
			switch {
			case tok == token.SEMICOLON && depth == 0:
				if !yield(Declaration{name, file.Line(start), file.Line(pos), hash.Sum64()}) {
					return
				}
				hash.Reset()
				start = token.NoPos
			case tok == token.SEMICOLON, tok == token.COMMA:
				separator += tok.String()
			default:
				_, _ = fmt.Fprintln(hash, separator, tok, literal)
				separator = ""
			}
		}
	}
}

// Moves says where declarations were, and by how many lines each has moved.
type Moves map[Declaration]int

// Compare returns an error unless the files still hold all the declarations.
func Compare(files fs.FS, compiled []Declaration) (Moves, error) {
	type key struct {
		file string
		hash uint64
	}
	lines, scanned, moves := map[key]int{}, map[string]bool{}, Moves{}
	for _, old := range compiled {
		if !scanned[old.File] {
			text, err := fs.ReadFile(files, old.File)
			if err != nil {
				return nil, err
			}
			for d := range Scan(old.File, text) {
				lines[key{d.File, d.Hash}] = d.First
			}
			scanned[old.File] = true
		}
		line, found := lines[key{old.File, old.Hash}]
		if !found {
			return nil, fmt.Errorf("%w: what was at %s:%d has changed; run go generate", errs.ErrStale, old.File, old.First)
		}
		if line != old.First {
			moves[old] = line - old.First
		}
	}
	return moves, nil
}

// Apply corrects the positions in a kernel that has just been parsed.
func (m Moves) Apply(k *ir.Kernel) {
	for v := range k.Instrs() {
		for d, by := range m {
			if v.Pos.File == d.File && d.First <= v.Pos.Line && v.Pos.Line <= d.Last {
				v.Pos.Line += by
				break
			}
		}
	}
}
