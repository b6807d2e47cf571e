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
)

//go:generate go tool controller-gen rbac:roleName=website-operator paths=. output:rbac:dir=../../config/rbac

const owner = client.FieldOwner("website-operator")

// Monitor is the system outside the cluster that probes sites.
type Monitor interface {
	Register(ctx context.Context, site *webv1.Website) (at time.Time, err error)
	Deregister(ctx context.Context, site *webv1.Website) error
}

// WebsiteReconciler keeps a ConfigMap, a Deployment and a Service for each Website.
type WebsiteReconciler struct {
	Client  client.Client
	Monitor Monitor
}

// +kubebuilder:rbac:groups=web.example.com,resources=websites,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=web.example.com,resources=websites/status,verbs=patch
// +kubebuilder:rbac:groups=web.example.com,resources=websites/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=configmaps;services,verbs=get;list;watch;create;patch

// Reconcile states the whole desired state on every pass. A write that would
// change nothing is not sent, and one that is sent causes no further pass.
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

	// Each write refreshes its object, so deployment gains the live status.
	deployment := desired.Deployment(site)
	if err := errors.Join(
		ops.ConfigMaps(r.Client).ServerSideApply(ctx, desired.ConfigMap(site), owner),
		ops.Deployments(r.Client).ServerSideApply(ctx, deployment, owner),
		ops.Services(r.Client).ServerSideApply(ctx, desired.Service(site), owner),
	); err != nil {
		return ctrl.Result{}, err
	}

	// A failure goes into the status, and is still retried with backoff.
	seen := desired.Observed{Site: site, Deployment: deployment}
	seen.RegisteredAt, seen.RegisterErr = r.Monitor.Register(ctx, site)
	return ctrl.Result{}, errors.Join(seen.RegisterErr, sites.PatchStatus(ctx, site, seen.SetStatus))
}

// SetupWithManager differs from kubebuilder's in one word: opsctrl for ctrl.
func (r *WebsiteReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return opsctrl.NewControllerManagedBy(mgr).
		For(&webv1.Website{}).
		Owns(&corev1.ConfigMap{}).
		Owns(&appsv1.Deployment{}).
		Owns(&corev1.Service{}).
		Complete(r)
}
