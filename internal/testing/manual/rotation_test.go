package manual_test

import (
	"regexp"
	"slices"
	"testing"
)

func TestTheManualListsTheConditionsOfRotation(t *testing.T) {
	// namesIn returns what one pattern captures within the first part of a file that another matches.
	namesIn := func(path, part, name string) (names []string) {
		list := regexp.MustCompile(part).FindString(read(t, path))
		for _, match := range regexp.MustCompile(name).FindAllStringSubmatch(list, -1) {
			names = append(names, match[1])
		}
		return names
	}
	inCode := namesIn("../../plan/optimise/rotatelegal.go", `(?s)var rotationConditions = .*?\n}`, `(?m)^\t+(\w+),`)
	inManual := namesIn("../../../docs/loops.md", `(?s)### When it is legal.*?###`, "(?m)^\\| `(\\w+)` \\|")
	if len(inCode) == 0 || !slices.Equal(inCode, inManual) {
		t.Errorf("the code has %v, and the manual %v", inCode, inManual)
	}
}
