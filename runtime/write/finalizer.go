package write

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// AddFinalizer adds a finalizer to the stored object, keeping the others.
func AddFinalizer(ctx context.Context, k Kind, obj client.Object, name string, opts ...Option) error {
	op, err := beginWrite(ctx, k, obj, toMetadata, opts)
	if err != nil {
		return err
	}
	return op.patch(ctx, change{written: onlyPart("finalizers"), edit: func(want client.Object) error {
		controllerutil.AddFinalizer(want, name)
		return nil
	}})
}

// RemoveFinalizer removes a finalizer from the stored object, keeping the
// others. It succeeds if the object is already gone.
func RemoveFinalizer(ctx context.Context, k Kind, obj client.Object, name string, opts ...Option) error {
	op, err := beginWrite(ctx, k, obj, toMetadata, opts)
	if err != nil {
		return err
	}
	err = op.patch(ctx, change{
		written: onlyPart("finalizers"),
		edit: func(want client.Object) error {
			controllerutil.RemoveFinalizer(want, name)
			return nil
		},
		// Deletion moves the generation by itself, and Delete refreshes nothing.
		despite: func(stored client.Object) bool {
			return obj.GetDeletionTimestamp() == nil && stored.GetDeletionTimestamp() != nil &&
				stored.GetGeneration() == obj.GetGeneration()+1
		},
	})
	if op.gone(err) {
		controllerutil.RemoveFinalizer(obj, name)
		return nil
	}
	return err
}

// gone reports whether err means that the caller's object no longer exists.
func (op *operation) gone(err error) bool { return apierrors.IsNotFound(err) || op.replaced }
