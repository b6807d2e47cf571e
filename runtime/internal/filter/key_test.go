package filter

import (
	"testing"
	"time"
)

func coalescing(c *Config) { c.CoalesceStatus = 10 * second }

func TestCoalescing(t *testing.T) {
	simulate(t, coalescing, func(s *sim) {
		s.foreign(0, "child", editSpec)
		for t := second; t <= 15*second; t += 500 * ms {
			s.foreign(t+ms, "child", editStatus)
		}
		// The first is not delayed and the last is not lost, and after a quiet interval it all starts afresh.
		s.foreign(time.Minute, "child", editStatus)
		s.wantPasses(time.Hour, 0, second+ms, 11*second+ms, 21*second+ms, time.Minute)
	})
}

func TestOtherEventsAreNotCoalescedAndStandInForThoseThatWere(t *testing.T) {
	simulate(t, coalescing, func(s *sim) {
		s.foreign(0, "own", editSpec)
		s.foreign(1*second, "child", editSpec)
		s.foreign(2*second, "child", editStatus)
		s.foreign(3*second, "child", editStatus)
		s.foreign(4*second, "own", editStatus)
		s.foreign(5*second, "child", editSpec)
		s.wantPasses(time.Hour, 0, 1*second, 2*second, 4*second, 5*second)
	})
}

func TestAKeyIsForgottenOnceNothingIsDue(t *testing.T) {
	for name, c := range map[string]struct {
		tune   func(*Config)
		writes int
		// kept is how long after the second pass the key is still needed.
		kept time.Duration
	}{
		"no write":                         {nil, 0, 0},
		"a write, until the deadline":      {onePass, 2, deadline},
		"a follow-up beyond the deadline":  {func(c *Config) { c.Deadline = second }, 2, 3 * second},
		"a status event, for the interval": {coalescing, 0, 10 * second},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c.tune, func(s *sim) {
				s.steps(c.writes)
				s.foreign(0, "child", editSpec)
				s.foreign(0, "child", editStatus)
				if c.kept > 0 {
					s.wantKeys(c.kept-ms, 1)
				}
				s.wantKeys(c.kept, 0)
			})
		})
	}
}
