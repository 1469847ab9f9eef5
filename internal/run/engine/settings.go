package engine

import (
	"os"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/runner"
)

// DefaultSettings returns the settings that BRAID_OPT, BRAID_CONDITIONALS and BRAID_CHECK ask for.
func DefaultSettings() (runner.Settings, error) {
	settings := runner.Settings{Optimises: true}
	if text := strings.TrimSpace(os.Getenv("BRAID_OPT")); text != "" {
		on, err := strconv.ParseBool(text)
		settings.Optimises = on
		if err != nil {
			return settings, errs.Invalid("BRAID_OPT is %q; want 0 or 1", text)
		}
	}

	steering := strings.ToLower(strings.TrimSpace(os.Getenv("BRAID_CONDITIONALS")))
	if steering != "" && steering != "device" && steering != "host" {
		return settings, errs.Invalid("BRAID_CONDITIONALS is %q; want device or host", steering)
	}
	settings.HostSteers = steering == "host"

	check := strings.ToLower(strings.TrimSpace(os.Getenv("BRAID_CHECK")))
	if check != "" && check != "nan" {
		return settings, errs.Invalid("BRAID_CHECK is %q; want nan, or nothing", check)
	}
	settings.ChecksFinite = check == "nan"
	return settings, nil
}
