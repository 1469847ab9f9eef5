package ir_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

var generatedText = regexp.MustCompile("(?s)`\n(braid-ir .*?)`")

// corpus returns the text of the library and of the kernels that test the language.
func corpus(t testing.TB) []string {
	t.Helper()
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\r", "")
	}
	var texts []string
	for text := range strings.SplitSeq(strings.TrimSpace(read("library.txt")), "\n\n") {
		texts = append(texts, text+"\n")
	}
	kernels := generatedText.FindAllStringSubmatch(read("../../testing/suite/language/braid_gen_test.go"), -1)
	if len(kernels) == 0 {
		t.Fatal("found no kernels")
	}
	for _, match := range kernels {
		texts = append(texts, match[1])
	}
	return texts
}

func shortCorpus(t testing.TB) []string {
	return slices.DeleteFunc(corpus(t), func(text string) bool { return len(text) > 2000 })
}

func TestTextRoundTrips(t *testing.T) {
	for _, text := range corpus(t) {
		k, err := ir.Parse(text)
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		if got := k.String(); got != text {
			t.Fatalf("got\n%s\nwant\n%s", got, text)
		}
	}
}

func TestConstantsAndTextRoundTrip(t *testing.T) {
	const awkward = "a `b` \"c\"\t\\\r\n é\xff"
	b := ir.NewBuilder(&ir.Kernel{Name: awkward})
	b.At = ir.Pos{File: awkward, Line: 7}
	for _, typ := range []ir.Type{ir.Bool, ir.I8, ir.I16, ir.I32, ir.I64, ir.U8, ir.U16, ir.U32, ir.U64, ir.F32, ir.F64} {
		sign := uint64(1) << (8*typ.Size() - 1)
		values := []uint64{0, 1, sign, sign - 1, sign + 1, 0x3fb999993dcccccd}
		if typ.IsFloat() { // sign - 1 would be a NaN, whose payload is not kept
			values[3] = typ.FromFloat(-1 / typ.Float(0))
		}
		for _, bits := range values {
			b.Emit(ir.Value{Op: ir.Print, Text: "%v", Args: []*ir.Value{b.Const(typ, bits)}})
		}
	}
	b.Emit(ir.Value{Op: ir.Panic, Text: awkward})
	k := b.Finish()
	text := k.String()
	if strings.ContainsFunc(text, func(r rune) bool { return r == '`' || r == '\r' || r > '~' }) {
		t.Errorf("this cannot stand in a raw string:\n%s", text)
	}
	parsed, err := ir.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	sameInstrs := slices.EqualFunc(slices.Collect(parsed.Instrs()), slices.Collect(k.Instrs()), func(x, y *ir.Value) bool {
		return x.Op == y.Op && x.Type == y.Type && x.Imm == y.Imm && x.Text == y.Text
	})
	if !sameInstrs || parsed.Name != awkward || parsed.Blocks[0].Terminator().Pos != b.At {
		t.Errorf("got\n%s\nwant\n%s", parsed, text)
	}
}

func TestUnknownVersion(t *testing.T) {
	for _, version := range []int{0, ir.Version + 1} {
		_, err := ir.Parse(fmt.Sprintf("braid-ir %d with more words\nand a new syntax\n", version))
		if e, ok := errors.AsType[*ir.VersionError](err); !ok || e.Found != version || !strings.Contains(err.Error(), "update Braid or run go generate") {
			t.Errorf("version %d gives %v", version, err)
		}
	}
}

// checkParse returns whether text is valid, in which case it must print as text that is too.
func checkParse(t *testing.T, text string) bool {
	k, err := ir.Parse(text)
	if err != nil {
		return false
	}
	printed := k.String()
	if again, err := ir.Parse(printed); err != nil || again.String() != printed {
		t.Fatalf("%q prints as\n%s\nand that as\n%v\nwith error %v", text, printed, again, err)
	}
	return true
}

func FuzzParse(f *testing.F) {
	for _, text := range shortCorpus(f) {
		f.Add(text)
	}
	for _, m := range mistakes {
		f.Add(strings.Replace(valid, m.old, m.new, 1))
	}
	f.Fuzz(func(t *testing.T, text string) { checkParse(t, text) })
}

// mutant returns one of some texts with a word or a line, or two, deleted, replaced or inserted.
func mutant(r *rand.Rand, texts []string) string {
	separator := " "
	if r.IntN(3) == 0 {
		separator = "\n"
	}
	splitAny := func() []string {
		text := texts[r.IntN(len(texts))]
		return strings.Split(strings.ReplaceAll(text, "\n", " \n "), separator)
	}
	parts := splitAny()
	for range 1 + r.IntN(2) {
		donor := parts
		if r.IntN(2) == 0 {
			donor = splitAny()
		}
		var inserted []string
		if r.IntN(4) > 0 {
			inserted = []string{donor[r.IntN(len(donor))]}
		}
		at := r.IntN(len(parts))
		deleted := r.IntN(2)
		parts = slices.Replace(parts, at, at+deleted, inserted...)
	}
	return strings.Join(parts, separator)
}

// Swapping whole words and lines gets further into the verifier than changing bytes does.
func TestParseSurvivesMutation(t *testing.T) {
	const trials = 20_000
	texts := shortCorpus(t)
	r := rand.New(rand.NewPCG(1, 2))
	accepted := 0
	for range trials {
		if checkParse(t, mutant(r, texts)) {
			accepted++
		}
	}
	if accepted < trials/50 || accepted > trials/2 {
		t.Errorf("%d of %d mutants are valid, so they test little", accepted, trials)
	}
}
