package engine

import "github.com/braid-gpu/braid/internal/plan"

// move carries out a transfer. Back ends know only slices without gaps, so the
// elements of one that has them go through a packed copy.
func (l *lane) move(t *plan.Transfer) error {
	if t.Only == nil {
		return l.queue.Transfer(t)
	}
	packed := &plan.Transfer{View: t.View, Slice: plan.HostBytes(t.View.Len() * t.View.Elem), Download: t.Download}
	if !t.Download {
		err := l.gate.Pass(func() { t.EachRow(packed.Slice, func(inSlice, inPacked []byte) { copy(inPacked, inSlice) }) })
		if err != nil {
			return err
		}
		return l.queue.Transfer(packed)
	}
	if err := l.queue.Transfer(packed); err != nil {
		return err
	}
	return l.gate.Pass(func() { t.EachRow(packed.Slice, func(inSlice, inPacked []byte) { copy(inSlice, inPacked) }) })
}
