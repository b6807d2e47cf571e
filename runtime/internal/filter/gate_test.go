package filter

import (
	"strings"
	"testing"
	"time"

	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/window"
)

func onePass(c *Config) { c.FollowUps = false }

// wakingWrite makes a pass write a pod, ask for another pass, and get no event for it.
func (s *sim) wakingWrite(p *Pass, name string) {
	s.version++
	w := &window.Write{Object: podName(name), UID: string(s.uid(name)), Result: "2", Effect: window.Wakes}
	p.Sending(w.Object)
	p.Answered(w, nil)
}

func TestTheGateOpensWithTheWritesEvent(t *testing.T) {
	simulate(t, onePass, func(s *sim) {
		s.each(func(p *Pass, n int) {
			if n == 0 {
				s.lag = 2 * second
				s.write(p, "own")
			}
		})
		s.foreign(0, "own", editSpec)
		s.queue.Add(theKey)
		s.wantPasses(time.Hour, 0, 2*second)
		if len(s.log) > 0 {
			s.Errorf("logged %s", <-s.log)
		}
	})
}

func TestTheGateOpensSoonAfterALaterEventOfAnotherObject(t *testing.T) {
	simulate(t, onePass, func(s *sim) {
		s.each(func(p *Pass, n int) {
			if n == 0 {
				s.wakingWrite(p, "hidden")
			}
		})
		s.foreign(0, "own", editSpec)
		s.foreign(second, "unrelated", editSpec)
		s.wantPasses(time.Hour, 0, second+retryDelay)
	})
}

func TestTheGateOpensAtTheDeadlineAndSaysSoOnce(t *testing.T) {
	for name, c := range map[string]struct {
		cause string
		stale bool
	}{"hidden": {"selector", false}, "own": {`"the watch is lagging`, true}} {
		t.Run(name, func(t *testing.T) {
			simulate(t, onePass, func(s *sim) {
				defer memory.Forget(podName(name), s.uid(name))
				s.each(func(p *Pass, n int) {
					if n < 2 {
						s.wakingWrite(p, name)
					}
				})
				s.foreign(0, "own", editSpec)
				s.wantPasses(time.Minute, 0, deadline, 2*deadline)
				if len(s.log) != 1 {
					s.Fatalf("logged %d lines, want 1", len(s.log))
				}
				if line := <-s.log; !strings.Contains(line, c.cause) || !strings.Contains(line, "Pod ns/"+name) {
					s.Errorf("logged %s", line)
				}
				if got := memory.Of(podName(name), s.uid(name)).Stale; got != c.stale {
					s.Errorf("the cached copy counts as stale: %t", got)
				}
			})
		})
	}
}

func TestAnEchoAfterTheDeadlineWakesItsKey(t *testing.T) {
	simulate(t, onePass, func(s *sim) {
		s.each(func(p *Pass, n int) {
			if n == 0 {
				s.lag = deadline + second
				s.write(p, "child")
			}
		})
		s.foreign(0, "own", editSpec)
		s.wantPasses(time.Hour, 0, deadline+second)
	})
}
