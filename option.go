package braid

import (
	"github.com/braid-gpu/braid/internal/run/engine"
	"github.com/braid-gpu/braid/internal/run/runner"
)

// An Option changes how [Open] sets a device up. The zero Option changes nothing.
type Option struct{ apply func(*runner.Settings) }

// Optimise turns the optimiser on or off. Without this option it is on, unless the
// environment variable BRAID_OPT is 0. [Exec.Explain] tells what it does.
func Optimise(on bool) Option { return Option{func(s *runner.Settings) { s.Optimises = on }} }

func settingsOf(opts []Option) (runner.Settings, error) {
	s, err := engine.DefaultSettings()
	for _, o := range opts {
		if o.apply != nil {
			o.apply(&s)
		}
	}
	return s, err
}
