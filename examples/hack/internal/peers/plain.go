package peers

import (
	"context"
	"encoding/json"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/internal/controller"
	"github.com/opsgen/opsgen/examples/internal/desired"
)

// plain is the operator on controller-runtime alone.
type plain struct {
	client  client.Client
	monitor controller.Monitor
	peer    Peer
}

func (r plain) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	err := r.reconcile(ctx, req.NamespacedName)
	// A 409 means that a newer event is on its way, so a retry would be a wasted
	// pass. The predicate may hide that event, and the scaffold does not think of it.
	if (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)) && r.peer != Predicate && r.peer != Scaffold {
		err = nil
	}
	return ctrl.Result{}, err
}

func (r plain) reconcile(ctx context.Context, key client.ObjectKey) error {
	site := &webv1.Website{}
	if err := r.client.Get(ctx, key, site); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !site.DeletionTimestamp.IsZero() {
		if err := r.monitor.Deregister(ctx, site); err != nil || !controllerutil.RemoveFinalizer(site, webv1.Finalizer) {
			return err
		}
		return client.IgnoreNotFound(r.client.Update(ctx, site))
	}
	if controllerutil.AddFinalizer(site, webv1.Finalizer) {
		if err := r.client.Update(ctx, site); err != nil {
			return err
		}
	}

	_, configErr := ensure(ctx, r, desired.ConfigMap(site), &corev1.ConfigMap{}, mergeConfigMap)
	deployment, deploymentErr := ensure(ctx, r, desired.Deployment(site), &appsv1.Deployment{}, mergeDeployment)
	_, serviceErr := ensure(ctx, r, desired.Service(site), &corev1.Service{}, mergeService)
	if err := errors.Join(configErr, deploymentErr, serviceErr); err != nil {
		return err
	}

	seen := desired.Observed{Site: site, Deployment: deployment}
	seen.RegisteredAt, seen.RegisterErr = r.monitor.Register(ctx, site)
	before := site.Status.DeepCopy()
	seen.SetStatus(&site.Status)
	if r.peer != Scaffold && equality.Semantic.DeepEqual(before, &site.Status) {
		return seen.RegisterErr
	}
	return errors.Join(seen.RegisterErr, r.client.Status().Update(ctx, site))
}

// ensure makes the child match want and returns it as stored. have is empty.
func ensure[P client.Object](ctx context.Context, r plain, want, have P, merge func(have, want P)) (P, error) {
	if r.peer.Applies() {
		return want, apply(ctx, r.client, want)
	}
	switch err := r.client.Get(ctx, client.ObjectKeyFromObject(want), have); {
	case apierrors.IsNotFound(err):
		return want, r.client.Create(ctx, want)
	case err != nil:
		return have, err
	}
	before := have.DeepCopyObject()
	have.SetLabels(want.GetLabels())
	merge(have, want)
	if equality.Semantic.DeepEqual(before, have) {
		return have, nil
	}
	return have, r.client.Update(ctx, have)
}

// apply sends the whole intent on every pass, as Kubernetes advises controllers to.
func apply(ctx context.Context, c client.Client, obj client.Object) error {
	gvk, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return err
	}
	obj.GetObjectKind().SetGroupVersionKind(gvk)
	body, err := json.Marshal(obj)
	if err != nil {
		return err
	}
	return c.Patch(ctx, obj, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner("website-operator"), client.ForceOwnership)
}
