package filter

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/window"
)

// Role is what is known of the requests that a watch's handler enqueues.
type Role uint8

const (
	// Mapped is any handler of the user's.
	Mapped Role = iota
	// For enqueues the object itself.
	For
	// Owns enqueues the object's controlling owner.
	Owns
)

// Watch is one kind, in one Go representation, in one cache.
type Watch struct {
	Cache     cache.Cache
	GVK       schema.GroupVersionKind
	Prototype client.Object
	Role      Role

	all       *Watches
	informer  atomic.Pointer[cache.Informer]
	withdrawn atomic.Bool
	// progress maps a namespace to the resourceVersion of its newest event. It
	// serves caches that have a store for each namespace, and show none of them.
	progress sync.Map
}

func (w *Watch) name(obj client.Object) window.Object {
	return window.Object{GroupKind: w.GVK.GroupKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// Accepts reports whether obj is what the watch was declared for. If not, the
// gate would ask the wrong informer, so the watch is withdrawn.
func (w *Watch) Accepts(obj client.Object) bool {
	if !sameType(obj, w.Prototype) {
		w.withdrawn.Store(true)
	}
	return !w.withdrawn.Load()
}

func sameType(a, b client.Object) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

// synced returns the watch's informer, or nil if reading it would block.
func (w *Watch) synced() cache.Informer {
	if w.informer.Load() == nil {
		found, err := w.Cache.GetInformer(context.Background(), w.Prototype, cache.BlockUntilSynced(false))
		if err != nil {
			return nil
		}
		if w.informer.CompareAndSwap(nil, &found) {
			w.listen(found)
		}
	}
	informer := *w.informer.Load()
	if informer.IsStopped() {
		w.withdrawn.Store(true) // the user removed it, or the manager has stopped
		return nil
	}
	if !informer.HasSynced() {
		return nil
	}
	return informer
}

// listen follows every event of the informer. The controller's own handler will
// not do, since predicates hide events from it.
func (w *Watch) listen(informer cache.Informer) {
	_, singleStore := informer.(toolscache.SharedInformer)
	stored := func(event any) {
		if obj, ok := event.(client.Object); ok && !singleStore {
			// An initial list comes in any order, so keep the highest version.
			if !window.AtLeast(w.progressIn(obj.GetNamespace()), obj.GetResourceVersion()) {
				w.progress.Store(obj.GetNamespace(), obj.GetResourceVersion())
			}
		}
		w.all.moved()
	}
	// This fails only if the informer has stopped, which synced finds out next.
	_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    stored,
		UpdateFunc: func(_, event any) { stored(event) },
		DeleteFunc: func(event any) {
			if missed, ok := event.(toolscache.DeletedFinalStateUnknown); ok {
				event = missed.Obj
			}
			if obj, ok := event.(client.Object); ok {
				memory.Forget(w.name(obj), obj.GetUID())
			}
			stored(event)
		},
	})
}

func (w *Watch) progressIn(namespace string) string {
	found, _ := w.progress.Load(namespace)
	version, _ := found.(string)
	return version
}

// sight is what a cache can say of one object.
type sight struct {
	// object is the cache's own copy, which must not be changed, or nil.
	object client.Object
	// progress is the resourceVersion up to which every event has been stored, if known.
	progress string
	// unsynced says that the cache cannot be read yet, and outside that it does
	// not cover the object's namespace.
	unsynced, outside bool
}

func (w *Watch) look(name window.Object) sight {
	informer := w.synced()
	if informer == nil {
		return sight{unsynced: true, outside: w.withdrawn.Load()}
	}
	// Progress is read first: the other way round, it could cover an event that the object lacks.
	if single, ok := informer.(toolscache.SharedInformer); ok {
		progress := single.GetStore().LastStoreSyncResourceVersion()
		item, _, _ := single.GetStore().GetByKey(toolscache.NewObjectName(name.Namespace, name.Name).String())
		obj, _ := item.(client.Object)
		return sight{object: obj, progress: progress}
	}
	progress, obj := w.progressIn(name.Namespace), fields.Blank(w.Prototype)
	obj.GetObjectKind().SetGroupVersionKind(w.GVK)
	err := w.Cache.Get(context.Background(), client.ObjectKey{Namespace: name.Namespace, Name: name.Name}, obj, client.UnsafeDisableDeepCopy)
	if err != nil {
		return sight{progress: progress, outside: !apierrors.IsNotFound(err)}
	}
	return sight{object: obj, progress: progress}
}

// shows reports whether a reader of the cache would see the write, or never can.
func (s sight) shows(write *window.Write) bool {
	cached := window.Cached{Progress: s.progress}
	if obj := s.object; obj != nil {
		cached.UID, cached.Version, cached.Deleting = string(obj.GetUID()), obj.GetResourceVersion(), obj.GetDeletionTimestamp() != nil
	}
	return s.outside || !s.unsynced && write.In(cached)
}
