package mtx

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A SyntaxError is a line that cannot be read.
type SyntaxError struct {
	Line int
	Err  error
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *SyntaxError) Unwrap() error { return e.Err }

const (
	maxEntries = 1<<30 - 1 // so that they fit an int32 when mirrored
	// A side longer than this must be borne out by the number of entries. Memory
	// for those is taken only as they are read, so a header alone cannot claim much.
	maxBareSide = 1 << 24
	maxLine     = 1 << 20
)

// Open reads a file.
func Open(path string) (*Matrix, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a real, integer or pattern matrix that is general, symmetric or skew-symmetric,
// and may be compressed with gzip. The entries of a pattern are 1, and the zeros of a file in
// array format are left out. Values may be NaN or infinite. Any error is a [*SyntaxError].
func Read(r io.Reader) (*Matrix, error) {
	source := bufio.NewReader(r)
	r = source
	if magic, _ := source.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		r, err = gzip.NewReader(source)
		if err != nil {
			return nil, &SyntaxError{1, err}
		}
	}
	p := &parser{lines: bufio.NewScanner(r)}
	p.lines.Buffer(nil, maxLine)
	p.lines.Split(scanLines)
	m, err := p.matrix()
	if failure := p.lines.Err(); failure != nil {
		err = failure
	}
	if err != nil {
		return nil, &SyntaxError{p.line, err}
	}
	return m, nil
}

// scanLines is bufio.ScanLines, except that a lone carriage return ends a line too.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

type parser struct {
	lines *bufio.Scanner
	line  int

	isArray         bool // the file lists every value, column by column, with no indices
	field, symmetry string
	rows, cols, len int
	side            int   // of the diagonal that a symmetric file has used: −1, 1, or 0 if neither yet
	cursor          Entry // the place of an array's next value
}

// mirrors gives the factor between an entry and the one across the diagonal, which a file leaves out.
var mirrors = map[string]float64{"symmetric": 1, "hermitian": 1, "skew-symmetric": -1}

func (p *parser) isMirrored() bool { return mirrors[p.symmetry] != 0 }

// next returns the words of the next line that is neither blank nor a comment, or nil at the end.
func (p *parser) next(comments bool) []string {
	for {
		p.line++
		if !p.lines.Scan() {
			return nil
		}
		text := strings.TrimPrefix(p.lines.Text(), "\ufeff")
		if comments {
			text, _, _ = strings.Cut(text, "%")
		}
		if words := strings.Fields(text); len(words) > 0 {
			return words
		}
	}
}

func (p *parser) matrix() (*Matrix, error) {
	if err := p.banner(p.next(false)); err != nil {
		return nil, err
	}
	if err := p.size(p.next(true)); err != nil {
		return nil, err
	}
	read := p.entry
	if p.isArray {
		read = p.arrayEntry
		p.cursor.Row = p.firstRow(0)
	}
	var entries []Entry
	for n := range p.len {
		words := p.next(true)
		if words == nil {
			return nil, fmt.Errorf("the file ends after %d of its %d entries", n, p.len)
		}
		e, err := read(words)
		if err != nil {
			return nil, err
		}
		if p.isArray && e.Val == 0 {
			continue
		}
		entries = append(entries, e)
		if p.isMirrored() && e.Row != e.Col {
			entries = append(entries, Entry{e.Col, e.Row, mirrors[p.symmetry] * e.Val})
		}
	}
	if p.next(true) != nil {
		return nil, fmt.Errorf("there are more entries than the %d that the header gives", p.len)
	}
	return New(p.rows, p.cols, entries), nil
}

// bannerWords lists the choices for each word of the first line after "%%MatrixMarket".
var bannerWords = [][]string{
	{"matrix"},
	{"coordinate", "array"},
	{"real", "double", "integer", "unsigned-integer", "pattern"},
	{"general", "symmetric", "skew-symmetric", "hermitian"},
}

func (p *parser) banner(words []string) error {
	line := p.lines.Text()
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	switch {
	case words == nil:
		return errors.New("the file is empty")
	case len(words) == 5 && strings.TrimLeft(words[0], "%") == "matrixmarket": // some collections write one %
	case strings.Contains(line, "\x00ustar"):
		return errors.New("this is a tar archive; unpack it, and name the .mtx file inside")
	case strings.Contains(line, "\x00"):
		return errors.New("this is not plain text; unpack it, or save it as UTF-8")
	default:
		return fmt.Errorf(`want a first line like "%%%%MatrixMarket matrix coordinate real general"; found %.60q`, line)
	}
	for i, known := range bannerWords {
		if !slices.Contains(known, words[i+1]) {
			return fmt.Errorf("%.40q is not supported; want %s", words[i+1], strings.Join(known, " or "))
		}
	}
	p.isArray, p.field, p.symmetry = words[2] == "array", words[3], words[4]
	if p.isArray && p.field == "pattern" {
		return errors.New("an array lists values, so it cannot be a pattern")
	}
	return nil
}

