package peers

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// limitRate runs r at most once in each [Interval] for a key. A request that
// comes sooner is requeued without reaching r, so it is not counted as a reconcile.
func limitRate(r reconcile.Reconciler) reconcile.Reconciler {
	var started sync.Map // reconcile.Request to time.Time; the queue never runs one key twice at once
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if last, ok := started.Load(req); ok {
			if wait := Interval - time.Since(last.(time.Time)); wait > 0 {
				return reconcile.Result{RequeueAfter: wait}, nil
			}
		}
		started.Store(req, time.Now())
		return r.Reconcile(ctx, req)
	})
}
