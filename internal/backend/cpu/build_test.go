package cpu

import (
	"runtime/debug"
	"testing"
)

func TestTheToolOfABuild(t *testing.T) {
	for setting, want := range map[debug.BuildSetting]string{
		{Key: "-cover", Value: "true"}:            "coverage",
		{Key: "-asan", Value: "true"}:             "a sanitizer",
		{Key: "-gcflags", Value: "all=-N -l"}:     "a debugger",
		{Key: "-gcflags", Value: "-l"}:            "a debugger",
		{Key: "-gcflags", Value: "-lang=go1.26"}:  "",
		{Key: "-gcflags", Value: "all=-m"}:        "",
		{Key: "-ldflags", Value: "-s -w -X -l=1"}: "",
	} {
		if got := toolAmong([]debug.BuildSetting{setting}); got != want {
			t.Errorf("%v is for %q, want %q", setting, got, want)
		}
	}
}
