package randstencil

// This file makes ops together with their text.

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/braid-gpu/braid"
)

// A statement is an op, and the lines that stand for it in the program's text.
type statement struct {
	op    braid.Op
	lines []string
}

func simple(op braid.Op, format string, args ...any) statement {
	return statement{op, []string{fmt.Sprintf(format, args...)}}
}

// call returns a launch of a kernel, given its generated constructor. Among the arguments a box stands for a
// range, a field for its array, and an offset for one integer in each dimension. It uses reflection, so that the
// same code can launch the members of a family of kernels, and the text cannot differ from the op.
func call(constructor any, args ...any) statement {
	var (
		values []reflect.Value
		texts  []string
	)
	for _, arg := range args {
		texts = append(texts, fmt.Sprintf("%+v", arg))
		switch arg := arg.(type) {
		case box:
			values = append(values, reflect.ValueOf(arg.indices()))
		case interface{ argument() any }:
			values = append(values, reflect.ValueOf(arg.argument()))
		case offset:
			for _, distance := range arg {
				values = append(values, reflect.ValueOf(distance))
			}
		default:
			values = append(values, reflect.ValueOf(arg))
		}
	}
	op := reflect.ValueOf(constructor).Call(values)[0].Interface().(braid.Op)
	return simple(op, "%s(%s)", kernelName(op), strings.Join(texts, ", "))
}

// kernelName returns "star2" for an op that prints as "kernel star2[int32] over [1:9, 1:9]".
func kernelName(op braid.Op) string {
	_, name, _ := strings.Cut(op.String(), "kernel ")
	name, _, _ = strings.Cut(name, " ")
	name, _, _ = strings.Cut(name, "[")
	return name
}

func copyTo[T any](dst, src field[T]) statement {
	return simple(braid.Copy(dst.written().array, src.array), "Copy(%v, %v)", dst, src)
}

func fill[T any](dst field[T], v T) statement {
	return simple(braid.Fill(dst.written().array, v), "Fill(%v, %v)", dst, v)
}

// block returns the statements as one, with their lines indented.
func (g *generator) block(body []statement) statement {
	var (
		ops   []braid.Op
		lines []string
	)
	for _, s := range body {
		ops = append(ops, s.op)
		if g.isOracle {
			ops = append(ops, braid.Host(func(context.Context) error { return nil }))
		}
		for _, line := range s.lines {
			lines = append(lines, "\t"+line)
		}
	}
	return statement{braid.Seq(ops...), lines}
}

// compound returns the statement for a loop or a branch, whose op has been made from some blocks.
func compound(op braid.Op, header string, blocks ...statement) statement {
	lines := []string{header + " {"}
	for i, b := range blocks {
		if i > 0 {
			lines = append(lines, "} or {")
		}
		lines = append(lines, b.lines...)
	}
	return statement{op, append(lines, "}")}
}
