package opstest

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

// RunTwice is [Passes.Settled] for unit tests. It reconciles key twice, and
// returns an error if either run fails or the second changes anything in fake,
// the fake client that r writes to. The error names each object and field.
//
// It compares all that is stored before and after, so it also sees deletes and
// plain writes. As in a follow-up, moving a time that was already set is no change.
func RunTwice(ctx context.Context, fake client.Client, r reconcile.Reconciler, key client.ObjectKey) error {
	var after [2]snapshot
	for i, run := range []string{"first", "second"} {
		_, err := r.Reconcile(ctx, reconcile.Request{NamespacedName: key})
		if err != nil {
			return fmt.Errorf("the %s reconcile of %s failed: %w", run, key, err)
		}
		if after[i], err = takeSnapshot(ctx, fake); err != nil {
			return err
		}
	}
	if changed := after[0].changesTo(after[1]); len(changed) > 0 {
		return fmt.Errorf("the second reconcile of %s changed:\n\t%s", key, strings.Join(changed, "\n\t"))
	}
	return nil
}

// snapshot is everything that a fake client stores.
type snapshot map[storedAs]*unstructured.Unstructured

// storedAs includes the version, since the fake keeps each version's objects apart.
type storedAs struct {
	window.Object
	version string
}

func takeSnapshot(ctx context.Context, fake client.Client) (snapshot, error) {
	all, scheme := snapshot{}, fake.Scheme()
	for gvk, goType := range scheme.AllKnownTypes() {
		listKind := gvk.GroupVersion().WithKind(gvk.Kind + "List")
		_, isObject := reflect.New(goType).Interface().(client.Object)
		// The fake adds a kind with no Go type to its scheme when it stores one.
		if !isObject || !scheme.Recognizes(listKind) && goType != reflect.TypeFor[unstructured.Unstructured]() {
			continue
		}
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(listKind)
		if err := fake.List(ctx, list); err != nil {
			return nil, fmt.Errorf("opstest: listing %s: %w", gvk.Kind, err)
		}
		for _, item := range list.Items {
			name := window.Object{GroupKind: gvk.GroupKind(), Namespace: item.GetNamespace(), Name: item.GetName()}
			all[storedAs{name, gvk.Version}] = &item
		}
	}
	return all, nil
}

func (s snapshot) changesTo(later snapshot) (changed []string) {
	note := func(name storedAs, what string) { changed = append(changed, name.String()+": "+what) }
	for name := range later {
		if s[name] == nil {
			note(name, "created")
		}
	}
	for name, before := range s {
		after := later[name]
		if after == nil || before.GetDeletionTimestamp() == nil && after.GetDeletionTimestamp() != nil {
			note(name, "deleted")
			continue
		}
		for _, change := range fields.Changes(before, after, window.Whole) {
			if !change.MovesTimestamp() {
				note(name, change.Path)
			}
		}
	}
	slices.Sort(changed)
	return changed
}
