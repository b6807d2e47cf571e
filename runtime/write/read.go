package write

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

// Get reads an object through the client. Within a pass, it sees that pass's writes.
func Get[T any, P Object[T]](ctx context.Context, k Kind, key client.ObjectKey) (*T, error) {
	obj := P(new(T))
	if err := get(ctx, k, key, obj); err != nil {
		return nil, err
	}
	return obj, nil
}

func get(ctx context.Context, k Kind, key client.ObjectKey, obj client.Object) error {
	op, err := begin(ctx, k, obj, toRead, nil)
	if err != nil {
		return err
	}
	op.ref.Namespace, op.ref.Name = key.Namespace, key.Name
	var got client.Object
	switch err = op.client.Get(ctx, key, obj); {
	case err == nil:
		got, op.ref = obj, op.refOf(obj)
	case apierrors.IsNotFound(err):
		op.locate(ctx)
	default:
		return err
	}
	if written, behind := op.behind(got); behind {
		if got, err = op.catchUp(ctx, got, written); err == nil {
			assign(obj, got)
		}
	}
	if err == nil {
		setOrigin(obj, origin{stored: clone(obj)})
	}
	return err
}

// behind reports whether got, which is nil for a missing object, may lack a write of this pass.
func (op *operation) behind(got client.Object) (filter.Written, bool) {
	if op.pass == nil {
		return filter.Written{}, false
	}
	written, ok := op.pass.Written(op.ref)
	return written, ok && (written.Mixed || !shows(got, written))
}

func shows(got client.Object, written filter.Written) bool {
	if written.Version == "" {
		return got == nil || written.UID != "" && string(got.GetUID()) != written.UID
	}
	return got != nil && string(got.GetUID()) == written.UID && window.AtLeast(got.GetResourceVersion(), written.Version)
}

// catchUp returns the object as the pass left it. It asks the server unless the
// write's response is known to be from the client's cluster.
func (op *operation) catchUp(ctx context.Context, got client.Object, written filter.Written) (client.Object, error) {
	known := identical(op.client, written.Client) && !written.Mixed
	if got != nil {
		known = string(got.GetUID()) == written.UID
	}
	if known && written.Version != "" && written.Object != nil && sameType(written.Object, op.like) {
		return clone(written.Object), nil
	}
	return op.live(ctx)
}

// List lists objects through the client. Within a pass, it sees that pass's writes.
func List[L any, P ObjectList[L]](ctx context.Context, k Kind, opts ...client.ListOption) (*L, error) {
	objs := P(new(L))
	if err := list(ctx, k, objs, opts); err != nil {
		return nil, err
	}
	return objs, nil
}

func list(ctx context.Context, k Kind, objs client.ObjectList, opts []client.ListOption) error {
	options := (&client.ListOptions{}).ApplyOptions(opts)
	ops, err := writtenItems(ctx, k, objs, options.Namespace)
	if err != nil {
		return err
	}
	// Only the cache can evaluate a field index, so there the list has to wait.
	if options.FieldSelector != nil && !options.FieldSelector.Empty() {
		for _, op := range ops {
			if err := op.awaitReader(ctx); err != nil {
				return err
			}
		}
		ops = nil
	}
	if err := k.Client.List(ctx, objs, opts...); err != nil || len(ops) == 0 {
		return err
	}
	items, err := meta.ExtractList(objs)
	if err != nil {
		return err
	}
	if items, err = overlay(ctx, items, ops, options, objs.GetContinue()); err != nil {
		return err
	}
	return meta.SetList(objs, items)
}

// writtenItems returns a read of each object of the list's kind that the pass has written.
func writtenItems(ctx context.Context, k Kind, objs client.ObjectList, namespace string) ([]*operation, error) {
	pass := filter.From(ctx)
	if pass == nil {
		return nil, nil
	}
	gvk, err := k.Client.GroupVersionKindFor(objs)
	if err != nil {
		return nil, err
	}
	gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	refs := pass.Objects(gvk.GroupKind())
	if len(refs) == 0 {
		return nil, nil
	}
	item, err := k.Client.Scheme().New(gvk)
	if err != nil {
		return nil, err
	}
	listed, err := begin(ctx, k, item.(client.Object), toRead, nil)
	if err != nil {
		return nil, err
	}
	listed.ref.Namespace = namespace
	listed.locate(ctx)
	var ops []*operation
	for _, ref := range refs {
		if listed.ref.Namespace == "" || ref.Namespace == listed.ref.Namespace {
			op := *listed
			op.pass, op.ref = pass, ref
			ops = append(ops, &op)
		}
	}
	return ops, nil
}

// overlay corrects a list's items by the pass's writes.
func overlay(ctx context.Context, items []runtime.Object, ops []*operation, options *client.ListOptions, next string) ([]runtime.Object, error) {
	index := make(map[client.ObjectKey]int, len(items))
	for i, item := range items {
		index[client.ObjectKeyFromObject(item.(client.Object))] = i
	}
	// Pages come from the server, where a missing item is on another page.
	paged := options.Continue != "" || options.Limit > 0 && next != "" && int64(len(items)) >= options.Limit
	for _, op := range ops {
		var got client.Object
		i, listed := index[op.key()]
		if listed {
			got = items[i].(client.Object)
		}
		written, behind := op.behind(got)
		if !behind || !listed && paged {
			continue
		}
		now, err := op.catchUp(ctx, got, written)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		matches := err == nil && (options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(now.GetLabels())))
		switch {
		case listed && matches:
			items[i] = now
		case listed:
			items[i] = nil
		case matches:
			items = append(items, now)
		}
	}
	return slices.DeleteFunc(items, func(item runtime.Object) bool { return item == nil }), nil
}

// awaitReader waits until the client's reads show the pass's write to the object.
func (op *operation) awaitReader(ctx context.Context) error {
	deadline := op.pass.Config().Deadline
	err := wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, deadline, true, func(ctx context.Context) (bool, error) {
		got := op.target()
		if err := op.client.Get(ctx, op.key(), got); apierrors.IsNotFound(err) {
			got = nil
		} else if err != nil {
			return false, err
		}
		written, ok := op.pass.Written(op.ref)
		deleted := written.Version == "" && got != nil && got.GetDeletionTimestamp() != nil
		return !ok || shows(got, written) || deleted || written.Gone && got == nil, nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("cannot list by field: this pass's write to %s has not reached the cache within %v; "+
			"list before writing, or select by label", filter.Describe(op.ref), deadline)
	}
	return err
}
