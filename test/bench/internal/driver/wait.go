package driver

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/opsgen/opsgen/examples/bench/internal/operator"
)

const (
	poll = 20 * time.Millisecond
	// quiet is how long an operator must do nothing, with no event or timer due, to be at rest.
	quiet = 300 * time.Millisecond
	// timeout ends a run in which an operator never comes to rest.
	timeout = 5 * time.Minute
)

// awaitOutcome returns once the operator is at rest and the cluster is right,
// or the operator has been idle for so long that it will stay wrong.
func (t *trial) awaitOutcome(ctx context.Context) (faults, error) {
	if t.Quirk.Restless() {
		time.Sleep(Window)
		return t.users.check(ctx)
	}
	// With kube-controller-manager, an idle operator may be waiting for a rollout.
	patience := time.Second
	if t.PodStartup > 0 {
		patience = 20 * time.Second
	}
	changed := time.Now()
	for {
		before, err := t.awaitRest(ctx, changed)
		if err != nil {
			return faults{}, err
		}
		found, err := t.users.check(ctx)
		if err != nil {
			return faults{}, err
		}
		after, err := t.operator.Activity()
		if err != nil {
			return faults{}, err
		}
		stillAtRest := after.Running == 0 && after.Reconciles == before.Reconciles
		if stillAtRest && (found.missed == 0 || time.Since(t.restsAt(after, changed)) > patience) {
			return found, nil
		}
		time.Sleep(quiet) // so that the checks do not load the server
	}
}

func (t *trial) awaitRest(ctx context.Context, changed time.Time) (operator.Activity, error) {
	return t.await(ctx, "the operator to come to rest", func(a operator.Activity) bool {
		return a.Running == 0 && time.Now().After(t.restsAt(a, changed))
	})
}

// restsAt returns the time by which every event has arrived and every timer of
// the peer's has fired, so that follow-ups and held-back reconciles are counted.
func (t *trial) restsAt(a operator.Activity, changed time.Time) time.Time {
	last := changed
	for _, due := range []time.Time{a.LastWrite.Add(t.peer.DelayAfterWrite()), a.LastReconcile.Add(t.peer.DelayAfterReconcile())} {
		if due.After(last) {
			last = due
		}
	}
	return last.Add(t.Delays.Lag + quiet)
}

// awaitReconciles waits for a new process to go through the n objects that it found.
func (t *trial) awaitReconciles(ctx context.Context, n int) error {
	_, err := t.await(ctx, "the first reconciles", func(a operator.Activity) bool { return a.Reconciles >= n })
	return err
}

func (t *trial) await(ctx context.Context, what string, done func(operator.Activity) bool) (operator.Activity, error) {
	var activity operator.Activity
	err := wait.PollUntilContextTimeout(ctx, poll, timeout, true, func(context.Context) (ok bool, err error) {
		activity, err = t.operator.Activity()
		return done(activity), err
	})
	if err != nil {
		return activity, fmt.Errorf("wait for %s: %w", what, err)
	}
	return activity, nil
}
