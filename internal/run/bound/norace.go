//go:build !race

package bound

// A raceWatch matters only to the race detector; see race.go.
type raceWatch struct{}

func (*raceWatch) start(Area) {}
func (*raceWatch) wait()      {}
