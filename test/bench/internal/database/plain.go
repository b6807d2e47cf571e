package database

import (
	"context"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/examples/bench/internal/database/api"
)

const fieldOwner = client.FieldOwner("database-operator")

// Updating is a Store on controller-runtime alone. It compares with the cache,
// and sends an update only if something differs.
type Updating struct{ Client client.Client }

func (s Updating) get(ctx context.Context, key client.ObjectKey) (*api.Database, error) {
	db := &api.Database{}
	return db, s.Client.Get(ctx, key, db)
}

func (s Updating) ensure(ctx context.Context, child client.Object) error {
	want := child.DeepCopyObject().(client.Object)
	_, err := controllerutil.CreateOrUpdate(ctx, s.Client, child, func() error {
		merge(child, want)
		return nil
	})
	return err
}

func (s Updating) setStatus(ctx context.Context, db *api.Database, status api.DatabaseStatus) error {
	if db.Status == status {
		return nil
	}
	db.Status = status
	return s.Client.Status().Update(ctx, db)
}

// merge copies what the operator owns and may change. It leaves the server's
// defaults alone, or every reconcile would find a difference.
func merge(have, want client.Object) {
	have.SetLabels(want.GetLabels())
	switch have := have.(type) {
	case *corev1.ConfigMap:
		have.Data = want.(*corev1.ConfigMap).Data
	case *corev1.Secret:
		have.Data = want.(*corev1.Secret).Data
	case *corev1.Service:
		spec := want.(*corev1.Service).Spec
		have.Spec.Selector, have.Spec.Ports = spec.Selector, spec.Ports
	case *api.BackupSchedule:
		spec := want.(*api.BackupSchedule).Spec
		have.Spec.Cron, have.Spec.Claims = spec.Cron, spec.Claims
	case *appsv1.StatefulSet:
		spec := want.(*appsv1.StatefulSet).Spec
		have.Spec.Replicas = spec.Replicas
		mergeTemplate(&have.Spec.Template, spec.Template)
	case *appsv1.Deployment:
		spec := want.(*appsv1.Deployment).Spec
		have.Spec.Replicas = spec.Replicas
		mergeTemplate(&have.Spec.Template, spec.Template)
	}
}

func mergeTemplate(have *corev1.PodTemplateSpec, want corev1.PodTemplateSpec) {
	if !equality.Semantic.DeepDerivative(want, *have) {
		*have = want
	}
}

// Applying is [Updating], except that it applies every child each time, as
// Kubernetes advises controllers to.
type Applying struct{ Updating }

func (s Applying) ensure(ctx context.Context, child client.Object) error {
	gvk, err := s.Client.GroupVersionKindFor(child)
	if err != nil {
		return err
	}
	child.GetObjectKind().SetGroupVersionKind(gvk)
	body, err := json.Marshal(child)
	if err != nil {
		return err
	}
	return s.Client.Patch(ctx, child, client.RawPatch(types.ApplyPatchType, body), fieldOwner, client.ForceOwnership)
}
