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
		s := declarationScanner{file: token.NewFileSet().AddFile(name, -1, len(text))}
		s.tokens.Init(s.file, text, nil, scanner.ScanComments)
		for {
			d, ok := s.next()
			if !ok || !yield(d) {
				return
			}
		}
	}
}

// A declarationScanner cuts a file into declarations, at the semicolons outside all brackets.
// Generated files hold the hashes that it computes, so those must never change.
type declarationScanner struct {
	file      *token.File
	tokens    scanner.Scanner
	importing bool // the latest keyword was import
}

// scan returns the next token. The keyword and parentheses of an import come back
// as semicolons, which makes each path of a group a declaration of its own.
func (s *declarationScanner) scan() (pos token.Pos, tok token.Token, literal string) {
	pos, tok, literal = s.tokens.Scan()
	if tok.IsKeyword() {
		s.importing = tok == token.IMPORT
	}
	if s.importing && (tok == token.IMPORT || tok == token.LPAREN || tok == token.RPAREN) {
		tok = token.SEMICOLON
	}
	return pos, tok, literal
}

// next returns the next declaration, or false at the end of the file.
func (s *declarationScanner) next() (Declaration, bool) {
	hash := fnv.New64a()
	start := token.NoPos
	depth := 0 // of brackets

	// Commas and semicolons are hashed with the token that follows them. Those before a
	// closing bracket are dropped, since breaking a line there adds one.
	separators := ""

	for {
		pos, tok, literal := s.scan()
		if tok == token.SEMICOLON && !start.IsValid() {
			continue
		}
		switch tok {
		case token.EOF:
			return Declaration{}, false
		case token.COMMENT:
			if strings.HasPrefix(literal, "//braid:kernel") {
				_, _ = fmt.Fprintln(hash, strings.Fields(literal))
			}
			continue
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
			separators = ""
		}
		if !start.IsValid() {
			start = pos
		}
		switch {
		case tok == token.SEMICOLON && depth == 0:
			return Declaration{File: s.file.Name(), First: s.file.Line(start), Last: s.file.Line(pos), Hash: hash.Sum64()}, true
		case tok == token.SEMICOLON, tok == token.COMMA:
			separators += tok.String()
		default:
			_, _ = fmt.Fprintln(hash, separators, tok, literal)
			separators = ""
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
	lines := map[key]int{} // where each declaration starts today
	scanned := map[string]bool{}
	moves := Moves{}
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
