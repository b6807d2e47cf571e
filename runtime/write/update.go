package write

import (
	"context"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// Update replaces the stored spec and metadata with obj's, if obj's resourceVersion is current.
func (c Client[T]) Update(ctx context.Context, obj T, opts ...Option) error {
	return c.update(ctx, method{"Update", "object", mainSections, "FieldOwner AlwaysSend"}, obj, opts)
}

// UpdateStatus replaces the stored status with obj's, if obj's resourceVersion is
// current. If the spec has been edited since and the status has not, it goes through too.
func (c Client[T]) UpdateStatus(ctx context.Context, obj T, opts ...Option) error {
	return c.update(ctx, method{"UpdateStatus", "status", window.Status, "FieldOwner AlwaysSend NoRetry"}, obj, opts)
}

func (c Client[T]) update(ctx context.Context, m method, obj T, opts []Option) error {
	w, err := c.begin(ctx, m, obj, opts)
	if err != nil {
		return err
	}
	w.noRetry = w.noRetry || !w.Intent.Status()
	stored, base, err := w.Find(ctx, obj, nil, w.sections)
	if err != nil {
		return err
	}
	res, stored, err := w.retry(ctx, obj, stored, func(stored lookup.Copy) (record.Response, error) {
		version := obj.GetResourceVersion()
		if w.outlivesSpecEdit(obj, base, stored.Object) {
			version = stored.Object.GetResourceVersion()
		}
		if record.Lock(version) != "" && version != stored.Object.GetResourceVersion() {
			return record.Response{}, final{w.conflict(errModified)}
		}
		// Editing managedFields is how objects are moved to server-side apply. They are in no section.
		w.alwaysSend = w.alwaysSend || !w.Intent.Status() && editsManagedFields(obj, stored.Object)
		return w.store(ctx, stored, obj, w.sections|w.maybeStatus(), func(client.Object, window.Sections) (record.Response, error) {
			return w.sendUpdate(ctx, stored.Object, obj, version)
		})
	})
	if err == nil {
		w.refresh(obj, base, stored.Object, res, w.sections)
	}
	return err
}

func editsManagedFields(obj, stored client.Object) bool {
	given, managed := obj.GetManagedFields(), stored.GetManagedFields()
	return len(given) > 0 && len(managed) > 0 && !reflect.DeepEqual(given, managed) && !fields.SameJSON(given, managed)
}

// outlivesSpecEdit reports whether a status write that is locked on obj's version
// may go on top of stored: the generation has moved, and nobody has changed status.
func (w call) outlivesSpecEdit(obj client.Object, base lookup.Ancestor, stored client.Object) bool {
	return w.Intent.Status() && !w.noRetry && obj.GetUID() == stored.GetUID() && generationMoved(obj, stored) &&
		base.Unknown&window.Status == 0 && fields.Changed(base.Object, stored, window.Status) == 0
}

func (w call) sendUpdate(ctx context.Context, stored, obj client.Object, version string) (record.Response, error) {
	return w.send(ctx, record.Request{Base: record.Lock(version), Before: stored}, func(probe *record.Probe) (client.Object, error) {
		if !w.Intent.Status() {
			body := fields.Clone(obj)
			return body, w.Client.Update(ctx, body, probe)
		}
		// Some kinds would also store the caller's unsaved labels and annotations.
		body := fields.With(stored, obj, window.Status)
		body.SetResourceVersion(version)
		body.SetManagedFields(nil)
		body = fields.Clone(body)
		return body, w.Client.Status().Update(ctx, body, probe)
	})
}
