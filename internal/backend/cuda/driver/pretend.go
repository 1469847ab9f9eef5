package driver

// This file makes a driver and a GPU seem to have less than they do, so that one
// machine can run the code that older drivers and smaller GPUs get. For example:
//
//	BRAID_CUDA_PRETEND=12.4,no-pools

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/errs"
)

const pretenceVariable = "BRAID_CUDA_PRETEND"

// A pretence is the answers that replace the driver's own.
type pretence struct {
	version    Version // 0 for the real one
	attributes map[Attribute]int
}

// pretenceWords gives the attribute and the value that each word stands for.
var pretenceWords = map[string]map[Attribute]int{
	"no-pools":             {HasMemoryPools: 0},
	"no-host-registration": {HasHostRegistration: 0},
	"no-cooperative":       {HasCooperativeLaunch: 0},
	"sm70":                 {CapabilityMajor: 7, CapabilityMinor: 0},
	"mps":                  {UsesMPS: 1},
	"integrated":           {IsIntegrated: 1},
}

var versionWord = regexp.MustCompile(`^(\d\d)\.(\d)$`)

func parsePretence(text string) (pretence, error) {
	p := pretence{attributes: map[Attribute]int{}}
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		if numbers := versionWord.FindStringSubmatch(word); numbers != nil {
			major, _ := strconv.Atoi(numbers[1]) // both are digits
			minor, _ := strconv.Atoi(numbers[2])
			p.version = Version(1000*major + 10*minor)
			continue
		}
		attributes, known := pretenceWords[word]
		if !known {
			words := strings.Join(slices.Sorted(maps.Keys(pretenceWords)), ", ")
			return pretence{}, errs.Invalid("%s has the word %q; want a version such as 12.4, or any of %s", pretenceVariable, word, words)
		}
		maps.Copy(p.attributes, attributes)
	}
	return p, nil
}

// limit returns the version to claim, which is never above the real one.
func (p pretence) limit(actual Version) Version {
	if p.version == 0 {
		return actual
	}
	return min(p.version, actual)
}
