package chaos

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/opsgen/opsgen/runtime/opstest"
)

// A round is three waves of foreign changes under some faults, and then a check
// at rest. A later change repairs a lost one, so rounds are short and many.
type round struct {
	lag time.Duration
	// flaky loses responses, and answers with 429 and 500.
	flaky bool
	// upset strikes during the second wave.
	upset upset
	// duel replaces the waves with one change to each object, and one more during
	// the pass that follows. No other event then makes up for a lost one.
	duel bool
}

type upset string

const (
	cutWatches     upset = "cut watches"
	forcedRelist   upset = "forced relist"
	managerRestart upset = "manager restart"
	serverRestart  upset = "API server restart"
	// frozenCache lasts past the gate's deadline.
	frozenCache upset = "frozen cache"
)

func (r round) String() string {
	if r.duel {
		return fmt.Sprintf("duel, lag %v", r.lag)
	}
	return fmt.Sprintf("lag %v, flaky %t, upset %q", r.lag, r.flaky, r.upset)
}

func (r round) reach() reach {
	switch r.upset {
	case serverRestart, frozenCache:
		return editsOnly
	case forcedRelist, cutWatches: // client-go relists if a watch is cut early
		return oldChildren
	}
	return anything
}

// play runs a round, and returns what is wrong at rest.
func (s *site) play(r round, restartServer func() error) error {
	listsBefore := s.lists.Load()
	s.wire.Delay(r.lag)
	removeRaces, removeFaults := s.race(r.reach()), func() {}
	if r.flaky {
		removeFaults = s.fail()
	}
	var err error
	if wave := func() error { return s.wave(r.reach(), *burst, 2) }; r.duel {
		err = s.wave(r.reach(), 1, 1)
	} else {
		err = errors.Join(wave(), s.strike(r.upset, wave, restartServer), wave())
	}
	if err == nil {
		err = s.settle()
	}
	removeRaces()
	removeFaults()
	s.wire.Delay(0)
	s.tally.add("operator writes", len(s.wire.Requests().Writes()))
	s.wire.Reset()
	s.tally.add("objects checked at rest", len(s.subjects))
	s.tally.add("objects checked at rest: in mode "+s.mode(), len(s.subjects))

	// A list reconciles every object, and so repairs whatever was lost before it.
	switch relisted := s.lists.Load() > listsBefore; {
	case err != nil:
		return err
	case !relisted && r.upset == forcedRelist:
		return errors.New("no informer relisted")
	case relisted && r.upset == "":
		return errors.New("an informer relisted, so the round proves nothing")
	case !relisted:
		s.tally.add("objects checked at rest: with no relist or restart in the round", len(s.subjects))
	}
	if r.upset == "" || r.upset == managerRestart || r.upset == frozenCache {
		return nil
	}
	// An informer may still owe a relist, and client-go doubles its pause before
	// each until that outlasts the gate. So the next round gets new informers.
	s.stop()
	if err := s.restart(); err != nil {
		return err
	}
	return s.settle()
}

func (s *site) strike(u upset, wave, restartServer func() error) error {
	switch u {
	case cutWatches:
		return together(wave, func() error { s.wire.Cut(); return nil })
	case forcedRelist:
		defer s.wire.Pause()()
		defer s.wire.Relist()
	case frozenCache:
		defer s.wire.Pause()()
		defer time.Sleep(gateDeadline + time.Second)
	case managerRestart:
		s.stop()
		return errors.Join(wave(), s.restart())
	case serverRestart:
		return together(wave, restartServer)
	}
	return wave()
}

// wave changes every object, from several writers at once.
func (s *site) wave(r reach, changes, races int) error {
	const writers = 3
	var jobs []func() error
	for names := range slices.Chunk(slices.Sorted(maps.Keys(s.subjects)), (len(s.subjects)+writers-1)/writers) {
		jobs = append(jobs, func() (err error) {
			for _, name := range names {
				subject := s.subjects[name]
				subject.mu.Lock()
				for range changes {
					_, failure := subject.change(s.t.Context(), r)
					err = errors.Join(err, failure)
				}
				subject.races = races
				subject.mu.Unlock()
			}
			return err
		})
	}
	return together(jobs...)
}

// race makes foreign changes just before the operator's writes reach the server,
// and just before their responses come back: where a filter could take them for its own.
func (s *site) race(r reach) (remove func()) {
	return s.wire.Intercept(opstest.Request{}, func(req opstest.Request, send func() int) error {
		name, _, _ := strings.Cut(req.Name, "-") // a child's name begins with its Gadget's
		subject := s.subjects[name]
		if subject == nil || !req.IsWrite() {
			return nil
		}
		subject.mu.Lock()
		defer subject.mu.Unlock()
		if subject.races == 0 || subject.dice.IntN(2) == 0 {
			return nil
		}
		subject.races--
		if subject.dice.IntN(3) == 0 {
			send()
		}
		if made, err := subject.change(s.t.Context(), r); err != nil {
			s.t.Error(err)
		} else if made {
			s.tally.add(foreignChanges+": during a write by the operator", 1)
		}
		return nil
	})
}

var faults = []string{"lost response", "429", "500 after the write", "500 instead of the write"}

// fail spoils one in eight of the operator's requests, informers' aside.
func (s *site) fail() (remove func()) {
	var mu sync.Mutex
	return s.wire.Intercept(opstest.Request{}, func(req opstest.Request, send func() int) error {
		mu.Lock()
		roll := s.dice.IntN(8 * len(faults))
		mu.Unlock()
		if roll >= len(faults) || req.Verb == "list" || req.Verb == "watch" {
			return nil
		}
		fault := faults[roll]
		s.tally.add("fault: "+fault, 1)
		if fault == "429" {
			return apierrors.NewTooManyRequests(fault, 0)
		}
		if !strings.Contains(fault, "instead") {
			send()
		}
		if fault == "lost response" {
			return opstest.ErrLost
		}
		return apierrors.NewInternalError(errors.New(fault))
	})
}

func together(jobs ...func() error) error {
	errs := make([]error, len(jobs))
	var wg sync.WaitGroup
	for i, job := range jobs {
		wg.Go(func() { errs[i] = job() })
	}
	wg.Wait()
	return errors.Join(errs...)
}
