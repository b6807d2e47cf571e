package driver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/opsgen/opsgen/examples/bench/internal/operator"
	"github.com/opsgen/opsgen/examples/bench/internal/peers"
)

// A trial is one peer going through one scenario.
type trial struct {
	cluster
	peer      peers.Peer
	namespace string // if set before run, it already holds the objects
	users     users
	operator  *operator.Process
}

func (t *trial) run(ctx context.Context) (results []Result, err error) {
	existing := t.Objects
	if t.namespace == "" {
		existing = 0
		if t.namespace, err = t.newNamespace(ctx); err != nil {
			return nil, err
		}
	}
	t.users = t.newUsers()
	if err := t.startOperator(ctx); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.operator.Stop()) }()
	if err := t.setUp(ctx, existing); err != nil {
		return nil, fmt.Errorf("setup: %w", err)
	}

	for _, step := range t.Steps {
		counts, err := t.measure(ctx, step)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", step, err)
		}
		results = append(results, Result{t.peer, step, counts})
	}
	return results, nil
}

func (t *trial) startOperator(ctx context.Context) error {
	process, err := operator.Start(ctx, operator.Config{
		App: t.App, Quirk: t.Quirk, Peer: t.peer, Kubeconfig: t.kubeconfig, Namespace: t.namespace, Debug: t.options.Debug,
	})
	if err == nil {
		t.operator = process
	}
	return err
}

// setUp leaves the operator at rest, with nothing counted and the scenario's delays in force.
func (t *trial) setUp(ctx context.Context, existing int) error {
	if err := t.awaitReconciles(ctx, existing); err != nil {
		return err
	}
	if _, err := t.awaitRest(ctx, time.Now()); err != nil {
		return err
	}
	for _, step := range t.Setup {
		counts, err := t.measure(ctx, step)
		if err != nil {
			return err
		}
		if counts.Wrong() {
			return fmt.Errorf("%s left %d objects wrong and %d duplicates", step, counts.Missed, counts.Duplicates)
		}
	}
	if _, err := t.operator.TakeTally(); err != nil {
		return err
	}
	return t.operator.Slow(t.Delays)
}

func (t *trial) measure(ctx context.Context, step Step) (Counts, error) {
	made, err := t.begin(ctx, step)
	if err != nil {
		return Counts{}, err
	}
	found, err := t.awaitOutcome(ctx)
	if err != nil {
		return Counts{}, err
	}
	lastWrite, err := t.lastWrite(made.focus)
	if err != nil {
		return Counts{}, err
	}
	tally, err := t.operator.TakeTally()
	if step != Restart && step != Resync { // whose lists are the informers'
		tally.Reads += tally.Lists
	}
	return Counts{
		Steps: 1, Changes: made.count,
		Reconciles: tally.Reconciles, Writes: tally.Writes, Conflicts: tally.Conflicts, Reads: tally.Reads,
		Missed: found.missed, Duplicates: found.duplicates,
		LastWrite: max(lastWrite.Sub(made.start), 0),
	}, err
}

func (t *trial) begin(ctx context.Context, step Step) (changes, error) {
	all := changes{count: t.Objects, start: time.Now()}
	switch step {
	case Resync:
		return all, t.operator.Resync()
	case Restart:
		if err := t.operator.Stop(); err != nil {
			return all, err
		}
		if err := t.startOperator(ctx); err != nil {
			return all, err
		}
		return all, t.awaitReconciles(ctx, t.Objects)
	}
	return t.users.change(ctx, step)
}

// lastWrite says when the operator last wrote the named object or its children, or else any object.
func (t *trial) lastWrite(name string) (time.Time, error) {
	if name != "" {
		return t.operator.LastWriteTo(name)
	}
	activity, err := t.operator.Activity()
	return activity.LastWrite, err
}
