package idioms

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/kernel"
)

const letters = "GETS"

var (
	magic = [2]byte{'G', 'E'}

	// letterNumbers has the place of each byte in letters, or −1.
	letterNumbers = func() (numbers [256]int8) {
		for c := range numbers {
			numbers[c] = int8(strings.IndexByte(letters, byte(c)))
		}
		return numbers
	}()
)

//braid:kernel
func inspectBytes(i kernel.Index, in [][4]byte, out [][10]int) {
	word := in[i][:i%5]
	for j, holds := range [...]bool{
		bytes.Equal(word, magic[:]),
		bytes.HasPrefix(word, []byte("GE")),
		bytes.HasSuffix(word, magic[1:]),
		strings.HasSuffix(letters[:i%5], "ET"),
	} {
		if holds {
			out[i][j] = 1
		}
	}
	out[i][4] = bytes.Compare(word, in[0][:3])
	out[i][5] = bytes.IndexByte(word, 'E')
	out[i][6] = strings.IndexByte(letters, in[i][0]+byte(i%2))
	out[i][7] = int(letterNumbers[in[i][1]])
	switch string(word) {
	case "":
		out[i][8] = 1
	case "GE", "EG":
		out[i][8] = 2
	}
	for range 2 { // each conversion makes new bytes
		changed := []byte(letters)
		changed[i%4]++
		out[i][9] += int(changed[1])
	}
}

func TestBytesAndStringsCompareAsInGo(t *testing.T) {
	in := draws(60, func(r *rand.Rand) (word [4]byte) {
		for j := range word {
			word[j] = letters[r.IntN(2)]
		}
		return word
	})
	agree(t, in, inspectBytes, inspectBytesOp)
}
