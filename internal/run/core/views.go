package core

// This file makes arrays that share the memory of others.

import (
	"reflect"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// Derive returns an array of the same memory as a, whose view is made from that of a.
func Derive[T any](a *Array, derive func(*plan.View) (*plan.View, error)) (*TypedArray[T], error) {
	v, err := a.View()
	if err != nil {
		return nil, err
	}
	derived, err := derive(v)
	if err != nil {
		return nil, err
	}
	return &TypedArray[T]{array: Array{view: derived, whole: a.owner()}}, nil
}

// Reinterpret returns the bytes of a view of elements T as elements U.
func Reinterpret[U, T any](v *plan.View) (*plan.View, error) {
	if err := CheckElement[U](); err != nil {
		return nil, err
	}
	element := reflect.TypeFor[U]()
	if holdsBool(element) {
		return nil, errs.Invalid("Reinterpret never makes a bool, which must be 0 or 1, so it cannot make elements of %v; compare with 0 in a kernel", element)
	}
	reinterpreted, err := v.Reinterpret(int(element.Size()), element.Align())
	if err != nil {
		return nil, err
	}
	reinterpreted.HidesBools = v.HidesBools || holdsBool(reflect.TypeFor[T]())
	return reinterpreted, nil
}

// holdsBool reports whether any byte of a plain type belongs to a bool.
func holdsBool(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && holdsBool(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if holdsBool(field.Type) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Bool
}
