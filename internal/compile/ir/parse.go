package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A VersionError reports text in a format that this release cannot read.
type VersionError struct{ Found int }

func (e *VersionError) Error() string {
	return fmt.Sprintf("generated code has format version %d and this Braid reads version %d: update Braid or run go generate", e.Found, Version)
}

// Parse reads the text form and verifies the kernel.
func Parse(text string) (*Kernel, error) {
	kernels, err := parse(text)
	if err != nil {
		return nil, err
	}
	k, combiners := kernels[0], kernels[1:]
	for i, p := range k.Params {
		if p.Role == Reduction && p.Type == Void && len(combiners) > 0 {
			k.Params[i].Combiner, combiners = combiners[0], combiners[1:]
		}
	}
	if len(combiners) > 0 {
		return nil, fmt.Errorf("ir: no reduction uses %q", combiners[0].Name)
	}
	if err := k.Verify(); err != nil {
		return nil, err
	}
	return k, nil
}

func parse(text string) ([]*Kernel, error) {
	var p parser
	number := 0
	for line := range strings.Lines(text) {
		number++
		if p.words = strings.Fields(line); len(p.words) == 0 {
			continue
		}
		p.line()
		if len(p.words) > 0 {
			p.fail("unexpected %q", p.words[0])
		}
		if p.err != nil {
			return nil, fmt.Errorf("ir: line %d: %w", number, p.err)
		}
	}
	if p.endKernel(); p.kernel == nil {
		p.fail("no kernel")
	}
	if p.err != nil {
		return nil, fmt.Errorf("ir: %w", p.err)
	}
	return p.kernels, nil
}

// A parser keeps its first error and goes on with zero values until the line ends.
type parser struct {
	versioned bool
	kernels   []*Kernel
	words     []string // the rest of this line
	err       error

	kernel *Kernel // the last
	values map[int]*Value
	blocks map[int]*Block
	pos    Pos
}

func (p *parser) line() {
	k := p.kernel
	switch {
	case !p.versioned:
		p.expect(magic)
		if version := p.numbered(""); p.err == nil && version != Version {
			p.err = &VersionError{version}
		}
		p.versioned = true
	case k == nil || p.words[0] == "kernel":
		p.endKernel()
		p.expect("kernel")
		k = &Kernel{Name: p.quoted()}
		if k.Threaded = p.accept("threads"); !k.Threaded {
			k.Rank = p.numbered("")
		}
		p.kernel, p.kernels, p.values, p.blocks, p.pos = k, append(p.kernels, k), map[int]*Value{}, map[int]*Block{}, Pos{}
	case strings.HasSuffix(p.words[0], ":"):
		p.words[0] = strings.TrimSuffix(p.words[0], ":")
		b := p.block()
		if b.ID != len(k.Blocks) {
			p.fail("want block b%d", len(k.Blocks))
		}
		k.Blocks = append(k.Blocks, b)
	case len(k.Blocks) == 0 && len(k.Params) > 0 && p.accept("field"):
		param, field := &k.Params[len(k.Params)-1], Field{Offset: p.numbered(""), Type: p.typ()}
		field.Identity = p.immediate(field.Type)
		param.Fields = append(param.Fields, field)
	case len(k.Blocks) == 0:
		k.Params = append(k.Params, p.param())
	case p.accept("line"):
		p.pos = Pos{File: p.quoted(), Line: p.numbered("")}
	default:
		b, v := k.Blocks[len(k.Blocks)-1], p.instr()
		if v.Op == Phi && len(b.Instrs) == 0 {
			b.Params = append(b.Params, v)
		} else {
			b.Instrs = append(b.Instrs, v)
		}
	}
}

func (p *parser) endKernel() {
	if p.kernel == nil {
		return
	}
	if len(p.blocks) != len(p.kernel.Blocks) {
		p.fail("%d blocks are named and %d defined", len(p.blocks), len(p.kernel.Blocks))
	}
	p.kernel.Number()
}

