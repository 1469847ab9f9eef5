package gotext

// This file makes one generic function of those that the instances of a kernel have, if they differ only in types and sizes:
//
//	*row.At[float32](x + j*4)      and      *row.At[int64](x + j*8)      are      *row.At[T](x + j*row.Size[T]())
//
// Go compiles a generic function anew for each kind of number, so it is as fast as those would be.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Text is a function without its name. Each type and number in it stands between two marks.
type Text string

// textMark is in no other text, since a file's name is printed only if all of it is printable.
const textMark = "\x00"

func typeName(t ir.Type) string { return textMark + TypeNames[t] + textMark }

// literal returns the text of a constant. That of an I64 may be a multiple of a size, and so has a second mark.
func literal(t ir.Type, digits string) string {
	if t == ir.I64 {
		digits += integerMark
	}
	return textMark + digits + textMark
}

const integerMark = "\x01"

func (t Text) String() string {
	return strings.NewReplacer(textMark, "", integerMark, "").Replace(string(t))
}

// An Instance is the function for some type arguments.
type Instance struct {
	Text     Text
	TypeArgs []ir.Type
}

// A Generic is one function that serves several instances.
type Generic struct {
	Instances []Instance
	// Params has, for each type parameter of the function, the position of the type argument that it stands for.
	Params []int

	names []string // of the type parameters, by position
	row   string   // the name of package row
	body  string
}

// Merge returns few functions that serve all of some instances, and the number of the one for each.
// It takes names for the type parameters, and that of package row.
func Merge(instances []Instance, names []string, row string) (functions []*Generic, chosen []int) {
	for _, instance := range instances {
		at := slices.IndexFunc(functions, func(g *Generic) bool { return g.adopt(instance) })
		if at < 0 {
			at = len(functions)
			functions = append(functions, &Generic{names: names, row: row})
			functions[at].adopt(instance)
		}
		chosen = append(chosen, at)
	}
	return functions, chosen
}

// adopt has the function serve another instance too, if it can.
func (g *Generic) adopt(instance Instance) bool {
	instances := append(slices.Clone(g.Instances), instance)
	pieces := make([][]string, len(instances))
	for i, each := range instances {
		pieces[i] = strings.Split(string(each.Text), textMark)
		if len(pieces[i]) != len(pieces[0]) {
			return false
		}
	}
	var body strings.Builder
	var params []int
	for at := range pieces[0] {
		variants := make([]string, len(instances))
		for i := range instances {
			variants[i] = pieces[i][at]
		}
		text, param, ok := g.merged(variants, instances)
		if !ok {
			return false
		}
		if param >= 0 && !slices.Contains(params, param) {
			params = append(params, param)
		}
		body.WriteString(text)
	}
	slices.Sort(params)
	g.Instances, g.Params, g.body = instances, params, body.String()
	return true
}

// merged returns the text for a piece that each instance has in its own way, and the type parameter that it uses, or −1.
func (g *Generic) merged(variants []string, instances []Instance) (text string, param int, ok bool) {
	holdsForAll := func(holds func(variant string, typeArgs []ir.Type) bool) bool {
		for i, variant := range variants {
			if !holds(variant, instances[i].TypeArgs) {
				return false
			}
		}
		return true
	}
	first := strings.TrimSuffix(variants[0], integerMark)
	if holdsForAll(func(variant string, _ []ir.Type) bool { return strings.TrimSuffix(variant, integerMark) == first }) {
		return first, -1, true
	}
	for param, name := range g.names {
		if holdsForAll(func(variant string, typeArgs []ir.Type) bool { return variant == TypeNames[typeArgs[param]] }) {
			return name, param, true
		}
		bytes, _ := strconv.Atoi(first) // anything but a number then matches no size
		times := bytes / instances[0].TypeArgs[param].Size()
		isSize := func(variant string, typeArgs []ir.Type) bool {
			return variant == strconv.Itoa(times*typeArgs[param].Size())+integerMark
		}
		if size := fmt.Sprintf("%s.Size[%s]()", g.row, name); holdsForAll(isSize) {
			if times != 1 {
				size = fmt.Sprintf("(%d * %s)", times, size)
			}
			return size, param, true
		}
	}
	return "", -1, false
}

// String returns the function without its name, and with its type parameters.
func (g *Generic) String() string {
	var declared []string
	for _, param := range g.Params {
		var union []string
		for _, instance := range g.Instances {
			if name := TypeNames[instance.TypeArgs[param]]; !slices.Contains(union, name) {
				union = append(union, name)
			}
		}
		declared = append(declared, g.names[param]+" "+strings.Join(union, " | "))
	}
	return brackets(declared) + g.body
}

// TypeArgs returns the brackets that instantiate the function for one of its instances.
func (g *Generic) TypeArgs(instance Instance) string {
	var names []string
	for _, param := range g.Params {
		names = append(names, TypeNames[instance.TypeArgs[param]])
	}
	return brackets(names)
}

func brackets(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}
