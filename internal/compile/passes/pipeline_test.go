package passes

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func TestThroughEndsAtTheNamedPass(t *testing.T) {
	pipeline := Specialisation("", false)
	if got, want := pipeline.Through("unroll").Names(), []string{"apply-proof", "simplify", "tabulate", "unroll"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := pipeline.Through("missing"); got != nil {
		t.Errorf("an unknown name gives %v", got.Names())
	}
}

func TestTheVerifierNamesThePassThatIsWrong(t *testing.T) {
	dropFirst := func(k *ir.Kernel) *ir.Kernel {
		k = k.Clone()
		k.Blocks[0].Instrs = k.Blocks[0].Instrs[1:]
		return k
	}
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "the output of drop-first is wrong") {
			t.Errorf("the pipeline ends with %s", message)
		}
	}()
	Pipeline{{"simplify", Simplify}, {"drop-first", dropFirst}}.Run(parse(t, "b0:\nv0 = index i64 0\ncheckdivisor v0\nreturn"))
}

// A local counts towards the limit only if it is still in memory after tidying.
func TestTidyAppliesLimitsToItsResult(t *testing.T) {
	tidy := func(offset ir.Op) error {
		b := ir.NewBuilder(&ir.Kernel{Rank: 1})
		huge := b.Declare(ir.Param{Role: ir.Local, Bytes: 2 * ir.MaxLocalBytes})
		b.Emit(ir.Value{Op: ir.Store, Param: huge, Args: []*ir.Value{b.Op(offset, ir.I64), b.Const(ir.U8, 1)}})
		b.Op(ir.Return, ir.Void)
		_, err := Tidy(b.Finish())
		return err
	}
	if err := tidy(ir.Const); err != nil {
		t.Errorf("a constant offset gives %v", err)
	}
	if _, isLimit := errors.AsType[*ir.LimitError](tidy(ir.Index)); !isLimit {
		t.Errorf("a variable offset gives %v", tidy(ir.Index))
	}
}
