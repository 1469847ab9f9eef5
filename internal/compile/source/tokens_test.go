package source

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/braid-gpu/braid/internal/errs"
)

const original = `package p

import (
	"math"
	r "a/rand"
)

const (
	one = iota
	two
)

//braid:kernel
func k(x []float64, y [2]int) {
	x[0] = math.Max(x[1], r.Next())
	x[1]++
	println(` + "`a\nb`" + `)
}
`

func TestOnlyChangesOfMeaningAreStale(t *testing.T) {
	var compiled []Declaration
	for d := range Scan("p.go", []byte(original)) {
		compiled = append(compiled, d)
	}
	for _, c := range []struct {
		old, new string
		stale    bool
	}{
		{"\n", "\r\n", false},
		{"package", "\uFEFFpackage", false},
		{"x[1]++", "/* why */ x[1] ++ // so", false},
		{"x[1], r.Next())", "\nx[1],\nr.Next(),\n)", false},
		{"Next())\n\t", "Next()); ", false},
		{"}\n", "}", false},
		{"}\n", "}\n\nfunc other() {}\n", false},
		{"\t\"math\"\n", "\t\"fmt\"\n\t\"math\"\n\t\"os\"\n", false},
		{"(\n\t\"math\"\n\tr \"a/rand\"\n)", "(\"math\")\nimport r \"a/rand\"", false},
		{"a/rand", "b/rand", true},
		{"r \"a", "s \"a", true},
		{"one = iota", "one = iota\n\tbetween", true},
		{"//braid:kernel", "//braid:kernel fma", true},
		{"x[1]++", "x[1]--", true},
		{"[2]int", "[3]int", true},
		{"a\nb", "a\n b", true},
		{"x[1], r.Next()", "r.Next(), x[1]", true},
	} {
		edited := strings.ReplaceAll(original, c.old, c.new)
		_, err := Compare(fstest.MapFS{"p.go": {Data: []byte(edited)}}, compiled)
		if edited == original || errors.Is(err, errs.ErrStale) != c.stale || !c.stale && err != nil {
			t.Errorf("replacing %q with %q gives %v; want stale to be %v", c.old, c.new, err, c.stale)
		}
	}
}
