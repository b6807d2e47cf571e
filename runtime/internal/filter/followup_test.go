package filter

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// steps is a reconciler whose first passes each make one change.
func (s *sim) steps(count int) {
	s.each(func(p *Pass, n int) {
		if n < count {
			s.write(p, "own", "status.phase")
		}
	})
}

func TestAFollowUpComesThreeSecondsAfterADroppedEcho(t *testing.T) {
	for _, lag := range []time.Duration{0, second} {
		simulate(t, nil, func(s *sim) {
			s.steps(1)
			s.lag = lag
			s.foreign(0, "own", editSpec)
			s.wantPasses(time.Hour, lag, 2*lag+3*second)
			if len(s.findings) > 0 {
				s.Errorf("got the finding %v", <-s.findings)
			}
		})
	}
}

func TestNoFollowUpWithoutAWriteOrUnderOnePass(t *testing.T) {
	for writes, tune := range []func(*Config){nil, func(c *Config) { c.FollowUps = false }} {
		simulate(t, tune, func(s *sim) {
			s.steps(writes)
			s.foreign(0, "own", editSpec)
			s.wantPasses(time.Hour, 0)
		})
	}
}

func TestAnyOtherPassTakesTheFollowUpsPlace(t *testing.T) {
	simulate(t, nil, func(s *sim) {
		s.steps(1)
		s.foreign(0, "own", editSpec)
		s.foreign(second, "own", editSpec)
		s.wantPasses(time.Hour, 0, second)
	})
}

func TestFollowUpsRunAtOnceAfterOneHasFoundWork(t *testing.T) {
	simulate(t, nil, func(s *sim) {
		s.steps(3)
		s.foreign(0, "own", editSpec)
		s.wantPasses(time.Hour, 0, 3*second, 3*second, 3*second)
		if len(s.findings) != 1 || (<-s.findings).Loop {
			s.Error("want one finding for the one place, and no loop")
		}
	})
}

func TestTwentyChildrenWaitOnlyForTheCache(t *testing.T) {
	simulate(t, func(c *Config) { c.Eager = true }, func(s *sim) {
		s.each(func(p *Pass, n int) {
			if n < 20 {
				s.write(p, fmt.Sprint("child", n), "created")
			}
		})
		s.lag = 10 * ms
		s.foreign(0, "own", editSpec)
		if got := s.passesBy(time.Hour); len(got) != 21 || got[20] != 21*s.lag {
			s.Errorf("passes began at %v, want 21 that are %v apart", got, s.lag)
		}
	})
}

func TestATimestampHeartbeatCostsTwoPasses(t *testing.T) {
	simulate(t, nil, func(s *sim) {
		s.each(func(p *Pass, _ int) { s.write(p, "own") })
		s.foreign(0, "own", editSpec)
		s.wantPasses(time.Hour, 0, 3*second)
	})
}

func TestACounterHeartbeatDecays(t *testing.T) {
	simulate(t, nil, func(s *sim) {
		s.each(func(p *Pass, _ int) { s.write(p, "own", "status.count") })
		s.foreign(0, "own", editSpec)
		if got := s.passesBy(12 * second); len(got) > 15 {
			s.Errorf("%d passes in 12 s, want at most 15", len(got))
		}
		got := s.passesBy(5 * time.Minute)
		for i, want := range []float64{1, 2, 4, 8, 16, 32, 60, 60, 60} {
			if gap := got[10+i] - got[9+i]; gap.Seconds() != want {
				s.Errorf("pass %d came after %v, want %v s", 10+i, gap, want)
			}
		}
		if len(s.findings) != 1 || !(<-s.findings).Loop {
			s.Error("want one finding, of a loop")
		}

		// Someone else's change is not kept waiting, and ends the backoff.
		s.foreign(5*time.Minute, "own", editSpec)
		if after := s.passesBy(5 * time.Minute); len(after) < len(got)+2 {
			s.Errorf("after a foreign change, passes began at %v", after[len(got):])
		}
	})
}

func TestAnErrorsBackoffHolds(t *testing.T) {
	for _, eager := range []bool{false, true} {
		simulate(t, func(c *Config) { c.Eager = eager }, func(s *sim) {
			s.reconcile = func(p *Pass, _ int) (reconcile.Result, error) {
				s.write(p, "own", "status.message")
				return reconcile.Result{}, errors.New("failing")
			}
			s.foreign(0, "own", editSpec)
			s.wantPasses(100*second, 0, 10*second, 30*second, 70*second)
		})
	}
}

func TestAFollowUpKeepsTheEarlierRequeue(t *testing.T) {
	for name, c := range map[string]struct{ first, followUp, want time.Duration }{
		"the follow-up asks for none":   {time.Minute, 0, time.Minute},
		"it asks for the same interval": {time.Minute, time.Minute, time.Minute},
		"it asks for a sooner one":      {time.Minute, second, 4 * second},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, nil, func(s *sim) {
				s.reconcile = func(p *Pass, n int) (reconcile.Result, error) {
					if n == 0 {
						s.write(p, "own")
					}
					return reconcile.Result{RequeueAfter: map[int]time.Duration{0: c.first, 1: c.followUp}[n]}, nil
				}
				s.foreign(0, "own", editSpec)
				s.wantPasses(time.Hour, 0, 3*second, c.want)
			})
		})
	}
}
