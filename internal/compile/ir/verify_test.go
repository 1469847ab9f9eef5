package ir_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

const valid = `braid-ir 1
kernel "k" 1
array "x" f32 1
scalar "by" f32
reduction "total" f32 add
reduction "best" 8
	field 4 i32 -1
local "scratch" 16
b0:
	v0 = index i64 0
	v1 = extent i64 p0 0
	v2 = lt bool v0 v1
	v3 = arg f32 p1
	branch b1 b2 v2
b1:
	checkindex v0 v1
	v4 = load f32 p0 v0
	jump b3 v4
b2:
	jump b3 v3
b3:
	v5 = phi f32
	v6 = mul f32 v5 v3
	store p0 v0 v6
	reduce p2 v6
	return
kernel "Combine" 0
scalar "a" i32
scalar "b" i32
b0:
	v0 = arg i32 p0
	return v0
`

// Each mistake is an edit of the valid text.
var mistakes = []struct{ old, new, want string }{
	{valid, "", "no kernel"},
	{"braid-ir", "ptx", `line 1: found "ptx"`},
	{`"k"`, "k", "want a quoted string"},
	{"mul", "times", `line 23: unknown operation "times"`},
	{"reduce p2 v6", "skipiffailed", `operation "skipiffailed" cannot be in a generated file`},
	{"index i64 0", "word i64 0", `operation "word" cannot be in a generated file`},
	{"phi f32", "phi f16", `unknown type "f16"`},
	{"i32 -1", "i32 2147483648", "not a valid i32"},
	{"v6 = mul", "v5 = mul", "v5 is defined twice"},
	{"v5 v3", "v5 v6", "v6 is not defined yet"},
	{"b2:", "b4:", "want block b2"},
	{"jump b3 v3", "jump b9 v3", "5 blocks are named and 4 defined"},
	{"\treturn\n", "\treturn now\n", `unexpected "now"`},
	{"reduction \"best\" 8\n\tfield 4 i32 -1\n", "", `no reduction uses "Combine"`},

	{`"x" f32 1`, `"x" f32 5`, `parameter "x" is malformed`},
	{"f32 add", "f32 xor", `parameter "total" is malformed`},
	{"field 4", "field 2", `parameter "best" is malformed`},
	{"field 4", "field 8", `parameter "best" is malformed`},
	{"return v0", "checkdivisor v0\nreturn v0", `parameter "best" is malformed`},
	{`scalar "b" i32`, `scalar "b" i64`, `parameter "best" is malformed`},
	{"local", "shared", `parameter "scratch" is malformed`},
	{`scalar "by" f32`, `local "by" 4`, `parameter "by" is malformed`},

	{"\treturn\n", "", "b3 does not end at its only terminator"},
	{"\treduce", "\treturn\n\treduce", "b3 does not end at its only terminator"},
	{"\treturn\n", "\tjump b0\n", "the entry has predecessors"},
	{"b1 b2 v2", "b1 b1 v2", "b2 is not reached"},
	{"v5 v3", "v5 v4", "v4 does not dominate"},
	{"jump b3 v3", "jump b3 v4", "v4 does not dominate"},

	{"jump b3 v3", "jump b3 v0", "jump b3 v0: wrong operands"},
	{"jump b3 v3", "jump b3", "jump b3: wrong operands"},
	{"b1 b2 v2", "b1 b2 v0", "wrong operands"},
	{"index i64 0", "index i64 1", "index i64 1: wrong operands"},
	{"index i64 0", "place i64 0", "place i64 0: wrong operands"},
	{"p0 0", "p0 1", "extent i64 p0 1: wrong operands"},
	{"arg f32 p1", "arg f32 p9", "arg f32 p9: wrong operands"},
	{"load f32", "load f64", "load f64 p0 v0: wrong operands"},
	{"mul f32", "rem f32", "rem f32 v5 v3: wrong operands"},
	{"v5 v3", "v5 v0", "mul f32 v5 v0: wrong operands"},
	{"v5 v3", "v5", "mul f32 v5: wrong operands"},
	{"mul f32 v5 v3", `call f32 0 v5 "Missing"`, "wrong operands"},
	{"mul f32 v5 v3", `atomic f32 p0 v0 v5 "xor"`, "wrong operands"},
	{"mul f32 v5 v3", `atomic f32 p0 sequential v0 v5 "add"`, "wrong operands"},
	{"store p0 v0", "store p2", "store p2 v6: wrong operands"},
	{"reduce p2", "reduce p3", "reduce p3 v6: wrong operands"},
	{"reduce p2 v6", "barrier", "barrier: wrong operands"},
	{"reduce p2 v6", `print v6 "%d"`, "wrong operands"},
	{"reduce p2 v6", "v7 = phi f32", "phi f32: wrong operands"},
}

func TestMistakesAreNamed(t *testing.T) {
	if _, err := ir.Parse(valid); err != nil {
		t.Fatal(err)
	}
	for _, m := range mistakes {
		if _, err := ir.Parse(strings.Replace(valid, m.old, m.new, 1)); err == nil || !strings.Contains(err.Error(), m.want) {
			t.Errorf("replacing %q with %q gives %v, want %q", m.old, m.new, err, m.want)
		}
	}
}

func TestLimitsAreExact(t *testing.T) {
	for _, c := range []struct {
		param string // of which so many fit
		count int
		most  int
	}{
		{`scalar "s" i8`, ir.MaxParams, ir.MaxParams},
		{`scalar "s" 1024`, ir.MaxValueBytes / 1024, ir.MaxValueBytes},
		{`shared "s" 1024`, ir.MaxSharedBytes / 1024, ir.MaxSharedBytes},
		{`local "s" 1024`, ir.MaxLocalBytes / 1024, ir.MaxLocalBytes},
		{`reduction "s" bool or`, ir.MaxFields, ir.MaxFields},
	} {
		with := func(count int) error {
			_, err := ir.Parse("braid-ir 1\nkernel \"k\" threads\n" + strings.Repeat(c.param+"\n", count) + "b0:\nreturn\n")
			return err
		}
		over := with(c.count + 1)
		if limit, ok := errors.AsType[*ir.LimitError](over); !ok || limit.Most != c.most || with(c.count) != nil {
			t.Errorf("%d of %s give %v, and one more %v", c.count, c.param, with(c.count), over)
		}
	}
}
