package main

import (
	"regexp"
	"strings"
	"testing"
)

// tourCommand matches a block of the architecture page that shows a command of this tool and its output.
var tourCommand = regexp.MustCompile("(?s)```\n\\$ go tool braid (.*?)\n(.*?)```")

// outputPattern returns what some output must match, if a line with only an ellipsis stands for any lines.
func outputPattern(shown string) *regexp.Regexp {
	var pattern strings.Builder
	for line := range strings.Lines(shown) {
		if strings.TrimSpace(line) == "…" {
			pattern.WriteString(`(.*\n)+`)
		} else {
			pattern.WriteString(regexp.QuoteMeta(line))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`)
}

func TestTheArchitecturePageShowsRealOutput(t *testing.T) {
	page := strings.ReplaceAll(read(t, "../../docs/architecture.md"), "\r\n", "\n")
	blocks := tourCommand.FindAllStringSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Fatal("the page shows no command")
	}
	t.Chdir("../../internal/testing/manual/tour")
	for _, block := range blocks {
		command, shown := block[1], block[2]
		var out strings.Builder
		if err := run(strings.Fields(command), &out); err != nil {
			t.Fatalf("braid %s: %v", command, err)
		}
		if !outputPattern(shown).MatchString(out.String()) {
			t.Errorf("braid %s prints\n%s\nbut the page shows\n%s", command, &out, shown)
		}
	}
}
