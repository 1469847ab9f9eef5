package ir

// This file reads the text form, which Kernel.String describes. The first word of a line says what it is.

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// A VersionError reports text in a format that this release cannot read.
type VersionError struct{ Found int }

func (e *VersionError) Error() string {
	return fmt.Sprintf("generated code has format version %d and this Braid reads versions 1 to %d: update Braid or run go generate", e.Found, Version)
}

// Parse reads the text form and verifies the kernel.
func Parse(text string) (*Kernel, error) {
	kernels, err := parseKernels(text)
	if err != nil {
		return nil, err
	}
	k := kernels[0]
	if unused := attachCombiners(k, kernels[1:]); len(unused) > 0 {
		return nil, fmt.Errorf("ir: no reduction uses %q", unused[0].Name)
	}
	if err := k.Verify(); err != nil {
		return nil, err
	}
	return k, nil
}

// attachCombiners gives a function to each reduction that has no operation, in order, and returns those that are left.
func attachCombiners(k *Kernel, functions []*Kernel) (unused []*Kernel) {
	for i, p := range k.Params {
		if p.Role.Combines() && !p.HasOperation() && len(functions) > 0 {
			k.Params[i].Combiner = functions[0]
			functions = functions[1:]
		}
	}
	return functions
}

// parseKernels returns the kernels of a text, of which there is at least one, without verifying them.
func parseKernels(text string) ([]*Kernel, error) {
	var p parser
	lineNumber := 0
	for line := range strings.Lines(text) {
		lineNumber++
		p.words = strings.Fields(line)
		if len(p.words) == 0 {
			continue
		}
		p.line()
		if len(p.words) > 0 {
			p.fail("unexpected %q", p.peek())
		}
		if p.err != nil {
			return nil, fmt.Errorf("ir: line %d: %w", lineNumber, p.err)
		}
	}
	if p.kernel == nil {
		p.fail("no kernel")
	} else {
		p.endKernel()
	}
	if p.err != nil {
		return nil, fmt.Errorf("ir: %w", p.err)
	}
	return p.kernels, nil
}

// A parser holds what has been read of a text.
type parser struct {
	scanner
	hasVersion bool      // the line with the format version has been read
	kernels    []*Kernel // those that have been read to their end

	kernel *Kernel         // the kernel that is being read; the fields below are about it
	values map[int]*Value  // the values that have been defined, by the numbers that the text gives them
	blocks map[int]*Block  // the blocks that have been defined or named as a target, by ID
	pos    Pos             // the position of the instructions to come
	data   strings.Builder // the bytes of the last parameter, if it is a table
}

// line reads a line that is not blank.
func (p *parser) line() {
	switch {
	case !p.hasVersion:
		p.version()
	case p.kernel == nil:
		p.beginKernel()
	case p.peek() == "kernel":
		p.endKernel()
		p.beginKernel()
	case strings.HasSuffix(p.peek(), ":"):
		p.label()
	case len(p.kernel.Blocks) == 0:
		p.declaration()
	case p.accept("line"):
		p.pos.File = p.quoted()
		p.pos.Line = p.number()
	default:
		p.appendValue(p.value())
	}
}

// version reads a line such as: braid-ir 2
func (p *parser) version() {
	p.expect(magic)
	version := p.number()
	if p.err == nil && (version < 1 || version > Version) {
		p.err = &VersionError{version}
	}
	p.hasVersion = true
}

// beginKernel reads a line such as: kernel "scale" 1
func (p *parser) beginKernel() {
	p.expect("kernel")
	p.kernel = &Kernel{Name: p.quoted()}
	if p.accept("threads") {
		p.kernel.Threaded = true
	} else {
		p.kernel.Rank = p.number()
	}
	p.values = map[int]*Value{}
	p.blocks = map[int]*Block{}
	p.pos = Pos{}
}

func (p *parser) endKernel() {
	if len(p.blocks) != len(p.kernel.Blocks) {
		p.fail("%d blocks are named and %d defined", len(p.blocks), len(p.kernel.Blocks))
	}
	p.kernel.Number()
	p.kernels = append(p.kernels, p.kernel)
}

