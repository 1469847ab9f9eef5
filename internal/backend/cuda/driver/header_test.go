package driver

// This file reads the package's own source, writes what that assumes of cuda.h
// and cudaTypedefs.h as static assertions, and has a C compiler check them.

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/errs"
)

// A claims is C source that compiles only if the package agrees with the headers.
type claims struct {
	*testing.T
	*packages.Package
	typedefs []byte
	source   strings.Builder
	counts   map[string]int
}

func TestAgreesWithTheHeaders(t *testing.T) {
	include := os.Getenv("BRAID_CUDA_INCLUDE")
	if include == "" {
		t.Skip("set BRAID_CUDA_INCLUDE to the folder that has cuda.h")
	}
	typedefs, err := os.ReadFile(filepath.Join(include, "cudaTypedefs.h"))
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, ".")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("cannot load the package:", err)
	}
	c := &claims{T: t, Package: loaded[0], typedefs: typedefs, counts: map[string]int{}}
	c.source.WriteString("#include <stddef.h>\n#include <cuda.h>\n#include <cudaTypedefs.h>\n")
	for _, e := range append(slices.Clone(entries), cuGetProcAddress) {
		c.entry(e)
	}
	for _, file := range c.Syntax {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.ValueSpec:
				c.constants(node)
			case *ast.TypeSpec:
				c.layout(node)
			case *ast.CallExpr:
				c.call(node)
			}
		}
	}
	for code := range 1000 {
		if errors.Is(&errs.DriverError{Code: code}, errs.ErrOutOfMemory) {
			c.assert("constants", "ErrOutOfMemory", "CUDA_ERROR_OUT_OF_MEMORY == %d", code)
		}
	}
	for _, kind := range []string{"entry points", "constants", "structs", "fields", "calls", "pointers"} {
		t.Log(c.counts[kind], kind)
		if c.counts[kind] == 0 {
			t.Errorf("found no %s in the source", kind)
		}
	}
	compiler := exec.Command(cmp.Or(os.Getenv("CC"), "cc"), "-fsyntax-only", "-w", "-I", include, "-x", "c", "-")
	compiler.Stdin = strings.NewReader(c.source.String())
	if out, err := compiler.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func (c *claims) assert(kind, about, format string, args ...any) {
	c.counts[kind]++
	condition := fmt.Sprintf(format, args...)
	fmt.Fprintf(&c.source, "_Static_assert(%s, %q);\n", condition, about+": "+condition)
}

func typedefOf(e *entry) string { return fmt.Sprintf("PFN_%s_v%d", e.name, int(e.version)) }

// entry claims that a signature began in exactly the declared version.
func (c *claims) entry(e *entry) {
	c.assert("entry points", e.name, "sizeof(%s)", typedefOf(e))
	if e.version > MinVersion && e.version != ConditionalVersion && e.version != InspectVersion {
		c.Errorf("%s needs %v, which no caller checks for", e.name, e.version)
	}
}

func (c *claims) constants(spec *ast.ValueSpec) {
	for _, name := range spec.Names {
		constant, ok := c.TypesInfo.Defs[name].(*types.Const)
		if !ok || strings.HasSuffix(name.Name, "Version") || constant.Type() == types.Typ[types.UntypedString] {
			continue
		}
		if cName := strings.TrimSpace(spec.Comment.Text()); strings.HasPrefix(cName, "CU") {
			c.assert("constants", name.Name, "%s == %v", cName, constant.Val())
		} else {
			c.Errorf("the comment after constant %s must be its name in cuda.h", name)
		}
	}
}

