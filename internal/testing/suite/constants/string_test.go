package constants

import (
	"testing"
	"unicode/utf8"

	"github.com/braid-gpu/braid/kernel"
)

type unit string

var (
	names    = [...]string{"zero", "one", "", "three", "on", "three"}
	greeting = "hello"
)

func lastOf(s string) byte {
	if s == "" {
		return '?'
	}
	return s[len(s)-1]
}

func scaleOf(u unit) byte {
	switch u {
	case "one":
		return 1
	case "three", "hello":
		return 3
	}
	return 0
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

//braid:kernel
func spell(i kernel.Index, out [][16]byte) {
	const hex = "0123456789abcdef"
	chosen := names[i%6]
	switch i / 6 {
	case 1:
		chosen = greeting
	case 2:
		chosen = hex[i%5 : 7]
	case 3:
		chosen = [...]string{"", "one", "onf"}[i%3]
	}
	other := names[(i+i/6)%6]
	type entry struct {
		name string
		n    int
	}
	out[i] = [16]byte{
		hex[i&15], byte(len(chosen)), lastOf(chosen), lastOf(other[len(other)/2:]), scaleOf(unit(chosen)),
		bit(chosen < other), bit(chosen >= other), bit(chosen != other), bit(entry{chosen, i} == entry{"three", 3}),
	}
	copy(out[i][9:], chosen)
}

func TestStrings(t *testing.T) { agree(t, 30, spell, spellOp) }

// mixed has runes of each width, the least and greatest of each, and every way to be invalid.
const mixed = "aé€😀\x7f\u0080\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff" +
	"\x80\xc0\x80\xc1\xbf\xe0\x9f\xbf\xed\xa0\x80\xed\xbf\xbf\xf0\x8f\xbf\xbf\xf4\x90\x80\x80\xf8\x88\x80\x80\xff\xe2\x82z\xf0\x9f\x98"

//braid:kernel
func runes(i kernel.Index, out [][3]int) {
	from := i / 6
	part := mixed[from:min(from+i%6, len(mixed))]
	for at, r := range part {
		out[i][0] = out[i][0]*31 + int(r)*7 + at
	}
	for range part {
		out[i][1]++
	}
	first, width := utf8.DecodeRuneInString(part)
	out[i][2] = int(first)*8 + width
}

func TestRangeOverAString(t *testing.T) { agree(t, 6*len(mixed), runes, runesOp) }

var complaint = "from a variable"

func require(ok bool, message string) {
	if !ok {
		panic(message)
	}
}

//braid:kernel
func misspell(choice int, out *int) {
	message := "100% wrong"
	if choice == 1 {
		message = complaint
	}
	require(choice > 1, message)
	switch word := "word"; choice {
	case 2:
		*out = int(word[2*choice])
	case 3:
		*out = len(word[:2*choice])
	case 4:
		*out = len(word[1:3][:choice-1])
	case 5:
		*out = len(word[choice:])
	default:
		*out = int(names[choice-4][0])
	}
}

func TestFaultsWithStrings(t *testing.T) { faultsAlike(t, 7, misspell, misspellOp) }