func (p *parser) param() Param {
	param := Param{Role: Role(p.oneOf("role", roleNames[:])), Name: p.quoted()}
	if len(p.words) > 0 && p.words[0][0] <= '9' {
		param.Bytes = p.numbered("")
	} else {
		param.Type = p.typ()
	}
	switch {
	case param.Role == Array:
		param.Rank = p.numbered("")
	case param.Role == Reduction && param.Type != Void:
		param.Combine = p.op()
	}
	return param
}

func (p *parser) accept(word string) bool {
	found := len(p.words) > 0 && p.words[0] == word
	if found {
		p.next()
	}
	return found
}

func (p *parser) instr() *Value {
	v := &Value{Pos: p.pos}
	if len(p.words) > 1 && p.words[1] == "=" {
		id := p.numbered("v")
		if p.values[id] != nil {
			p.fail("v%d is defined twice", id)
		}
		defer func() { p.values[id] = v }()
		p.expect("=")
		v.Op, v.Type = p.op(), p.typ()
	} else {
		v.Op = p.op()
	}
	if v.Op.has(hasParam) {
		v.Param = p.numbered("p")
	}
	if v.Op.has(hasImm) {
		v.Imm = p.immediate(v.immediateType())
	}
	for range ops[v.Op].targets {
		v.Targets = append(v.Targets, p.block())
	}
	for len(p.words) > 0 && p.words[0][0] == 'v' {
		id := p.numbered("v")
		if p.values[id] == nil {
			p.fail("v%d is not defined yet", id)
		}
		v.Args = append(v.Args, p.values[id])
	}
	if v.Op.has(hasText) {
		v.Text = p.quoted()
	}
	return v
}

func (p *parser) immediate(t Type) (bits uint64) {
	word := p.next()
	var err error
	switch {
	case t == Bool:
		var b bool
		if b, err = strconv.ParseBool(word); b {
			bits = 1
		}
	case t.IsFloat():
		var f float64
		f, err = strconv.ParseFloat(word, 8*t.Size())
		bits = t.FromFloat(f)
	case t.IsSigned():
		var n int64
		n, err = strconv.ParseInt(word, 10, 8*t.Size())
		bits = uint64(n)
	default:
		bits, err = strconv.ParseUint(word, 10, 8*t.Size())
	}
	if err != nil {
		p.fail("%q is not a valid %v", word, t)
	}
	return bits
}

func (p *parser) block() *Block {
	id := p.numbered("b")
	if p.blocks[id] == nil {
		p.blocks[id] = &Block{ID: id}
	}
	return p.blocks[id]
}

var opNames = func() (names [numOps]string) {
	for op := range numOps {
		names[op] = op.String()
	}
	return names
}()

func (p *parser) op() Op {
	op := Op(p.oneOf("operation", opNames[:]))
	if op.has(afterSchedule | neverGenerated) {
		p.fail("operation %q cannot be in a generated file", op)
		return Phi
	}
	return op
}

func (p *parser) typ() Type { return Bool + Type(p.oneOf("type", typeNames[Bool:])) }

func (p *parser) oneOf(what string, names []string) int {
	word := p.next()
	i := slices.Index(names, word)
	if i < 0 {
		p.fail("unknown %s %q", what, word)
	}
	return max(i, 0)
}

func (p *parser) numbered(prefix string) int {
	word := p.next()
	digits, ok := strings.CutPrefix(word, prefix)
	n, err := strconv.ParseUint(digits, 10, 31)
	if !ok || err != nil {
		p.fail("found %q, want %s<number>", word, prefix)
	}
	return int(n)
}

func (p *parser) quoted() string {
	word := p.next()
	text, err := strconv.Unquote(word)
	if err != nil {
		p.fail("found %q, want a quoted string", word)
	}
	return text
}

func (p *parser) expect(want string) {
	if word := p.next(); word != want {
		p.fail("found %q, want %q", word, want)
	}
}

func (p *parser) next() (word string) {
	if len(p.words) > 0 {
		word, p.words = p.words[0], p.words[1:]
	}
	return word
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}