// declaration reads a parameter, or a field or some data of the last one.
func (p *parser) declaration() {
	k := p.kernel
	last := len(k.Params) - 1
	switch {
	case last >= 0 && p.accept("field"):
		k.Params[last].Fields = append(k.Params[last].Fields, p.field())
	case last >= 0 && p.accept("data"):
		p.data.Write(p.hexadecimal())
		k.Params[last].Data = p.data.String()
	default:
		k.Params = append(k.Params, p.param())
		p.data.Reset()
	}
}

// hexadecimal takes a word such as 0000803f, and returns its bytes.
func (p *parser) hexadecimal() []byte {
	word := p.next()
	data, err := hex.DecodeString(word)
	if err != nil {
		p.fail("found %q, want hexadecimal bytes", word)
	}
	return data
}

// param reads a line such as: array "x" f32 1
func (p *parser) param() (param Param) {
	param.Role = p.role()
	param.Name = p.quoted()
	if p.atNumber() {
		param.Bytes = p.number()
	} else {
		param.Type = p.scalarType()
	}
	if param.Role == Array || param.Role == Keyed {
		param.Rank = p.number()
	}
	hasCombiner := param.IsAggregate() && p.peek() == ""
	if param.Role.Combines() && !hasCombiner {
		param.Combine = p.op()
	}
	if p.accept("layout") {
		param.Layout = p.quoted()
	}
	return param
}

// field reads the rest of a line such as: field 4 i32 -1
func (p *parser) field() (f Field) {
	f.Offset = p.number()
	f.Type = p.scalarType()
	f.Identity = p.constant(f.Type)
	return f
}

// label reads a line such as "b2:", which starts a block.
func (p *parser) label() {
	p.words[0] = strings.TrimSuffix(p.words[0], ":")
	b := p.block()
	if want := len(p.kernel.Blocks); b.ID != want {
		p.fail("want block b%d", want)
	}
	p.kernel.Blocks = append(p.kernel.Blocks, b)
}

// block takes the name of a block, which need not be defined yet.
func (p *parser) block() *Block {
	id := p.numbered("b")
	if p.blocks[id] == nil {
		p.blocks[id] = &Block{ID: id}
	}
	return p.blocks[id]
}

// appendValue adds v to the last block. A Phi among instructions is left for the verifier to refuse.
func (p *parser) appendValue(v *Value) {
	b := p.kernel.Blocks[len(p.kernel.Blocks)-1]
	if v.Op == Phi && len(b.Instrs) == 0 {
		b.Params = append(b.Params, v)
	} else {
		b.Instrs = append(b.Instrs, v)
	}
}

// value reads a line such as "v2 = load f32 p0 v0" or "store p0 v0 v2".
func (p *parser) value() *Value {
	v := &Value{Pos: p.pos}
	hasResult := len(p.words) > 1 && p.words[1] == "="
	if !hasResult {
		v.Op = p.op()
		p.operands(v)
		return v
	}
	name := p.numbered("v")
	if p.values[name] != nil {
		p.fail("v%d is defined twice", name)
	}
	p.expect("=")
	v.Op = p.op()
	v.Type = p.scalarType()
	p.operands(v)
	p.values[name] = v // last, so that v cannot use itself
	return v
}

// operands reads the fields that the operation of v uses.
func (p *parser) operands(v *Value) {
	if v.Op.HasParam() {
		v.Param = p.numbered("p")
	}
	if v.Op == Atomic && p.accept(orderNames[Sequential]) {
		v.Memory.Order = Sequential
	}
	if v.Op.HasImm() {
		v.Imm = p.constant(v.immediateType())
	}
	for range ops[v.Op].targets {
		v.Targets = append(v.Targets, p.block())
	}
	for strings.HasPrefix(p.peek(), "v") {
		name := p.numbered("v")
		if p.values[name] == nil {
			p.fail("v%d is not defined yet", name)
		}
		v.Args = append(v.Args, p.values[name])
	}
	if v.Op.has(hasText) {
		v.Text = p.quoted()
	}
}
