package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Version is the format version that String writes and Parse reads.
const Version = 1

const magic = "braid-ir"

var roleNames = [...]string{Scalar: "scalar", Array: "array", Reduction: "reduction", Shared: "shared", Local: "local"}

// String returns the text form, which is ASCII without backquotes:
//
//	braid-ir 1
//	kernel "scale" 1
//	array "x" f32 1
//	scalar "by" f32
//	b0:
//		v0 = index i64 0
//		line "scale.go" 12
//		v1 = extent i64 p0 0
//		checkindex v0 v1
//		...
//
// A threaded kernel has "threads" for its rank, and an aggregate has its size for
// its type. The fields of a reduction follow it, and combiners follow the kernel
// in the same form. A line gives the position of the instructions after it.
//
// After its name an instruction has its type, parameter, immediate, targets,
// arguments and text, in that order, as far as its Op uses them.
func (k *Kernel) String() string {
	var s strings.Builder
	fmt.Fprintf(&s, "%s %d\n", magic, Version)
	k.print(&s)
	for _, p := range k.Params {
		if p.Combiner != nil {
			p.Combiner.print(&s)
		}
	}
	for _, fn := range k.Entry.Functions {
		fn.print(&s)
	}
	return s.String()
}

func (k *Kernel) print(s *strings.Builder) {
	rank := strconv.Itoa(k.Rank)
	if k.Threaded {
		rank = "threads"
	}
	if k.Scheduled {
		rank = "scheduled"
	}
	fmt.Fprintf(s, "kernel %s %s\n", quote(k.Name), rank)
	for _, p := range k.Params {
		p.print(s)
	}
	var pos Pos
	for _, b := range k.Blocks {
		fmt.Fprintf(s, "b%d:\n", b.ID)
		for _, v := range slices.Concat(b.Params, b.Instrs) {
			if v.Op > Place && v.Op != Jump && v.Pos != pos && v.Pos.Line > 0 {
				pos = v.Pos
				fmt.Fprintf(s, "\tline %s %d\n", quote(pos.File), pos.Line)
			}
			fmt.Fprintf(s, "\t%v\n", v)
		}
	}
}

func (p Param) print(s *strings.Builder) {
	typ := p.Type.String()
	if p.Type == Void {
		typ = strconv.Itoa(p.Bytes)
	}
	fmt.Fprintf(s, "%s %s %s", roleNames[p.Role], quote(p.Name), typ)
	switch {
	case p.Role == Array:
		fmt.Fprint(s, " ", p.Rank)
	case p.Role == Reduction && p.Type != Void:
		fmt.Fprint(s, " ", p.Combine)
	}
	s.WriteByte('\n')
	for _, f := range p.Fields {
		fmt.Fprintf(s, "\tfield %d %v %s\n", f.Offset, f.Type, f.Type.Format(f.Identity))
	}
}

// immediateType returns the type in which the text form spells v.Imm.
func (v *Value) immediateType() Type {
	if v.Op == Const {
		return v.Type
	}
	if v.Op.has(afterSchedule) {
		return I64
	}
	return U8
}

// String returns the value's line of the text form.
func (v *Value) String() string {
	var s strings.Builder
	if v.Type == Void {
		s.WriteString(v.Op.String())
	} else {
		fmt.Fprintf(&s, "v%d = %v %v", v.ID, v.Op, v.Type)
	}
	if v.Op.has(hasParam) {
		fmt.Fprintf(&s, " p%d", v.Param)
	}
	if v.Op.has(hasMemory) {
		s.WriteString(" " + v.Memory.String())
	}
	switch {
	case v.Op == Builtin:
		s.WriteString(" " + builtinNames[v.Imm])
	case v.Op.has(hasImm):
		s.WriteString(" " + v.immediateType().Format(v.Imm))
	}
	for _, t := range v.Targets {
		fmt.Fprintf(&s, " b%d", t.ID)
	}
	for _, a := range v.Args {
		fmt.Fprintf(&s, " v%d", a.ID)
	}
	if v.Op.has(hasText) {
		s.WriteString(" " + quote(v.Text))
	}
	return s.String()
}

// quote makes any text one word that can stand in a Go raw string.
func quote(text string) string {
	return strings.NewReplacer("`", `\x60`, " ", `\x20`).Replace(strconv.QuoteToASCII(text))
}
