package source

// This file gives a declaration a form that does not depend on how it is laid out.
// Comments, parentheses, struct tags and all that gofmt -s may rewrite leave it as it
// is. These two have the same form:
//
//	if (n > 0X10) { p = []pair{pair{1, 2}}[n:len(p)]; }
//
//	if n > 0x10 {
//		p = []pair{{1, 2}}[n:len(p)]
//	}
//
// Generated files hold its hash and the numbers of its nodes, so it must never change.

import (
	"fmt"
	"go/ast"
	"go/token"
	"hash/fnv"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A form is a syntax tree written out in prefix order.
type form struct {
	text  []byte
	nodes []node

	shortensSlices bool // s[i:len(s)] means s[i:], as nothing hides len
}

// A node is a part of a declaration that an instruction can come from.
type node struct {
	point     token.Pos // of the token that go/ssa and the Go runtime take for its position
	statement token.Pos // the point of the innermost statement around it, or of the declaration
}

func (f *form) hash() uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(f.text) // a hash never fails
	return hash.Sum64()
}

func (f *form) word(text string) {
	f.text = append(f.text, text...)
	f.text = append(f.text, ' ')
}

// add appends a tree, which it may simplify in place.
func (f *form) add(root ast.Node) {
	// The stack has an entry for each node that has been entered and not yet left.
	type open struct {
		written   bool      // it is in the text, and needs a closing parenthesis
		statement token.Pos // the point of the innermost statement
	}
	stack := []open{{statement: root.Pos()}}
	ast.Inspect(root, func(n ast.Node) bool {
		top := stack[len(stack)-1]
		switch n.(type) {
		case nil:
			stack = stack[:len(stack)-1]
			if top.written {
				f.word(")")
			}
			return false
		case *ast.CommentGroup:
			return false
		case *ast.ParenExpr:
			stack = append(stack, open{statement: top.statement})
			return true
		}
		if isEmpty(n) {
			return false
		}
		f.simplify(n)
		statement := top.statement
		if _, ok := n.(ast.Stmt); ok {
			statement = pointOf(n)
		}
		stack = append(stack, open{written: true, statement: statement})
		f.nodes = append(f.nodes, node{pointOf(n), statement})
		f.word(reflect.TypeOf(n).Elem().Name())
		f.word(attributes(n))
		return true
	})
}

// isEmpty reports whether n is a statement that does nothing, such as var ().
func isEmpty(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.EmptyStmt:
		return true
	case *ast.DeclStmt:
		group, ok := n.Decl.(*ast.GenDecl)
		return ok && len(group.Specs) == 0
	}
	return false
}

// attributes returns what a node means beyond its kind and the sequence of its children.
func attributes(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Ident:
		return n.Name
	case *ast.BasicLit:
		return literal(n)
	case *ast.BinaryExpr:
		return n.Op.String()
	case *ast.UnaryExpr:
		return n.Op.String()
	case *ast.IncDecStmt:
		return n.Tok.String()
	case *ast.BranchStmt:
		return n.Tok.String()
	case *ast.GenDecl:
		return n.Tok.String()
	case *ast.RangeStmt:
		return n.Tok.String()
	case *ast.AssignStmt:
		return n.Tok.String() + strconv.Itoa(len(n.Lhs))
	case *ast.ValueSpec:
		return strconv.Itoa(len(n.Names)) + present(n.Type != nil)
	case *ast.TypeSpec:
		return present(n.Assign.IsValid())
	case *ast.CallExpr:
		return present(n.Ellipsis.IsValid())
	case *ast.CompositeLit:
		return present(n.Type != nil)
	case *ast.SliceExpr:
		return present(n.Low != nil, n.High != nil, n.Max != nil)
	case *ast.ForStmt:
		return present(n.Init != nil, n.Cond != nil, n.Post != nil)
	case *ast.FuncType:
		return present(n.TypeParams != nil, n.Results != nil)
	case *ast.ChanType:
		return fmt.Sprint(int(n.Dir))
	}
	return ""
}

// present spells out which of a node's optional parts it has.
func present(parts ...bool) string {
	var text []byte
	for _, has := range parts {
		if has {
			text = append(text, '+')
		} else {
			text = append(text, '-')
		}
	}
	return string(text)
}

