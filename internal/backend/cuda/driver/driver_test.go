package driver

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid/internal/errs"
)

func TestAnOldDriverNamesTheVersionNeeded(t *testing.T) {
	if err := SwitchVersion.Require("Switch", SwitchVersion); err != nil {
		t.Errorf("the version needed is refused: %v", err)
	}
	err := Version(12040).Require("Switch", SwitchVersion)
	want := errs.UnsupportedError{Feature: "Switch", Needs: "a driver for CUDA 12.8", Found: "CUDA 12.4"}
	if got, ok := errors.AsType[*errs.UnsupportedError](err); !ok || *got != want || !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got error %v, want %v", err, &want)
	}
}
