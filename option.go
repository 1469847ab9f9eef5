package braid

import "github.com/braid-gpu/braid/internal/run/engine"

// An Option changes how [Open] sets a device up. The zero Option changes nothing.
type Option struct{ apply func(*engine.Settings) }

// Optimise turns the optimiser on or off. Without this option it is on, unless the
// environment variable BRAID_OPT is 0. [Exec.Explain] tells what it does.
func Optimise(on bool) Option { return Option{func(s *engine.Settings) { s.Optimises = on }} }

func settingsOf(opts []Option) (engine.Settings, error) {
	s, err := engine.DefaultSettings()
	for _, o := range opts {
		if o.apply != nil {
			o.apply(&s)
		}
	}
	return s, err
}