// literal spells a number in lower case, and an imaginary one without leading zeros.
func literal(lit *ast.BasicLit) string {
	if lit.Kind == token.STRING || lit.Kind == token.CHAR {
		return lit.Value
	}
	text := strings.ToLower(lit.Value)
	if lit.Kind == token.IMAG {
		text = strings.TrimLeft(text, "0_")
	}
	return text
}

// simplify rewrites a node to the shortest way of saying the same.
func (f *form) simplify(n ast.Node) {
	switch n := n.(type) {
	case *ast.Field:
		n.Tag = nil
	case *ast.FuncType:
		if n.Results.NumFields() == 0 {
			n.Results = nil
		}
	case *ast.RangeStmt:
		if isNamed(n.Value, "_") {
			n.Value = nil
		}
		if n.Value == nil && isNamed(n.Key, "_") {
			n.Key, n.Tok = nil, token.ILLEGAL
		}
	case *ast.SliceExpr:
		if f.shortensSlices && n.Max == nil && isLengthOf(n.High, n.X) {
			n.High = nil
		}
	case *ast.CompositeLit:
		elideTypes(n, n.Type)
	}
}

func isNamed(e ast.Expr, name string) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == name
}

// isLengthOf reports whether e is len(x), and x is a name.
func isLengthOf(e, x ast.Expr) bool {
	call, isCall := ast.Unparen(e).(*ast.CallExpr)
	id, isName := ast.Unparen(x).(*ast.Ident)
	return isCall && isName && isNamed(call.Fun, "len") && len(call.Args) == 1 && isNamed(call.Args[0], id.Name)
}

// mayDeclareLen reports whether a tree has the name len other than to call it.
func mayDeclareLen(root ast.Node) bool {
	uncalled := 0
	for n := range ast.Preorder(root) {
		switch n := n.(type) {
		case *ast.Ident:
			if n.Name == "len" {
				uncalled++
			}
		case *ast.CallExpr:
			if isNamed(n.Fun, "len") {
				uncalled--
			}
		}
	}
	return uncalled > 0
}

// elideTypes removes the types that the elements of a literal of type t need not repeat.
func elideTypes(lit *ast.CompositeLit, t ast.Expr) {
	var key, element ast.Expr
	switch t := ast.Unparen(t).(type) {
	case *ast.ArrayType:
		element = t.Elt
	case *ast.MapType:
		key, element = t.Key, t.Value
	default:
		return
	}
	for i, e := range lit.Elts {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			pair.Key = withoutType(pair.Key, key)
			pair.Value = withoutType(pair.Value, element)
		} else {
			lit.Elts[i] = withoutType(e, element)
		}
	}
}

// withoutType turns T{…} into {…} if T is implied, and &T{…} if *T is.
func withoutType(e, implied ast.Expr) ast.Expr {
	inner := ast.Unparen(e)
	if pointer, ok := ast.Unparen(implied).(*ast.StarExpr); ok {
		implied = pointer.X
		if address, ok := inner.(*ast.UnaryExpr); ok && address.Op == token.AND {
			inner = ast.Unparen(address.X)
		}
	}
	lit, ok := inner.(*ast.CompositeLit)
	if !ok || implied == nil {
		return e
	}
	if lit.Type != nil && !sameForm(lit.Type, implied) {
		return e
	}
	lit.Type = nil
	elideTypes(lit, implied)
	return lit
}

func sameForm(a, b ast.Expr) bool {
	var first, second form
	first.add(a)
	second.add(b)
	return slices.Equal(first.text, second.text)
}

// pointOf returns the token that stands for a node: its operator, if it has one.
func pointOf(n ast.Node) token.Pos {
	switch n := n.(type) {
	case *ast.BinaryExpr:
		return n.OpPos
	case *ast.IndexExpr:
		return n.Lbrack
	case *ast.SliceExpr:
		return n.Lbrack
	case *ast.CallExpr:
		return n.Lparen
	case *ast.CompositeLit:
		return n.Lbrace
	case *ast.KeyValueExpr:
		return n.Colon
	}
	return n.Pos()
}
