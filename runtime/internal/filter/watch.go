package filter

import (
	"context"
	"reflect"
	"slices"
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

	all      *Watches
	informer atomic.Pointer[cache.Informer]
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
	if !SameType(obj, w.Prototype) {
		w.all.withdraw(w)
	}
	return slices.Contains(w.all.of(w.GVK.GroupKind()), w)
}

// SameType reports whether two objects are of one Go type.
func SameType(a, b client.Object) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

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
		w.all.withdraw(w) // the user removed it, or the manager has stopped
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
		// An initial list comes in any order, so keep the highest version.
		if obj, ok := event.(client.Object); ok && !singleStore && !window.AtLeast(w.progressIn(obj.GetNamespace()), obj.GetResourceVersion()) {
			w.progress.Store(obj.GetNamespace(), obj.GetResourceVersion())
		}
		if f := w.all.filter.Load(); f != nil {
			f.cacheMoved()
		}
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

// Sight is what a cache can say of one object.
type Sight struct {
	// Object is the cache's own copy, which must not be changed, or nil.
	Object client.Object
	// progress is the resourceVersion up to which every event has been stored, if known.
	progress string
	// unsynced says that the cache cannot be read yet, and Outside that it does
	// not cover the object's namespace.
	unsynced, Outside bool
}

// Look asks the cache about an object.
func (w *Watch) Look(name window.Object) Sight {
	informer := w.synced()
	if informer == nil {
		return Sight{unsynced: true, Outside: !slices.Contains(w.all.of(name.GroupKind), w)}
	}
	// Progress is read first: the other way round, it could cover an event that the object lacks.
	if single, ok := informer.(toolscache.SharedInformer); ok {
		progress := single.GetStore().LastStoreSyncResourceVersion()
		item, _, _ := single.GetStore().GetByKey(toolscache.NewObjectName(name.Namespace, name.Name).String())
		obj, _ := item.(client.Object)
		return Sight{Object: obj, progress: progress}
	}
	progress, obj := w.progressIn(name.Namespace), fields.Blank(w.Prototype)
	obj.GetObjectKind().SetGroupVersionKind(w.GVK)
	err := w.Cache.Get(context.Background(), client.ObjectKey{Namespace: name.Namespace, Name: name.Name}, obj, client.UnsafeDisableDeepCopy)
	if err != nil {
		return Sight{progress: progress, Outside: !apierrors.IsNotFound(err)}
	}
	return Sight{Object: obj, progress: progress}
}

// Shows reports whether a reader of the cache would see the write, or never can.
func (s Sight) Shows(write *window.Write) bool {
	cached := window.Cached{Progress: s.progress}
	if obj := s.Object; obj != nil {
		cached.UID, cached.Version, cached.Deleting = string(obj.GetUID()), obj.GetResourceVersion(), obj.GetDeletionTimestamp() != nil
	}
	return s.Outside || !s.unsynced && write.In(cached)
}

// Watches lists what a controller watches. No other kind is ever asked of a
// cache, since asking would start an informer.
type Watches struct {
	mu     sync.RWMutex
	byKind map[schema.GroupKind][]*Watch
	// filter hears of every event, once the controller runs.
	filter atomic.Pointer[Filter]
}

// Add registers a watch.
func (ws *Watches) Add(w *Watch) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w.all = ws; ws.byKind == nil {
		ws.byKind = map[schema.GroupKind][]*Watch{}
	}
	ws.byKind[w.GVK.GroupKind()] = append(ws.byKind[w.GVK.GroupKind()], w)
}

// withdraw removes a watch whose informer the gate must not ask.
func (ws *Watches) withdraw(w *Watch) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.byKind[w.GVK.GroupKind()] = slices.DeleteFunc(slices.Clone(ws.byKind[w.GVK.GroupKind()]), func(other *Watch) bool { return other == w })
}

func (ws *Watches) of(kind schema.GroupKind) []*Watch {
	ws.mu.RLock()
	defer ws.mu.RUnlock()
	return ws.byKind[kind]
}

// Cached returns a cache's own copy of an object, or nil. It prefers like's Go type, unless like is nil.
func (ws *Watches) Cached(name window.Object, like client.Object) (found client.Object) {
	for _, w := range ws.of(name.GroupKind) {
		if obj := w.Look(name).Object; obj != nil && (found == nil || SameType(obj, like)) {
			found = obj
		}
	}
	return found
}

// presence answers the gate's question for every cache of the written kind.
func (ws *Watches) presence(write *window.Write) window.Presence {
	var holders, strangers []cache.Cache
	for _, w := range ws.of(write.Object.GroupKind) {
		switch sight := w.Look(write.Object); {
		case sight.Shows(write) && sight.Object != nil:
			holders = append(holders, w.Cache)
		case sight.Shows(write):
		case sight.Object != nil || sight.unsynced:
			return window.Missing
		default:
			strangers = append(strangers, w.Cache)
		}
	}
	// Informers of one cache cover the same objects, so there a stranger is only late.
	late := func(c cache.Cache) bool {
		return len(holders) == 0 || slices.ContainsFunc(holders, func(holder cache.Cache) bool { return Identical(holder, c) })
	}
	switch {
	case len(strangers) == 0:
		return window.Present
	case slices.ContainsFunc(strangers, late):
		return window.Missing
	}
	return window.PresentInOne
}

// Identical is == for interfaces whose values may not be comparable.
func Identical[T comparable](a, b T) bool { return reflect.ValueOf(a).Comparable() && a == b }
