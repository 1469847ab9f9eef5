package cpu

// This file notices the builds in which a tool watches the user's own function, so that no row loop may take its place.

import (
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
)

// watchingTool names what the program was built for, such as "coverage". It returns "" for an ordinary build.
var watchingTool = sync.OnceValue(func() string {
	if simt.DetectsRaces {
		return "the race detector"
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return toolAmong(info.Settings)
	}
	return ""
})

func toolAmong(settings []debug.BuildSetting) string {
	for _, s := range settings {
		switch {
		case s.Key == "-cover":
			return "coverage"
		case s.Key == "-asan", s.Key == "-msan":
			return "a sanitizer"
		case s.Key == "-gcflags" && turnsOptimisationOff(s.Value):
			return "a debugger"
		}
	}
	return ""
}

// turnsOptimisationOff reports whether the value of -gcflags, such as "all=-N -l", has one of those two flags.
func turnsOptimisationOff(value string) bool {
	words := strings.FieldsFunc(value, func(r rune) bool { return r == ' ' || r == '=' })
	return slices.Contains(words, "-N") || slices.Contains(words, "-l")
}
