//go:build ignore

package main

//braid:kernel
func neverBuilt() {}
