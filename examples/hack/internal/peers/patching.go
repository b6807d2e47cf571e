package peers

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/internal/controller"
	"github.com/opsgen/opsgen/examples/internal/desired"
	"github.com/opsgen/opsgen/examples/internal/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// patching is the example operator with Create and PatchSpec for its children.
type patching struct {
	client  client.Client
	monitor controller.Monitor
}

func (r patching) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	sites := ops.Websites(r.client)
	site, err := sites.Get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !site.DeletionTimestamp.IsZero() { // no child is written, so this is the example's work
		return OpsgenApply.Reconciler(r.client, r.monitor).Reconcile(ctx, req)
	}
	if err := sites.AddFinalizer(ctx, site, webv1.Finalizer); err != nil {
		return ctrl.Result{}, err
	}

	configMaps, deployments, services := ops.ConfigMaps(r.client), ops.Deployments(r.client), ops.Services(r.client)
	_, configErr := createOr(ctx, configMaps, desired.ConfigMap(site), func(have, want *corev1.ConfigMap) error {
		return configMaps.Patch(ctx, have, func(c *corev1.ConfigMap) { mergeConfigMap(c, want) })
	})
	deployment, deploymentErr := createOr(ctx, deployments, desired.Deployment(site), func(have, want *appsv1.Deployment) error {
		return deployments.PatchSpec(ctx, have, func(s *appsv1.DeploymentSpec) { mergeDeploymentSpec(s, &want.Spec) })
	})
	_, serviceErr := createOr(ctx, services, desired.Service(site), func(have, want *corev1.Service) error {
		return services.PatchSpec(ctx, have, func(s *corev1.ServiceSpec) { mergeServiceSpec(s, &want.Spec) })
	})
	if err := errors.Join(configErr, deploymentErr, serviceErr); err != nil {
		return ctrl.Result{}, err
	}

	seen := desired.Observed{Site: site, Deployment: deployment}
	seen.RegisteredAt, seen.RegisterErr = r.monitor.Register(ctx, site)
	return ctrl.Result{}, errors.Join(seen.RegisterErr, sites.PatchStatus(ctx, site, seen.SetStatus))
}

// operations is what the generated types have in common.
type operations[P client.Object] interface {
	Get(context.Context, client.ObjectKey) (P, error)
	Create(context.Context, P, ...write.Option) error
	Patch(context.Context, P, func(P), ...write.Option) error
}

// createOr creates want, or patches the stored child's labels and calls patch.
func createOr[P client.Object](ctx context.Context, kind operations[P], want P, patch func(have, want P) error) (P, error) {
	have, err := kind.Get(ctx, client.ObjectKeyFromObject(want))
	if apierrors.IsNotFound(err) {
		return want, kind.Create(ctx, want)
	}
	if err == nil {
		err = kind.Patch(ctx, have, func(o P) { o.SetLabels(want.GetLabels()) })
	}
	if err != nil {
		return have, err
	}
	return have, patch(have, want)
}
