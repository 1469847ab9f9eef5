package abi

// This file words the error for a generic kernel that lacks an instance. That gives the line to write:
//
//	kernel ode.step has no instance for these types; write this line in package main, and run
//	go tool braid gen there: //braid:instantiate ode.step[lorenz]

import (
	"fmt"
	"go/token"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/errs"
)

func (g *Generic) missingInstance(args []reflect.Type) error {
	spelt := make([]string, len(args))
	names := map[string]string{} // of packages, by path
	for i, t := range args {
		if t.Kind() == reflect.Interface {
			return errs.Invalid("kernel %s is compiled for each type, so it cannot take the interface %v; pass the value with its own type", g.name, t)
		}
		spelt[i] = spellWithPaths(t, names)
	}
	list := strings.Join(spelt, ", ")
	callers := callingFunctions()
	home := g.homeOf(list, callers)

	list = regexp.MustCompile(qualifiedName).ReplaceAllStringFunc(list, func(qualified string) string {
		pkg, name := splitName(qualified)
		switch {
		case pkg == home:
			return name
		case names[pkg] != "":
			return names[pkg] + "." + name
		}
		return path.Base(regexp.MustCompile(majorVersion).ReplaceAllString(pkg, "")) + "." + name
	})
	kernel, where := g.name, "a package of yours that imports these types"
	if home != "" {
		where = "package " + home
	}
	if home == g.path {
		_, kernel = splitName(g.name)
	}
	if slices.Contains(callers, "runtime.doInit1") {
		where += " (if that has it, move this op out of the initialiser of a package variable)"
	}
	return errs.Invalid("kernel %s has no instance for these types; write this line in %s, and run go tool braid gen there: //braid:instantiate %s[%s]",
		g.name, where, kernel, list)
}

// These patterns are compiled where they are used, which spares every program that at its start.
const (
	qualifiedName = `[^\s,;*\[\]{}()]+\.[\pL\pN_]+` // such as example.com/ode.System
	majorVersion  = `/v\d+$`
)

// splitName takes a name such as ode.step or example.com/ode.System apart.
func splitName(qualified string) (pkg, name string) {
	dot := strings.LastIndex(qualified, ".")
	return qualified[:max(dot, 0)], qualified[dot+1:]
}

// spellWithPaths spells a type with the paths of packages, as package reflect does only for the
// arguments of a generic type. It notes the names of those packages that it can.
func spellWithPaths(t reflect.Type, names map[string]string) string {
	switch {
	case t.PkgPath() != "":
		names[t.PkgPath()], _, _ = strings.Cut(t.String(), ".")
		return t.PkgPath() + "." + t.Name()
	case t.Kind() == reflect.Pointer:
		return "*" + spellWithPaths(t.Elem(), names)
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spellWithPaths(t.Elem(), names))
	}
	return t.String()
}

// homeOf returns the package in which to instantiate the kernel for a list of types, or "" if any will do.
// That is one which alone can name a type, or else one that declares a type and is making the op.
func (g *Generic) homeOf(list string, callers []string) (home string) {
	for _, qualified := range regexp.MustCompile(qualifiedName).FindAllString(list, -1) {
		pkg, name := splitName(qualified)
		if !token.IsExported(name) || pkg == "main" {
			return pkg
		}
		isCalling := slices.ContainsFunc(callers, func(function string) bool { return strings.HasPrefix(function, pkg+".") })
		if isCalling && pkg != g.path {
			home = pkg
		}
	}
	return home
}

// callingFunctions returns the names of the functions on the stack.
func callingFunctions() (names []string) {
	var callers [128]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		names = append(names, frame.Function)
	}
	return names
}
