// Package peers names the ways of building a controller that the demo and the
// benchmark compare, and sets each of them up.
package peers

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/opsctrl"
)

// Peer is one way to build an operator.
type Peer string

// The peers.
const (
	Stock       Peer = "stock"          // controller-runtime's builder; writes only what differs
	Apply       Peer = "apply"          // Stock, but applies every child each time
	Predicate   Peer = "predicate"      // Stock with GenerationChangedPredicate
	RateLimited Peer = "rate-limited"   // Stock with at most one reconcile of a key in each Interval
	Defaults    Peer = "opsgen"         // opsgen's builder and typed clients
	OnePass     Peer = "opsgen-onepass" // with OnePass()
	Tuned       Peer = "opsgen-tuned"   // with OnePass() and CoalesceStatus(Interval)
)

// All lists the peers in the order in which they are shown.
var All = []Peer{Stock, Apply, Predicate, RateLimited, Defaults, OnePass, Tuned}

// Interval is the same for [RateLimited] and [Tuned], so that neither wins by waiting longer.
const Interval = time.Second

// IsOpsgen reports whether p is under test, as opposed to a baseline.
func (p Peer) IsOpsgen() bool { return p == Defaults || p == OnePass || p == Tuned }

// DelayAfterWrite is how long after a write p may run a reconcile that no event asked for.
func (p Peer) DelayAfterWrite() time.Duration {
	if p == Defaults {
		return 3 * time.Second // a follow-up
	}
	return 0
}

// DelayAfterReconcile is how long after a reconcile p may hold back the next.
func (p Peer) DelayAfterReconcile() time.Duration {
	if p == RateLimited || p == Tuned {
		return Interval
	}
	return 0
}

// Register adds a controller to mgr that runs r for a kind and its children.
func (p Peer) Register(mgr ctrl.Manager, kind client.Object, children []client.Object, r reconcile.Reconciler) error {
	if p.IsOpsgen() {
		return p.registerOpsgen(mgr, kind, children, r)
	}
	var options []builder.ForOption
	switch p {
	case Predicate:
		// On children the predicate would hide their status. It also hides the
		// event that follows a 409, so this peer has to retry.
		options = append(options, builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	case RateLimited:
		r = limitRate(ignoreConflicts(r))
	default:
		r = ignoreConflicts(r)
	}
	b := ctrl.NewControllerManagedBy(mgr).For(kind, options...)
	for _, child := range children {
		b.Owns(child)
	}
	return b.Complete(r)
}

func (p Peer) registerOpsgen(mgr ctrl.Manager, kind client.Object, children []client.Object, r reconcile.Reconciler) error {
	b := opsctrl.NewControllerManagedBy(mgr).For(kind)
	for _, child := range children {
		b.Owns(child)
	}
	switch p {
	case OnePass:
		b.OnePass()
	case Tuned:
		b.OnePass().CoalesceStatus(Interval)
	}
	return b.Complete(r)
}

// ignoreConflicts spares r the retry after a 409, which means that the cache is
// stale and a newer event is on its way.
func ignoreConflicts(r reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		result, err := r.Reconcile(ctx, req)
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
			return result, nil
		}
		return result, err
	})
}
