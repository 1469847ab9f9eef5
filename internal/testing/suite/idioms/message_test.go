package idioms

import (
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

var errOdd = errors.New("odd")

func halve(n int) (int, error) {
	if n%2 != 0 {
		return 0, errOdd
	}
	if n > 10 {
		return 0, fmt.Errorf("%d is too large", n)
	}
	return n / 2, nil
}

//braid:kernel
func complain(x []int, how int) {
	switch how {
	case 0:
		panic(fmt.Sprintf("row %d of %v", x[0], x))
	case 1:
		panic("bad " + strconv.Itoa(x[0]) + " rows")
	case 2:
		panic(fmt.Errorf("row %d: %w", x[0], errOdd))
	case 3:
		panic(x[0])
	case 4:
		panic(fmt.Sprint(x[how]))
	}
	if _, err := halve(x[0]); err != nil {
		panic("halving: " + err.Error())
	}
}

func TestFormattedPanicsAreFaults(t *testing.T) {
	reasons := []struct{ inGo, compiled string }{
		{"row 7 of [7]", "row %d of %v"},
		{"bad 7 rows", "bad %v rows"},
		{"row 7: odd", "row %d: %w"},
		{": 7", "a value of type int"},
		{"index out of range [4]", "index out of range [4]"},
		{"halving: odd", "halving: %v"},
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		for how, reason := range reasons {
			want := reason.inGo
			if RunsIR(dev) {
				want = reason.compiled
			}
			faults(t, Run(t, dev, complainOp(Array(t, dev, []int{7}), how)), want)
		}
		OK(t, Run(t, dev, complainOp(Array(t, dev, []int{8}), len(reasons))))
	})
}

//braid:kernel
func classifyErrors(i kernel.Index, in, out []int) {
	half, err := halve(in[i])
	switch {
	case errors.Is(err, errOdd):
		out[i] = -1
	case err != nil:
		out[i] = -2
	default:
		out[i] = half
	}
}

func TestFormattedErrorsCanBeTested(t *testing.T) {
	agree(t, upTo(14), classifyErrors, classifyErrorsOp)
}
