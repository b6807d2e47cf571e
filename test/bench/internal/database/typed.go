package database

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/examples/bench/internal/database/api"
	"github.com/opsgen/opsgen/examples/bench/internal/database/ops"
)

// Typed is a Store on opsgen's generated clients.
type Typed struct{ Client client.Client }

func (s Typed) get(ctx context.Context, key client.ObjectKey) (*api.Database, error) {
	return ops.Databases(s.Client).Get(ctx, key)
}

func (s Typed) ensure(ctx context.Context, child client.Object) error {
	switch child := child.(type) {
	case *corev1.ConfigMap:
		return ops.ConfigMaps(s.Client).ServerSideApply(ctx, child, fieldOwner)
	case *corev1.Secret:
		return ops.Secrets(s.Client).ServerSideApply(ctx, child, fieldOwner)
	case *corev1.Service:
		return ops.Services(s.Client).ServerSideApply(ctx, child, fieldOwner)
	case *api.BackupSchedule:
		return ops.BackupSchedules(s.Client).ServerSideApply(ctx, child, fieldOwner)
	case *appsv1.StatefulSet:
		return ops.StatefulSets(s.Client).ServerSideApply(ctx, child, fieldOwner)
	case *appsv1.Deployment:
		return ops.Deployments(s.Client).ServerSideApply(ctx, child, fieldOwner)
	case *batchv1.Job:
		return ops.Jobs(s.Client).ServerSideApply(ctx, child, fieldOwner)
	}
	return fmt.Errorf("a Database has no child of type %T", child)
}

func (s Typed) setStatus(ctx context.Context, db *api.Database, status api.DatabaseStatus) error {
	return ops.Databases(s.Client).PatchStatus(ctx, db, func(stored *api.DatabaseStatus) { *stored = status })
}
