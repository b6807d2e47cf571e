package write

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// Create creates obj. Where the server drops a new object's status, obj keeps
// it, ready for UpdateStatus.
func (c Client[T]) Create(ctx context.Context, obj T, opts ...Option) error {
	w, err := c.begin(ctx, method{"Create", "create", mainSections, "FieldOwner ControlledBy"}, obj, opts)
	if err != nil {
		return err
	}
	return w.create(ctx, obj)
}

func (w call) create(ctx context.Context, obj client.Object) error {
	body := fields.Clone(obj)
	if err := w.setController(body); err != nil {
		return err
	}
	w.Intent.Label = "create"
	res, err := w.send(ctx, record.Request{Verb: window.Created, GenerateName: obj.GetGenerateName()}, func(probe *record.Probe) (client.Object, error) {
		return body, w.Client.Create(ctx, body, probe)
	})
	if err == nil {
		unsaved := fields.Differing(obj, fields.Blank(obj), window.Status&^w.sections)
		lookup.Assign(obj, fields.Clone(fields.With(res.Object, obj, unsaved)))
		obj.GetObjectKind().SetGroupVersionKind(body.GetObjectKind().GroupVersionKind()) // the plain Create clears it too
	}
	return err
}

// CreateOrPatch is controllerutil's function of that name, for spec and metadata.
// It fills obj from the stored object, if there is one, runs edit on it, and
// creates or patches. edit may run again, and if it fails nothing is written.
func (c Client[T]) CreateOrPatch(ctx context.Context, obj T, edit func(T) error, opts ...Option) (controllerutil.OperationResult, error) {
	w, err := c.begin(ctx, method{"CreateOrPatch", "object", mainSections, "FieldOwner ControlledBy NoRetry AlwaysSend"}, obj, opts)
	if err != nil {
		return controllerutil.OperationResultNone, err
	}
	original := fields.Clone(obj)
	result, err := w.createOrPatch(ctx, obj, func() error {
		if err := edit(obj); err != nil {
			return err
		}
		if fields.Normalize(obj); obj.GetName() != original.GetName() || original.GetNamespace() != "" && obj.GetNamespace() != "" && obj.GetNamespace() != original.GetNamespace() {
			return w.Errorf("the CreateOrPatch callback changed the name or namespace; set those before the call")
		}
		return w.setController(obj)
	})
	if err != nil {
		lookup.Assign(obj, original)
		return controllerutil.OperationResultNone, err
	}
	return result, nil
}

func (w call) createOrPatch(ctx context.Context, obj client.Object, edit func() error) (controllerutil.OperationResult, error) {
	var stored lookup.Copy
	var err error
	// If the cache lacks the object, the create is the quickest way to ask the server.
	if w.Newest().Object != nil || !w.Watched() {
		stored, err = w.Stored(ctx, w.Stub())
	}
	if stored.Object == nil && client.IgnoreNotFound(err) == nil {
		if err = edit(); err != nil {
			return "", err
		}
		if err = w.create(ctx, obj); !apierrors.IsAlreadyExists(err) {
			return controllerutil.OperationResultCreated, err
		}
		stored, err = w.Live(ctx)
	}
	if err != nil {
		return "", err
	}
	res, _, err := w.retry(ctx, w.Stub(), stored, func(stored lookup.Copy) (record.Response, error) {
		lookup.Assign(obj, fields.Clone(stored.Object))
		if err := edit(); err != nil {
			return record.Response{}, final{err}
		}
		return w.patchTo(ctx, stored, obj, fields.Changed(stored.Object, obj, window.Status))
	})
	if err != nil {
		return "", err
	}
	if lookup.Assign(obj, fields.Clone(res.Object)); res.Changed || res.DryRun {
		return controllerutil.OperationResultUpdated, nil
	}
	w.Remember(res.Object, false)
	return controllerutil.OperationResultNone, nil
}
