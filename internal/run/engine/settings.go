package engine

import (
	"os"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/errs"
)

// Settings are how a device runs its work.
type Settings struct {
	Optimises  bool
	HostSteers bool // every branch and loop
}

// DefaultSettings returns those that BRAID_OPT and BRAID_CONDITIONALS ask for.
func DefaultSettings() (s Settings, err error) {
	s.Optimises = true
	if text := strings.TrimSpace(os.Getenv("BRAID_OPT")); text != "" {
		if s.Optimises, err = strconv.ParseBool(text); err != nil {
			return s, errs.Invalid("BRAID_OPT is %q; want 0 or 1", text)
		}
	}
	switch text := strings.ToLower(strings.TrimSpace(os.Getenv("BRAID_CONDITIONALS"))); text {
	case "host":
		s.HostSteers = true
	case "", "device":
	default:
		return s, errs.Invalid("BRAID_CONDITIONALS is %q; want device or host", text)
	}
	return s, nil
}
