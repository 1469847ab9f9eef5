package frontend

import (
	"regexp"
	"testing"
)

func TestMalformedRequestsAreRefused(t *testing.T) { checkRefusals(t, "requests") }

func TestHelpersAreChecked(t *testing.T) { checkRefusals(t, "helpers") }

func TestInstancesAreRefusedAsKernelsAre(t *testing.T) { checkRefusals(t, "instances") }

func TestARefusedInstanceNamesItsLine(t *testing.T) {
	_, err := Compile("testdata/instances", ".")
	chain := regexp.MustCompile(`in step, called at \S+\n\tin run\[usesMap\], instantiated at \S+instances.go:7:1`)
	if err == nil || !chain.MatchString(err.Error()) {
		t.Errorf("got error %v", err)
	}
}
