package ir

import "strings"

// Line returns what a Print writes for the given arguments, with its newline.
func (v *Value) Line(args []uint64) string {
	var line strings.Builder
	text := v.Text
	next := 0 // the argument for the next %v
	for {
		literal, rest, hasVerb := strings.Cut(text, "%")
		line.WriteString(literal)
		if !hasVerb {
			return line.String() + "\n"
		}
		if verb := rest[0]; verb == '%' {
			line.WriteByte('%')
		} else {
			line.WriteString(v.Args[next].Type.Format(args[next]))
			next++
		}
		text = rest[1:]
	}
}
