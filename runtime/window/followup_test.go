package window_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/opsgen/opsgen/runtime/window"
)

func changing(object, path string) window.Outcome {
	return window.Outcome{FollowUp: true, Work: []window.Work{{Object: window.Object{Name: object}, Path: path}}}
}

func TestWhenAFollowUpIsDue(t *testing.T) {
	fresh, followed := &window.Write{}, &window.Write{Followed: true}
	foreign := window.Outcome{Foreign: true}
	for name, c := range map[string]struct {
		echoOf   *window.Write
		outcome  window.Outcome
		progress window.Progress
		due      bool
	}{
		"a dropped echo":                 {fresh, foreign, window.Settled, true},
		"a requeue's dropped echo":       {fresh, window.Outcome{}, window.Settled, true},
		"no echo":                        {nil, foreign, window.Settled, false},
		"the echo of an earlier pass":    {followed, foreign, window.Settled, false},
		"a retry is enough":              {fresh, window.Outcome{Retried: true}, window.Settled, false},
		"a follow-up that found work":    {fresh, changing("a", "phase"), window.Stepped, true},
		"a follow-up that moved a time":  {fresh, window.Outcome{FollowUp: true}, window.Settled, false},
		"a follow-up that worked, fails": {fresh, edited(changing("a", "phase"), func(o *window.Outcome) { o.Retried = true }), window.Stepped, false},
	} {
		for _, late := range []bool{false, true} {
			for eager, wantDelay := range map[bool]time.Duration{false: window.FollowUpDelay, true: 0} {
				var f window.FollowUps
				drop := func(now bool) {
					if now && c.echoOf != nil {
						f.Dropped(c.echoOf)
					}
				}
				f.Begin()
				drop(!late)
				if _, due := f.Next(eager); due {
					t.Errorf("%s: due before the pass has ended", name)
				}
				progress := f.End(c.outcome)
				drop(late)
				if delay, due := f.Next(eager); progress != c.progress || due != c.due || due && delay != wantDelay {
					t.Errorf("%s, late %t, eager %t: progress %d, due %t after %v", name, late, eager, progress, due, delay)
				}
				drop(true)
				if _, due := f.Next(eager); due {
					t.Errorf("%s: due twice for one pass", name)
				}
			}
		}
	}
}

func TestAnotherPassTakesTheFollowUpsPlace(t *testing.T) {
	var f window.FollowUps
	f.Dropped(&window.Write{})
	f.Begin()
	f.End(window.Outcome{Foreign: true})
	if _, due := f.Next(true); due {
		t.Error("a follow-up is due for a write that the next pass has seen")
	}
}

// writingPass runs a pass whose echo is dropped, in a controller that is known to work in steps.
func writingPass(f *window.FollowUps, o window.Outcome) (window.Progress, time.Duration) {
	f.Begin()
	f.Dropped(&window.Write{})
	progress := f.End(o)
	delay, _ := f.Next(true)
	return progress, delay
}

func TestStepsAreToldFromLoops(t *testing.T) {
	const never = -1
	counter := changing("a", "count")
	// interrupted is a counter with another pass after every few follow-ups.
	interrupted := func(by window.Outcome) func(int) window.Outcome {
		return func(i int) window.Outcome {
			if i%5 == 4 {
				return by
			}
			return counter
		}
	}
	for name, c := range map[string]struct {
		pass    func(i int) window.Outcome
		loopsAt int
	}{
		"a counter":                     {func(int) window.Outcome { return counter }, window.FreeRepeats},
		"two objects in turn":           {func(i int) window.Outcome { return changing(strconv.Itoa(i%2), "count") }, window.FreeRepeats + 1},
		"a list that grows":             {func(i int) window.Outcome { return changing("a", strconv.Itoa(i)) }, window.MaxSteps + window.FreeRepeats},
		"a new child each time":         {func(i int) window.Outcome { return changing(strconv.Itoa(i), "created") }, never},
		"someone else's changes":        {interrupted(window.Outcome{Foreign: true}), never},
		"a follow-up that has no work":  {interrupted(window.Outcome{FollowUp: true}), never},
		"a requeue does not end a loop": {interrupted(window.Outcome{}), window.FreeRepeats + 2},
	} {
		var f window.FollowUps
		loopsAt := never
		for i := range 4 * window.MaxSteps {
			progress, delay := writingPass(&f, c.pass(i))
			if progress == window.BeganLooping {
				loopsAt = i
			}
			if (delay > 0) != (loopsAt != never) {
				t.Fatalf("%s: pass %d is followed after %v, and the loop began at %d", name, i, delay, loopsAt)
			}
		}
		if loopsAt != c.loopsAt {
			t.Errorf("%s: the loop began at pass %d, want %d", name, loopsAt, c.loopsAt)
		}
	}
}

func TestALoopBacksOffToAMinuteUntilSomeoneElseAsks(t *testing.T) {
	var f window.FollowUps
	var delays []time.Duration
	for range 200 {
		if progress, delay := writingPass(&f, changing("a", "count")); progress != window.Stepped {
			delays = append(delays, delay/time.Second)
		}
	}
	if got, want := slices.Compact(delays), []time.Duration{1, 2, 4, 8, 16, 32, 60}; !slices.Equal(got, want) {
		t.Errorf("the delays are %d seconds, want %d", got, want)
	}
	if _, delay := writingPass(&f, window.Outcome{Foreign: true}); delay != 0 {
		t.Errorf("after someone else's change, the delay is %v", delay)
	}
}
