package plan

// This file lets other code stand in for a kernel's Go function while that would not do what its IR says.

import "slices"

// ForHost returns the launch as the CPU must run it now. That is l itself,
// unless its code or that of a part has a substitute; see [Code].
func (l *Launch) ForHost() *Launch {
	if l.Parts != nil {
		return l.partsForHost()
	}
	if l.Code.Substitute == nil {
		return l
	}
	substitute := l.Code.Substitute()
	if substitute == nil {
		return l
	}
	changed := *l
	changed.Code = substitute
	return &changed
}

// partsForHost is [Launch.ForHost] for a fused launch.
func (l *Launch) partsForHost() *Launch {
	for i, part := range l.Parts {
		current := part.ForHost()
		if current == part.Launch {
			continue
		}
		changed := *l
		changed.Parts = slices.Clone(l.Parts)
		changed.Parts[i].Launch = current
		codes := slices.Clone(l.Code.parts)
		codes[i] = current.Code
		changed.Code = FusedCode(l.Code.IR, codes)
		l = &changed
	}
	return l
}
