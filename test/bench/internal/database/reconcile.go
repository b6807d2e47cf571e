// Package database is an operator whose children run pods, and which mirrors
// their status. Its reconcilers write through a [Store], so that every peer
// shares their logic.
package database

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/examples/bench/internal/database/api"
)

// A Store is one way to read and write the cluster.
type Store interface {
	get(ctx context.Context, key client.ObjectKey) (*api.Database, error)
	// ensure makes the stored child match, and leaves the stored object in child.
	ensure(ctx context.Context, child client.Object) error
	setStatus(ctx context.Context, db *api.Database, status api.DatabaseStatus) error
}

// AllAtOnce returns a reconciler that does all that it can each time.
func AllAtOnce(store Store) reconcile.Reconciler { return reconciler{store, everything} }

// InSteps returns a reconciler that takes one step, records the next in the
// status, and relies on that write's event to run again.
func InSteps(store Store) reconcile.Reconciler { return reconciler{store, nextStep} }

type reconciler struct {
	store Store
	work  func(context.Context, Store, *api.Database) (api.DatabaseStatus, error)
}

func (r reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	db, err := r.store.get(ctx, req.NamespacedName)
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	status, err := r.work(ctx, r.store, db)
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, r.store.setStatus(ctx, db, status)
}

func everything(ctx context.Context, store Store, db *api.Database) (api.DatabaseStatus, error) {
	if err := ensureAll(ctx, store, settings(db)); err != nil {
		return db.Status, err
	}
	return mirrorWorkloads(ctx, store, db)
}

func nextStep(ctx context.Context, store Store, db *api.Database) (api.DatabaseStatus, error) {
	status := db.Status
	switch {
	case status.ObservedGeneration != db.Generation:
		status.ObservedGeneration, status.Phase = db.Generation, api.Configuring
		return status, nil
	case status.Phase == api.Configuring:
		status.Phase = api.Deploying
		return status, ensureAll(ctx, store, settings(db))
	case status.Phase == api.Deploying:
		status.Phase = api.Progressing
		return status, ensureAll(ctx, store, newWorkloads(db).objects())
	}
	return mirrorWorkloads(ctx, store, db)
}

func mirrorWorkloads(ctx context.Context, store Store, db *api.Database) (api.DatabaseStatus, error) {
	w := newWorkloads(db)
	if err := ensureAll(ctx, store, w.objects()); err != nil {
		return db.Status, err
	}
	return w.status(db), nil
}

func ensureAll(ctx context.Context, store Store, children []client.Object) error {
	for _, child := range children {
		if err := store.ensure(ctx, child); err != nil {
			return err
		}
	}
	return nil
}
