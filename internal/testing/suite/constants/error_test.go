package constants

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid/kernel"
)

var (
	errNegative = errors.New("negative")
	errAlike    = errors.New("negative")
	errSame     = errNegative
	errorOf     = [...]error{nil, errAlike, errors.New("")}
)

func checked(n int) (int, error) {
	switch {
	case n < 0:
		return 0, errNegative
	case n < len(errorOf):
		return 1, errorOf[n]
	case n%2 == 1:
		return 2, errors.New("odd")
	}
	return n, nil
}

//braid:kernel
func sortErrors(i kernel.Index, out [][4]byte) {
	n, err := checked(i - 1)
	out[i] = [4]byte{byte(n), bit(err != nil), bit(err == errSame), bit(errAlike == err)} //nolint:errorlint // kernels have no errors.Is
}

func TestErrors(t *testing.T) { agree(t, 7, sortErrors, sortErrorsOp) }

//braid:kernel
func panicWithError(choice int, out *int) {
	var err error
	*out, err = checked(choice - 1)
	panic(err)
}

func TestPanicsWithErrors(t *testing.T) { faultsAlike(t, 5, panicWithError, panicWithErrorOp) }
