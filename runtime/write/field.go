package write

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// The methods in this file write one field. Unlike a patch, they save no other
// edit, so they need not tell edits from staleness.

// AddFinalizer adds a finalizer to the stored object, keeping the others.
func (c Client[T]) AddFinalizer(ctx context.Context, obj T, name string, opts ...Option) error {
	w, err := c.begin(ctx, method{"AddFinalizer", "metadata", window.Metadata, patchOptions}, obj, opts)
	if err != nil {
		return err
	}
	return w.setField(ctx, obj, w.patchField, func(o client.Object) { controllerutil.AddFinalizer(o, name) })
}

// RemoveFinalizer removes a finalizer from the stored object, keeping the
// others. It succeeds if the object is already gone.
func (c Client[T]) RemoveFinalizer(ctx context.Context, obj T, name string, opts ...Option) error {
	w, err := c.begin(ctx, method{"RemoveFinalizer", "metadata", window.Metadata, patchOptions}, obj, opts)
	if err != nil {
		return err
	}
	remove := func(o client.Object) { controllerutil.RemoveFinalizer(o, name) }
	err = w.setField(ctx, obj, w.patchField, remove)
	if (apierrors.IsNotFound(err) || apierrors.IsConflict(err)) && w.gone(ctx, obj) {
		remove(obj)
		return nil
	}
	return err
}

// Scale sets the number of replicas through the scale subresource, and refreshes obj.
func (c Client[T]) Scale(ctx context.Context, obj T, replicas int32, opts ...Option) error {
	w, err := c.begin(ctx, method{"Scale", "scale", window.Spec, patchOptions}, obj, opts)
	if err != nil {
		return err
	}
	path := w.kind.ReplicasPath
	return w.setField(ctx, obj, func(ctx context.Context, stored lookup.Copy, want client.Object) (record.Response, error) {
		if stored.Fake {
			// The fake client cannot scale a custom resource, so the field is patched.
			setReplicas(want, cmp.Or(path, ".spec.replicas"), replicas)
			return w.patchField(ctx, stored, want)
		}
		if path != "" && !w.alwaysSend && fields.Changed(stored.Object, want, window.Spec) == 0 {
			return w.skip(ctx, stored)
		}
		return w.sendScale(ctx, stored.Object, want, replicas)
	}, func(o client.Object) { setReplicas(o, path, replicas) })
}

// setReplicas sets the field at path, if that is known. If not, the response to the write brings it.
func setReplicas(obj client.Object, path string, replicas int32) {
	set := func(tree fields.Tree) error {
		return unstructured.SetNestedField(tree, int64(replicas), strings.Split(path, ".")[1:]...)
	}
	if path == "" {
		return
	}
	if scaled, err := fields.EditSpec(obj, set); err == nil {
		lookup.Assign(obj, scaled)
	}
}

func (w call) sendScale(ctx context.Context, stored, want client.Object, replicas int32) (record.Response, error) {
	r := record.Request{Base: stored.GetResourceVersion(), Before: stored}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"replicas":%d}}`, r.Base, replicas))
	res, err := w.send(ctx, r, func(probe *record.Probe) (client.Object, error) {
		// An unstructured request needs no Scale in the client's scheme.
		scale := &unstructured.Unstructured{Object: fields.Tree{"apiVersion": "autoscaling/v1", "kind": "Scale"}}
		err := w.Client.SubResource("scale").Patch(ctx, w.UnstructuredStub(), patch, client.WithSubResourceBody(scale), probe)
		return record.Scaled(scale), err
	})
	if res.Object = want; err == nil && !res.DryRun {
		// The answer is a Scale, which does not show the object's new generation.
		var live lookup.Copy
		live, err = w.Live(ctx)
		res.Object = live.Object
	}
	return res, err
}

func (w call) patchField(ctx context.Context, stored lookup.Copy, want client.Object) (record.Response, error) {
	return w.patchTo(ctx, stored, want, 0)
}

// setField runs set on the stored object and writes the result, and then does the same to obj.
func (w call) setField(ctx context.Context, obj client.Object,
	write func(ctx context.Context, stored lookup.Copy, want client.Object) (record.Response, error), set func(client.Object),
) error {
	stored, base, err := w.Find(ctx, obj, nil, 0)
	if err != nil {
		return err
	}
	res, stored, err := w.retry(ctx, obj, stored, func(stored lookup.Copy) (record.Response, error) {
		want := fields.Clone(stored.Object)
		set(want)
		return write(ctx, stored, want)
	})
	if err != nil {
		return err
	}
	// With no other edit in the section, obj can take all of it from the response.
	written := w.sections &^ base.Unknown &^ fields.Changed(base.Object, obj, w.sections)
	set(obj)
	w.refresh(obj, base, stored.Object, res, written)
	return nil
}
