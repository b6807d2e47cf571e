// Package controller reconciles Websites.
package controller

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/internal/desired"
	"github.com/opsgen/opsgen/examples/internal/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/write"
)

//go:generate go tool controller-gen rbac:roleName=website-operator paths=. output:rbac:dir=../../config/rbac

const owner = client.FieldOwner("website-operator")

// Monitor is the system outside the cluster that probes sites.
type Monitor interface {
	Register(ctx context.Context, site *webv1.Website) (at time.Time, err error)
	Deregister(ctx context.Context, site *webv1.Website) error
}

// WebsiteReconciler keeps a Secret, a Service, a Deployment and a ConfigMap a page for each Website.
type WebsiteReconciler struct {
	Client  client.Client
	Monitor Monitor
}

// +kubebuilder:rbac:groups=web.example.com,resources=websites,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=web.example.com,resources=websites/status,verbs=patch
// +kubebuilder:rbac:groups=web.example.com,resources=websites/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=secrets;services,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;patch;delete

// Reconcile states the whole desired state each time. A write that would change
// nothing is not sent, and of the rest only a delete causes another reconcile.
func (r *WebsiteReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	sites := ops.Websites(r.Client)
	site, err := sites.Get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	if !site.DeletionTimestamp.IsZero() {
		if err := r.Monitor.Deregister(ctx, site); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, sites.RemoveFinalizer(ctx, site, webv1.Finalizer)
	}
	if err := sites.AddFinalizer(ctx, site, webv1.Finalizer); err != nil {
		return ctrl.Result{}, err
	}

	deployment, err := r.reconcileChildren(ctx, site)
	if err != nil {
		return ctrl.Result{}, err
	}

	// A failure goes into the status, and is still retried with backoff.
	seen := desired.Observed{Site: site, Deployment: deployment}
	seen.RegisteredAt, seen.RegisterErr = r.Monitor.Register(ctx, site)
	return ctrl.Result{}, errors.Join(seen.RegisterErr, sites.PatchStatus(ctx, site, seen.SetStatus))
}

// reconcileChildren returns the Deployment as stored, with its status.
func (r *WebsiteReconciler) reconcileChildren(ctx context.Context, site *webv1.Website) (*appsv1.Deployment, error) {
	controlled := write.ControlledBy(site)
	if _, err := ops.Secrets(r.Client).CreateOrPatch(ctx, desired.Secret(site), desired.EnsureSessionKey, controlled); err != nil {
		return nil, err
	}
	configMaps, pages := ops.ConfigMaps(r.Client), desired.Pages(site)
	for _, page := range pages {
		if err := configMaps.ServerSideApply(ctx, page, owner, controlled); err != nil {
			return nil, err
		}
	}
	if err := ops.Services(r.Client).ServerSideApply(ctx, desired.Service(site), owner, controlled); err != nil {
		return nil, err
	}
	deployment := desired.Deployment(site)
	if err := ops.Deployments(r.Client).ServerSideApply(ctx, deployment, owner, controlled); err != nil {
		return nil, err
	}
	// Old pages go last, when new pods no longer mount them.
	return deployment, configMaps.Prune(ctx, site, pages, client.InNamespace(site.Namespace), client.MatchingLabels(desired.Selector(site)))
}

// SetupWithManager uses opsctrl's builder in place of controller-runtime's.
// OnePass promises that Reconcile finishes its work each time, so opsgen runs
// no follow-up to check.
func (r *WebsiteReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return opsctrl.NewControllerManagedBy(mgr).
		For(&webv1.Website{}).
		Owns(&corev1.Secret{}).
		Owns(&corev1.ConfigMap{}).
		Owns(&corev1.Service{}).
		Owns(&appsv1.Deployment{}).
		OnePass().
		Complete(r)
}
