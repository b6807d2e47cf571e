package lookup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
)

// Get reads an object through the client. Within a pass, it shows that pass's writes.
func Get(ctx context.Context, c client.Client, key client.ObjectKey, obj client.Object) error {
	readErr := c.Get(ctx, key, obj)
	if filter.From(ctx) == nil || client.IgnoreNotFound(readErr) != nil {
		return readErr
	}
	t, err := named(ctx, c, obj, key)
	if err != nil || t.Pass == nil {
		return cmp.Or(readErr, err)
	}
	var got client.Object
	if readErr == nil {
		got, t.Name = obj, t.NameOf(obj)
	} else {
		t = t.located(ctx)
	}
	written := t.history().Written
	if written == nil || shows(got, written) && (got != nil || t.sameCluster(written)) {
		if got != nil {
			t.rememberRead(got)
		}
		return readErr
	}
	// Only a cache can be late. Its NotFound names the kind, where the server's names the resource.
	status, _ := errors.AsType[*apierrors.StatusError](readErr)
	late := got != nil || status != nil && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == t.GVK.Kind && !t.caughtUp(written)
	now, err := t.catchUp(ctx, got, written, late)
	if err == nil {
		Assign(obj, now)
	}
	return err
}

// rememberRead keeps the ancestor of an object that was just read.
func (t Target) rememberRead(obj client.Object) {
	_, loose := obj.(runtime.Unstructured)
	if loose || !mayBeCached(obj) {
		t.Remember(fields.Clone(obj), false) // which is cheap beside a request
	} else if cached := t.cached(); t.sameType(cached) && sameVersion(cached, obj) {
		t.Pass.Seen.Keep(t.Name, filter.Version{Object: cached})
	}
}

// caughtUp reports whether a read from the manager's cache is known to be no older than a write.
func (t Target) caughtUp(w *filter.Written) bool {
	watch := t.Pass.ManagerWatch(w.Client, t.Name.GroupKind, t.like)
	return watch != nil && watch.Look(w.Object).Shows(&w.Write)
}

func (t Target) sameCluster(w *filter.Written) bool {
	return filter.Identical(t.Client.RESTMapper(), w.Client.RESTMapper())
}

// catchUp returns the object as the pass left it, in place of got, which may be nil.
// If the read was merely late, the write's response will do. Otherwise it asks the server.
func (t Target) catchUp(ctx context.Context, got client.Object, w *filter.Written, late bool) (client.Object, error) {
	sameObject := t.sameCluster(w)
	if got != nil {
		sameObject = string(got.GetUID()) == w.UID
	}
	if newest := t.Newest().Object; late && sameObject && w.Result != "" && t.sameType(newest) {
		return fields.Clone(newest), nil
	}
	live, err := t.Live(ctx)
	if err != nil {
		return nil, err
	}
	return fields.Clone(live.Object), nil
}

// List lists objects through the client. Within a pass, it shows that pass's
// writes. item is a zero object of the listed kind.
func List(ctx context.Context, c client.Client, list client.ObjectList, item client.Object, opts []client.ListOption) error {
	options := (&client.ListOptions{}).ApplyOptions(opts)
	t, err := named(ctx, c, item, client.ObjectKey{Namespace: options.Namespace})
	if err != nil || t.Pass == nil {
		return c.List(ctx, list, opts...)
	}
	// Asked first: whatever the cache has now, the list will have.
	t = t.located(ctx)
	late := slices.DeleteFunc(t.Pass.Seen.Writes(t.Name.GroupKind), func(w *filter.Written) bool {
		return t.Name.Namespace != "" && w.Object.Namespace != t.Name.Namespace || t.caughtUp(w)
	})
	// Only a list from the server has a resourceVersion, and that needs no correcting.
	if err := c.List(ctx, list, opts...); err != nil || list.GetResourceVersion() != "" {
		return err
	}
	if len(late) > 0 && options.FieldSelector != nil && !options.FieldSelector.Empty() {
		// Only the cache can evaluate a field index, so there the list has to wait.
		t.await(ctx, late)
		if err := c.List(ctx, list, opts...); err != nil {
			return err
		}
		late = nil
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	for _, item := range items {
		t.Name = t.NameOf(item.(client.Object))
		t.rememberRead(item.(client.Object))
	}
	if len(late) == 0 {
		return nil
	}
	if items, err = t.overlay(ctx, items, late, options); err != nil {
		return err
	}
	return meta.SetList(list, items)
}

// overlay corrects a cached list's items by writes that the cache may lack.
func (t Target) overlay(ctx context.Context, items []runtime.Object, late []*filter.Written, options *client.ListOptions) ([]runtime.Object, error) {
	full := options.Limit > 0 && int64(len(items)) >= options.Limit
	index := make(map[client.ObjectKey]int, len(items))
	for i, item := range items {
		index[client.ObjectKeyFromObject(item.(client.Object))] = i
	}
	for _, w := range late {
		t.Name = w.Object
		i, listed := index[t.key()]
		if !listed {
			i, items = len(items), append(items, nil)
		}
		got, _ := items[i].(client.Object)
		if shows(got, w) || !listed && full {
			continue
		}
		now, err := t.catchUp(ctx, got, w, true)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if items[i] = nil; err == nil && (options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(now.GetLabels()))) {
			items[i] = now
		}
	}
	return slices.DeleteFunc(items, func(item runtime.Object) bool { return item == nil }), nil
}

// await waits, at most until the gate's deadline, for the client's reads to show the writes.
func (t Target) await(ctx context.Context, late []*filter.Written) {
	arrived := func(w *filter.Written) bool {
		t.Name = w.Object
		got := t.Stub()
		err := t.fromClient(ctx, got)
		if apierrors.IsNotFound(err) {
			return shows(nil, w) || t.caughtUp(w)
		}
		// Any other error means that this cache cannot hold the object.
		return err != nil || shows(got, w) || w.Result == "" && got.GetDeletionTimestamp() != nil || t.caughtUp(w)
	}
	err := wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, t.Pass.Deadline, true, func(context.Context) (bool, error) {
		for len(late) > 0 && arrived(late[0]) {
			late = late[1:]
		}
		return len(late) == 0, nil
	})
	if err != nil && ctx.Err() == nil {
		t.Pass.MissedDeadline(&late[0].Write)
	}
}