func (c *claims) layout(spec *ast.TypeSpec) {
	s, ok := c.TypesInfo.TypeOf(spec.Type).(*types.Struct)
	if !ok || s.NumFields() == 0 || s.Field(0).Type().String() != "structs.HostLayout" {
		return
	}
	cNames := func(field int) []string { return strings.Fields(reflect.StructTag(s.Tag(field)).Get("c")) }
	cType, offsets := strings.Join(cNames(0), ""), c.TypesSizes.Offsetsof(slices.Collect(s.Fields()))
	c.assert("structs", spec.Name.Name, "sizeof(%s) == %d && _Alignof(%[1]s) >= %[3]d", cType, c.TypesSizes.Sizeof(s), c.TypesSizes.Alignof(s))
	for i := 1; i < s.NumFields(); i++ {
		about, members := spec.Name.Name+"."+s.Field(i).Name(), cNames(i)
		if len(members) == 0 && s.Field(i).Name() != "_" {
			c.Errorf("the tag of %s must give its name in cuda.h", about)
		}
		for n, member := range members {
			size := c.TypesSizes.Sizeof(s.Field(i).Type()) / int64(len(members))
			c.assert("fields", about, "offsetof(%s, %s) == %d && sizeof(((%[1]s *)0)->%[2]s) == %[4]d", cType, member, offsets[i]+int64(n)*size, size)
		}
	}
}

// call claims that a call has as many arguments as its entry point, and that its
// Go pointers lead to values of the right size.
func (c *claims) call(call *ast.CallExpr) {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || !slices.Contains([]string{"raw", "call", "do", "onStream"}, method.Sel.Name) {
		return
	}
	e, args := entryNamed(method.X), call.Args
	if e == nil && len(args) > 0 {
		e, args = entryNamed(args[0]), args[1:]
	}
	if e == nil {
		return
	}
	about := fmt.Sprintf("%s at %s", e.name, filepath.Base(c.Fset.Position(call.Pos()).String()))
	signature := regexp.MustCompile(`\*\s*` + typedefOf(e) + `\)\((.*)\);`).FindSubmatch(c.typedefs)
	if signature == nil {
		c.Errorf("%s: cudaTypedefs.h has no %s", about, typedefOf(e))
		return
	}
	params := strings.Split(string(signature[1]), ",")
	c.counts["calls"]++
	if len(params) != len(args) {
		c.Errorf("%s has %d arguments for (%s)", about, len(args), signature[1])
		return
	}
	fmt.Fprintf(&c.source, "void call%d(%s) {\n", c.counts["calls"], signature[1])
	for i, arg := range args {
		sizes := c.pointeeSizes(arg)
		if len(sizes) == 0 || untypedPointer.MatchString(params[i]) {
			continue
		}
		var alternatives []string
		for _, size := range sizes {
			alternatives = append(alternatives, fmt.Sprintf("sizeof(*%s) == %d", lastWord.FindString(params[i]), size))
		}
		c.assert("pointers", about, "%s", strings.Join(alternatives, " || "))
	}
	c.source.WriteString("}\n")
}

var (
	untypedPointer = regexp.MustCompile(`void\s*\*\s*\w+$`)
	lastWord       = regexp.MustCompile(`\w+$`)
)

// entryNamed relies on each variable having the name of its entry point.
func entryNamed(x ast.Expr) *entry {
	for _, e := range append(slices.Clone(entries), cuGetProcAddress) {
		if name, ok := x.(*ast.Ident); ok && name.Name == e.name {
			return e
		}
	}
	return nil
}

// pointeeSizes returns, for uintptr(unsafe.Pointer(p)), the size of *p. If that may
// stand for a C array, it adds the size of an element.
func (c *claims) pointeeSizes(arg ast.Expr) []int64 {
	for {
		conversion, ok := arg.(*ast.CallExpr)
		if !ok || !c.TypesInfo.Types[conversion.Fun].IsType() {
			break
		}
		arg = conversion.Args[0]
	}
	p, ok := c.TypesInfo.TypeOf(arg).(*types.Pointer)
	if !ok {
		return nil
	}
	sizes := []int64{c.TypesSizes.Sizeof(p.Elem())}
	switch t := p.Elem().(type) {
	case *types.Array:
		sizes = append(sizes, c.TypesSizes.Sizeof(t.Elem()))
	case *types.Struct:
		sizes = append(sizes, c.TypesSizes.Sizeof(t.Field(0).Type()))
	}
	return sizes
}
