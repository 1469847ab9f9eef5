package ir

import "testing"

// Without this, scheduling a kernel takes time that grows with the square of its checks.
func TestAChainOfReplacementsIsFollowedOnce(t *testing.T) {
	chain := []*Value{{ID: 0}, {ID: 1}, {ID: 2}, {ID: 3}}
	links, last := chain[:len(chain)-1], chain[len(chain)-1]
	s := Substitution{}
	for i, v := range links {
		s[v] = chain[i+1]
	}
	if got := s.Of(chain[0]); got != last {
		t.Fatalf("v0 is replaced by v%d, want v%d", got.ID, last.ID)
	}
	for _, v := range links {
		if s[v] != last {
			t.Errorf("v%d still leads to v%d", v.ID, s[v].ID)
		}
	}
	if s[last] != nil {
		t.Errorf("the last value has got a replacement")
	}
}
