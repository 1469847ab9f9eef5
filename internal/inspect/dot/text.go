package dot

// This file makes labels. They are Graphviz's HTML-like strings, in which users' text is always escaped.

import (
	"fmt"
	"html"
	"strconv"
	"strings"
	"unicode/utf8"
)

// markup is part of a label.
type markup string

// maxRunes keeps one long name from stretching the whole picture.
const maxRunes = 120

// text returns markup that shows s. What cannot be printed is shown as Go would quote it.
func text(s string) markup {
	var shown strings.Builder
	for n := 0; s != ""; n++ {
		if n == maxRunes {
			shown.WriteString("…")
			break
		}
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError || !strconv.IsPrint(r) {
			shown.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		} else {
			shown.WriteRune(r)
		}
		s = s[size:]
	}
	// Graphviz expands \N and its kin even in these strings.
	return markup(strings.ReplaceAll(html.EscapeString(shown.String()), `\`, `\\`))
}

func bold(m markup) markup { return "<b>" + m + "</b>" }

func small(colour string, m markup) markup {
	return markup(fmt.Sprintf(`<font point-size="10" color="%s">%s</font>`, colour, m))
}

func join(parts []markup, separator markup) (all markup) {
	for i, part := range parts {
		if i > 0 {
			all += separator
		}
		all += part
	}
	return all
}
