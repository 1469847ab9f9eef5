package analysis_test

// These tests pin the zones of the ways in which stencils find their neighbours.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// describeZones words the zones of a kernel of one index. A sure access ends with "!", and a zone that may fault with "fault".
func describeZones(zones []analysis.Zone) string {
	var lines []string
	for _, z := range zones {
		line := fmt.Sprintf("[%d:%d]", z.Lo[0], z.Hi[0])
		for _, a := range z.Accesses {
			at := a.Operands[0]
			line += " "
			if at.Scale[0] != 0 {
				line += fmt.Sprint(at.Scale[0], "i")
			}
			line += fmt.Sprintf("%+d", at.Min)
			if at.Max != at.Min {
				line += fmt.Sprintf("…%+d", at.Max)
			}
			if a.Sure {
				line += "!"
			}
		}
		if z.Unproved != nil {
			line += " fault"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestZonesOfCommonIndices(t *testing.T) {
	const start = `
		array "x" i64 1
		b0:
			v0 = index i64 0
			v1 = extent i64 p0 0
			v2 = const i64 0
			v3 = const i64 1
			v4 = sub i64 v0 v3
			v5 = sub i64 v1 v3
			v6 = const i64 2
	`
	storeAt := func(index string) string { return fmt.Sprintf("\ncheckindex %s v1\nstore p0 %[1]s v0\nreturn", index) }
	const wrapped = "[0:1] 1i+63!; [1:64] 1i-1!"
	for _, c := range []struct{ name, body, want string }{
		{"remainder", "v7 = add i64 v4 v1\nv8 = rem i64 v7 v1" + storeAt("v8"), wrapped},
		{"mask", "v7 = and i64 v4 v5" + storeAt("v7"), wrapped},
		{"if", "v7 = lt bool v4 v2\nbranch b1 b2 v7\nb1:\nv8 = add i64 v4 v1\njump b3 v8\nb2:\njump b3 v4\nb3:\nv9 = phi i64" + storeAt("v9"), wrapped},
		{"clamp", "v7 = max i64 v2 v4" + storeAt("v7"), "[0:1] +0!; [1:64] 1i-1!"},
		{"mirror", "v7 = sub i64 v5 v0" + storeAt("v7"), "[0:64] -1i+63!"},
		{"fault", storeAt("v4"), "[0:1] fault; [1:64] 1i-1!"},
		{"parity", "v7 = rem i64 v0 v6" + storeAt("v7"), "[0:64] +0…+1"},
		{"data", "v7 = load i64 p0 v0" + storeAt("v7"), "[0:64] 1i+0! +0…+63 fault"},
		{"only a value", "v7 = max i64 v2 v4\nstore p0 v0 v7\nreturn", "[0:64] 1i+0!"},
		{"one index", "v7 = eq bool v0 v6\nbranch b1 b2 v7\nb1:\nstore p0 v2 v0\nreturn\nb2:\nreturn", "[0:2]; [2:3] +0!; [3:64]"},
		{
			"both sides",
			"v7 = load i64 p0 v2\nv8 = lt bool v7 v2\nbranch b1 b2 v8\nb1:\nstore p0 v0 v2\nreturn\nb2:\nstore p0 v0 v3\nstore p0 v3 v3\nreturn",
			"[0:64] +0! 1i+0! 1i+0! +1",
		},
		{
			"loop around the index",
			`v7 = add i64 v0 v3
			jump b1 v4
			b1:
				v8 = phi i64
				v9 = le bool v8 v7
				branch b2 b3 v9
			b2:
				v10 = max i64 v8 v2
				v11 = min i64 v10 v5
				checkindex v11 v1
				store p0 v11 v0
				v12 = add i64 v8 v3
				jump b1 v12
			b3:
				return`,
			"[0:1] 1i+0…+1; [1:63] 1i-1…+1; [63:64] 1i-1…+0",
		},
	} {
		facts := ir.Facts{Hi: [ir.MaxRank]int{64}, Args: []ir.ArgFacts{{Extents: [ir.MaxRank]int{64}}}}
		if got := describeZones(analysis.Zones(parse(t, start+c.body), facts)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
