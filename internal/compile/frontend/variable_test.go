package frontend

import "testing"

func TestVariablesThatAreNotConstantsAreRefused(t *testing.T) { checkRefusals(t, "variables") }
