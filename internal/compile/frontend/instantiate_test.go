package frontend

import (
	"errors"
	"regexp"
	"testing"
)

func TestMalformedRequestsAreRefused(t *testing.T) { checkRefusals(t, "requests") }

func TestInstancesAndHelpersAreRefusedAsKernelsAre(t *testing.T) {
	var all error
	for _, d := range checkRefusals(t, "instances") {
		all = errors.Join(all, d)
	}
	chain := regexp.MustCompile(`in step, called at \S+\n\tin run\[usesMap\], instantiated at \S+instances.go:7:1`)
	if !chain.MatchString(all.Error()) {
		t.Errorf("no refusal leads back to the line that asks for the instance:\n%v", all)
	}
}
