package plan

import "testing"

func TestOnlyACallerInAHurryGoesWithoutAnAnswer(t *testing.T) {
	const steps = fullAllowance / 10
	var cache launchCache[int]
	computed := 0
	ask := func(question int, inHurry bool) bool {
		answer := cache.get(appendInts(nil, question), inHurry, func() (*int, int) {
			computed++
			return &question, steps
		})
		if answer != nil && *answer != question {
			t.Fatalf("the answer to %d is %d", question, *answer)
		}
		return answer != nil
	}

	const questions = 3 * steps * launchesPerStep
	for question := range questions {
		ask(question, true)
	}
	if want := fullAllowance/steps + 3; computed < want || computed > want+1 {
		t.Errorf("%d answers were computed, want about %d: the allowance, and three that were earned", computed, want)
	}
	before := computed
	if !ask(0, true) || computed != before {
		t.Error("the first answer has been lost")
	}
	for question := range 4 * cachedLaunches { // which must replace each other
		if !ask(-question, false) {
			t.Fatal("a caller that is in no hurry has no answer")
		}
	}
}

// What a cache forgets decides how its allowance is spent, so that must be the same in every run.
func TestEveryRunForgetsTheSameAnswers(t *testing.T) {
	var cache launchCache[int]
	computed := 0
	for range 2 {
		for tile := range cachedLaunches / 2 {
			cache.get(appendInts(nil, 1024*tile, 1024*(tile+1), 1<<20), true, func() (*int, int) {
				computed++
				return nil, 1
			})
		}
	}
	if forgotten := computed - cachedLaunches/2; forgotten != 3 {
		t.Errorf("%d answers were forgotten, and 3 in other runs", forgotten)
	}
}
