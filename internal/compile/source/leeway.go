package source

// This file is how a generated file says which floats of a variable depend on the processor.

import (
	"fmt"
	"math"
	"strings"
)

// A Leeway is how far one float of a variable may be from its compiled value, where Go's
// compiler has fused the multiplications and additions of the variable's initialiser.
type Leeway struct {
	Compiled, Distance float64
}

// Leeways gives some floats of a variable their leeways. It numbers the floats
// from 0 in the order in which a [ValueHash] gets them.
type Leeways map[int]Leeway

// leewayLine is the text of a float's number, its compiled value and its distance.
const leewayLine = "%d %g %g\n"

// Format returns the line of text for a float that has some number.
func (l Leeway) Format(number int) string {
	return fmt.Sprintf(leewayLine, number, l.Compiled, l.Distance)
}

// ParseLeeways reads lines that [Leeway.Format] has written.
func ParseLeeways(text string) (Leeways, error) {
	leeways := Leeways{}
	for line := range strings.Lines(strings.TrimPrefix(text, "\n")) {
		var number int
		var l Leeway
		if _, err := fmt.Sscanf(line, leewayLine, &number, &l.Compiled, &l.Distance); err != nil {
			return nil, fmt.Errorf("leeway %q: %w", line, err)
		}
		leeways[number] = l
	}
	return leeways, nil
}

// settle returns the compiled value of a float if x is close enough to that, and otherwise x.
func (leeways Leeways) settle(number int, x float64) float64 {
	l, ok := leeways[number]
	if ok && math.Abs(x-l.Compiled) <= l.Distance {
		return l.Compiled
	}
	return x
}
