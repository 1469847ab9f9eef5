package main

import (
	"errors"
	"log"
	"os"
	"runtime/debug"
	"testing"
)

// TestMain saves time where these tests spend most: in collecting the garbage of
// compilers, both here and in the go command, and in linking debugging information.
func TestMain(m *testing.M) {
	debug.SetGCPercent(400)
	err := errors.Join(os.Setenv("GOGC", "400"), os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -ldflags=-w"))
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}
