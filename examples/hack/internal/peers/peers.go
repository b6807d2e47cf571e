// Package peers is the Website operator written each way that the demo and the
// benchmark compare. All of them take the desired state from the example.
package peers

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/internal/controller"
	"github.com/opsgen/opsgen/examples/internal/desired"
	"github.com/opsgen/opsgen/examples/internal/ops"
	"github.com/opsgen/opsgen/internal/testenv"
	"github.com/opsgen/opsgen/runtime/opsctrl"
)

// Peer is one way to write the operator.
type Peer string

// Each plain peer from Compare to Apply is the one before with one improvement.
const (
	Scaffold       Peer = "scaffold"             // updates status on every pass and retries every error
	Compare        Peer = "compare"              // writes only what differs
	ReadYourWrites Peer = "read-your-writes"     // with EnableReadYourWritesConsistency
	Apply          Peer = "apply"                // with server-side apply for children
	Predicate      Peer = "generation-predicate" // ReadYourWrites with GenerationChangedPredicate
	OpsgenApply    Peer = "opsgen-apply"         // the example operator itself
	OpsgenPatch    Peer = "opsgen-patch"         // opsgen with Create and PatchSpec
)

// All lists the peers in the order in which they are shown.
var All = []Peer{Scaffold, Compare, ReadYourWrites, Apply, Predicate, OpsgenApply, OpsgenPatch}

// IsOpsgen reports whether p is under test, as opposed to a baseline.
func (p Peer) IsOpsgen() bool { return p == OpsgenApply || p == OpsgenPatch }

// Applies reports whether p writes children by server-side apply.
func (p Peer) Applies() bool { return p == Apply || p == OpsgenApply }

// ClientOptions returns the options for the client of p's manager.
func (p Peer) ClientOptions() client.Options {
	if p != ReadYourWrites && p != Apply && p != Predicate {
		return client.Options{}
	}
	// Before controller-runtime v0.25 these peers get the ordinary client.
	cache, _ := testenv.ReadYourWrites()
	return client.Options{Cache: cache}
}

// Reconciler returns p's reconciler.
func (p Peer) Reconciler(c client.Client, m controller.Monitor) reconcile.Reconciler {
	switch p {
	case OpsgenApply:
		return &controller.WebsiteReconciler{Client: c, Monitor: m}
	case OpsgenPatch:
		return patching{c, m}
	}
	return plain{c, m, p}
}

// Register sets up p's watches for r.
func (p Peer) Register(mgr ctrl.Manager, r reconcile.Reconciler) error {
	if p.IsOpsgen() {
		return opsctrl.NewControllerManagedBy(mgr).For(&webv1.Website{}).
			Owns(&corev1.ConfigMap{}).Owns(&appsv1.Deployment{}).Owns(&corev1.Service{}).Complete(r)
	}
	// The predicate is on the Website alone. On children it would hide drift too.
	var opts []builder.ForOption
	if p == Predicate {
		opts = append(opts, builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	}
	return ctrl.NewControllerManagedBy(mgr).For(&webv1.Website{}, opts...).
		Owns(&corev1.ConfigMap{}).Owns(&appsv1.Deployment{}).Owns(&corev1.Service{}).Complete(r)
}

// EnsureGenerated gives site one child with a generated name, as a ReplicaSet
// does pods. The server cannot refuse a second, so a stale cache duplicates it.
func (p Peer) EnsureGenerated(ctx context.Context, c client.Client, site *webv1.Website) error {
	labels := desired.Selector(site)
	where := []client.ListOption{client.InNamespace(site.Namespace), client.MatchingLabels(labels)}
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: site.Namespace, GenerateName: site.Name + "-", Labels: labels,
		OwnerReferences: desired.ChildMeta(site).OwnerReferences,
	}}
	if p.IsOpsgen() {
		if have, err := ops.ConfigMaps(c).List(ctx, where...); err != nil || len(have.Items) > 0 {
			return err
		}
		return ops.ConfigMaps(c).Create(ctx, child)
	}
	var have corev1.ConfigMapList
	if err := c.List(ctx, &have, where...); err != nil || len(have.Items) > 0 {
		return err
	}
	return c.Create(ctx, child)
}
