package write

import (
	"context"
	"errors"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// Delete deletes obj. If obj has a uid and opts set no preconditions, another
// object that has taken its name is spared, with a conflict.
func (c Client[T]) Delete(ctx context.Context, obj T, opts ...client.DeleteOption) error {
	w, err := c.begin(ctx, method{name: "Delete", label: "delete"}, obj, nil)
	if err != nil {
		return err
	}
	return w.delete(ctx, obj, append([]client.DeleteOption{&client.DeleteOptions{Preconditions: sameUID(obj)}}, opts...)...)
}

func sameUID(obj client.Object) *metav1.Preconditions {
	if obj.GetUID() == "" {
		return nil
	}
	return metav1.NewUIDPreconditions(string(obj.GetUID()))
}

func (w call) delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return w.sendDelete(ctx, obj, func(probe *record.Probe) error { return w.Client.Delete(ctx, obj, append(opts, probe)...) })
}

func (w call) sendDelete(ctx context.Context, obj client.Object, do func(*record.Probe) error) error {
	r := record.Request{Verb: window.Deleted, UID: obj.GetUID(), Before: w.Newest().Object}
	_, err := w.send(ctx, r, func(probe *record.Probe) (client.Object, error) { return nil, do(probe) })
	return err
}

// Evict deletes a Pod unless a disruption budget forbids it, in which case
// apierrors.IsTooManyRequests holds for the error. Like Delete, it spares a successor.
func (c Client[T]) Evict(ctx context.Context, pod T, opts ...Option) error {
	w, err := c.begin(ctx, method{name: "Evict", label: "delete"}, pod, opts)
	if err != nil {
		return err
	}
	if pod.GetDeletionTimestamp() != nil {
		w.Count("skipped") // a deletion cannot be undone
		return nil
	}
	eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{Preconditions: sameUID(pod)}}
	return w.sendDelete(ctx, pod, func(probe *record.Probe) error {
		return w.Client.SubResource("eviction").Create(ctx, pod, eviction, probe)
	})
}

// Prune deletes the objects that match opts, are controlled by parent and are not
// in keep. It skips those that are already terminating, and returns every failure.
func (c Client[T]) Prune(ctx context.Context, parent client.Object, keep []T, opts ...client.ListOption) error {
	if parent.GetUID() == "" {
		return errors.New("write: Prune needs the uid of " + client.ObjectKeyFromObject(parent).String() + "; pass a parent that was read or created")
	}
	kept := map[client.ObjectKey]bool{}
	for _, obj := range keep {
		kept[client.ObjectKeyFromObject(obj)] = true
	}
	opts = append([]client.ListOption{client.InNamespace(parent.GetNamespace())}, opts...)
	selector := (&client.ListOptions{LabelSelector: labels.Everything()}).ApplyOptions(opts).LabelSelector
	unwanted := func(obj client.Object) bool {
		return metav1.IsControlledBy(obj, parent) && obj.GetDeletionTimestamp() == nil && selector.Matches(labels.Set(obj.GetLabels())) &&
			!kept[client.ObjectKeyFromObject(obj)] && !kept[client.ObjectKey{Name: obj.GetName()}]
	}
	items, err := c.listItems(ctx, opts)
	errs := []error{err}
	for _, item := range items {
		if obj := item.(T); unwanted(obj) {
			errs = append(errs, c.deleteWhile(ctx, obj, unwanted))
		}
	}
	return errors.Join(errs...)
}

func (c Client[T]) listItems(ctx context.Context, opts []client.ListOption) ([]runtime.Object, error) {
	gvk, err := c.client.GroupVersionKindFor(c.blank())
	var list runtime.Object = &unstructured.UnstructuredList{}
	if gvk.Kind += "List"; err == nil && c.gvk.Empty() {
		list, err = c.client.Scheme().New(gvk)
	}
	if err != nil {
		return nil, err
	}
	list.GetObjectKind().SetGroupVersionKind(gvk)
	if err := lookup.List(ctx, unwrap(c.client), list.(client.ObjectList), c.blank(), opts); err != nil {
		return nil, err
	}
	return meta.ExtractList(list)
}

// deleteWhile deletes obj, locked on a version of it that is unwanted.
func (c Client[T]) deleteWhile(ctx context.Context, obj T, unwanted func(client.Object) bool) error {
	w, err := c.begin(ctx, method{name: "Prune", label: "delete"}, obj, nil)
	if err != nil {
		return err
	}
	_, _, err = w.retry(ctx, fields.Blank(obj), lookup.Copy{Object: obj}, func(stored lookup.Copy) (none record.Response, _ error) {
		uid, version := stored.Object.GetUID(), stored.Object.GetResourceVersion()
		if uid != obj.GetUID() || !unwanted(stored.Object) {
			return none, nil
		}
		// Some kinds, such as Job, would otherwise orphan their own children.
		return none, w.delete(ctx, obj, client.Preconditions{UID: &uid, ResourceVersion: &version}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	})
	if client.IgnoreNotFound(err) != nil {
		return w.Errorf("pruning: %w", err)
	}
	return nil
}
