package lib

import (
	_ "github.com/braid-gpu/braid/internal/compile/frontend/testdata/requests/a/twin"
	_ "github.com/braid-gpu/braid/internal/compile/frontend/testdata/requests/b/twin"
)

type System interface{ Step() int }

type hidden struct{}

func (hidden) Step() int { return 0 }

//braid:kernel
func step[S System](s S, x *int) { *x = s.Step() }

//braid:kernel
func inferred[S interface{ Get() E }, E any](s S) {}

//braid:kernel
func plain(x *int) {}

type Getter struct{}

func (Getter) Get() hidden { return hidden{} }

func NoKernel[T any]() {}
