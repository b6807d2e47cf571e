// Package website holds what the benchmark adds to the example operator: the
// same operator on plain controller-runtime, and monitors that misbehave.
package website

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/internal/controller"
	"github.com/opsgen/opsgen/examples/internal/desired"
)

// ChildKinds returns an empty object of each kind that a Website owns.
func ChildKinds() []client.Object {
	return []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}, &corev1.Service{}, &appsv1.Deployment{}}
}

// Plain is the example's reconciler on controller-runtime alone. It compares
// with the cache, and writes only what differs.
type Plain struct {
	Client  client.Client
	Monitor controller.Monitor
}

// Reconcile implements reconcile.Reconciler.
func (r Plain) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	site := &webv1.Website{}
	if err := r.Client.Get(ctx, req.NamespacedName, site); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	if !site.DeletionTimestamp.IsZero() {
		if err := r.Monitor.Deregister(ctx, site); err != nil {
			return ctrl.Result{}, err
		}
		if !controllerutil.RemoveFinalizer(site, webv1.Finalizer) {
			return ctrl.Result{}, nil
		}
		return ctrl.Result{}, client.IgnoreNotFound(r.Client.Update(ctx, site))
	}
	if controllerutil.AddFinalizer(site, webv1.Finalizer) {
		if err := r.Client.Update(ctx, site); err != nil {
			return ctrl.Result{}, err
		}
	}

	deployment, err := r.reconcileChildren(ctx, site)
	if err != nil {
		return ctrl.Result{}, err
	}

	seen := desired.Observed{Site: site, Deployment: deployment}
	seen.RegisteredAt, seen.RegisterErr = r.Monitor.Register(ctx, site)
	before := site.Status.DeepCopy()
	seen.SetStatus(&site.Status)
	if equality.Semantic.DeepEqual(before, &site.Status) {
		return ctrl.Result{}, seen.RegisterErr
	}
	return ctrl.Result{}, errors.Join(seen.RegisterErr, r.Client.Status().Update(ctx, site))
}

func (r Plain) reconcileChildren(ctx context.Context, site *webv1.Website) (*appsv1.Deployment, error) {
	secret := desired.Secret(site)
	if _, err := controllerutil.CreateOrUpdate(ctx, r.Client, secret, func() error {
		return errors.Join(desired.EnsureSessionKey(secret), ctrl.SetControllerReference(site, secret, r.Client.Scheme()))
	}); err != nil {
		return nil, err
	}
	pages := desired.Pages(site)
	for _, page := range pages {
		if err := ensure(ctx, r.Client, site, page, mergePage); err != nil {
			return nil, err
		}
	}
	if err := ensure(ctx, r.Client, site, desired.Service(site), mergeService); err != nil {
		return nil, err
	}
	deployment := desired.Deployment(site)
	if err := ensure(ctx, r.Client, site, deployment, mergeDeployment); err != nil {
		return nil, err
	}
	return deployment, r.prune(ctx, site, pages)
}

func (r Plain) prune(ctx context.Context, site *webv1.Website, keep []*corev1.ConfigMap) error {
	var pages corev1.ConfigMapList
	if err := r.Client.List(ctx, &pages, client.InNamespace(site.Namespace), client.MatchingLabels(desired.Selector(site))); err != nil {
		return err
	}
	for _, page := range pages.Items {
		kept := slices.ContainsFunc(keep, func(k *corev1.ConfigMap) bool { return k.Name == page.Name })
		if kept || !metav1.IsControlledBy(&page, site) || !page.DeletionTimestamp.IsZero() {
			continue
		}
		if err := r.Client.Delete(ctx, &page, client.Preconditions{UID: &page.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// ensure makes the stored child match, and leaves the stored object in child.
func ensure[T client.Object](ctx context.Context, c client.Client, site *webv1.Website, child T, merge func(have, want T)) error {
	want := child.DeepCopyObject().(T)
	_, err := controllerutil.CreateOrUpdate(ctx, c, child, func() error {
		child.SetLabels(want.GetLabels())
		merge(child, want)
		return ctrl.SetControllerReference(site, child, c.Scheme())
	})
	return err
}

// The merge functions leave the server's defaults alone, or every reconcile would find a difference.

func mergePage(have, want *corev1.ConfigMap) { have.Data = want.Data }

func mergeService(have, want *corev1.Service) {
	have.Spec.Selector, have.Spec.Ports = want.Spec.Selector, want.Spec.Ports
}

func mergeDeployment(have, want *appsv1.Deployment) {
	have.Spec.Replicas = want.Spec.Replicas
	if !equality.Semantic.DeepDerivative(want.Spec.Template, have.Spec.Template) {
		have.Spec.Template = want.Spec.Template
	}
	// DeepDerivative overlooks items dropped from the end of a list.
	have.Spec.Template.Spec.Volumes[0].Projected.Sources = want.Spec.Template.Spec.Volumes[0].Projected.Sources
}