func (p *parser) size(words []string) error {
	count, what, read := 3, "rows, columns and entries", p.coordinateSize
	if p.isArray {
		count, what, read = 2, "rows and columns", p.arraySize
	}
	if words == nil {
		return fmt.Errorf("the file ends before the numbers of %s", what)
	}
	if len(words) != count {
		return fmt.Errorf("want the numbers of %s; found %.60q", what, strings.Join(words, " "))
	}
	return read(words)
}

func (p *parser) coordinateSize(words []string) (err error) {
	p.len, err = whole("number of entries", words[2], 0, maxEntries)
	if err != nil {
		return err
	}
	return p.sides(words, max(maxBareSide, min(2*p.len, maxEntries)))
}

func (p *parser) arraySize(words []string) error {
	if err := p.sides(words, maxBareSide); err != nil {
		return err
	}
	p.len = p.rows * p.cols
	if p.len > maxEntries {
		return fmt.Errorf("a %d×%d array has more than %d values", p.rows, p.cols, maxEntries)
	}
	if p.isMirrored() {
		longest := p.rows - int(p.firstRow(0))
		p.len = longest * (longest + 1) / 2
	}
	return nil
}

func (p *parser) sides(words []string, longest int) (err error) {
	p.rows, err = whole("number of rows", words[0], 0, longest)
	if err != nil {
		return err
	}
	p.cols, err = whole("number of columns", words[1], 0, longest)
	if err != nil {
		return err
	}
	if p.isMirrored() && p.rows != p.cols {
		return fmt.Errorf("a %s matrix must be square, not %d×%d", p.symmetry, p.rows, p.cols)
	}
	return nil
}

// firstRow returns where an array starts to list a column.
func (p *parser) firstRow(col int32) int32 {
	switch {
	case !p.isMirrored():
		return 0
	case p.symmetry == "skew-symmetric": // whose diagonal is zero
		return col + 1
	}
	return col
}

func (p *parser) arrayEntry(words []string) (e Entry, err error) {
	if len(words) != 1 {
		return e, fmt.Errorf("want one value on each line of an array; found %.60q", strings.Join(words, " "))
	}
	e = p.cursor
	p.cursor.Row++
	if int(p.cursor.Row) == p.rows {
		p.cursor = Entry{Row: p.firstRow(e.Col + 1), Col: e.Col + 1}
	}
	e.Val, err = p.value(words[0])
	return e, err
}

func (p *parser) entry(words []string) (e Entry, err error) {
	want, what := 3, "a row, a column and a value"
	if p.field == "pattern" {
		want, what = 2, "a row and a column"
	}
	if len(words) != want {
		return e, fmt.Errorf("want %s, with spaces between; found %.60q", what, strings.Join(words, " "))
	}
	row, err := whole("row", words[0], 1, p.rows)
	if err != nil {
		return e, err
	}
	col, err := whole("column", words[1], 1, p.cols)
	if err != nil {
		return e, err
	}
	if side := min(max(row-col, -1), 1); p.isMirrored() && side != 0 {
		if side == -p.side {
			return e, fmt.Errorf("a %s file has entries on both sides of the diagonal; list one side, or call it general", p.symmetry)
		}
		p.side = side
	}
	e = Entry{int32(row - 1), int32(col - 1), 1}
	if want == 3 {
		e.Val, err = p.value(words[2])
	}
	return e, err
}

func (p *parser) value(word string) (float64, error) {
	v, ok := parseNumber(word)
	isWhole := v == math.Trunc(v) && !math.IsInf(v, 0)
	switch {
	case !ok:
		return 0, fmt.Errorf("the value %.40q is not a number like -1.5e3", word)
	case strings.HasSuffix(p.field, "integer") && !isWhole:
		return 0, fmt.Errorf("the value %.40q is not an integer, which the first line promises", word)
	}
	return v, nil
}

func whole(what, word string, least, most int) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("the %s is %.40q; want a whole number from %d to %d", what, word, least, most)
	}
	return n, nil
}
