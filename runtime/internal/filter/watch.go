package filter

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/window"
)

// Watches lists what a controller watches. No other kind is ever asked of a
// cache, since asking would start an informer.
type Watches struct {
	mu   sync.RWMutex
	list []*Watch
}

// Watch is one kind, in one Go representation, in one cache.
type Watch struct {
	cache     cache.Cache
	gvk       schema.GroupVersionKind
	prototype client.Object
	maps      Mapping
	informer  atomic.Pointer[cache.Informer]
	miswired  atomic.Bool
}

// Mapping reports whether a watch's handler enqueues req for obj.
type Mapping func(ctx context.Context, obj client.Object, req reconcile.Request) bool

// Add registers a watch.
func (ws *Watches) Add(c cache.Cache, prototype client.Object, gvk schema.GroupVersionKind, maps Mapping) *Watch {
	w := &Watch{cache: c, gvk: gvk, prototype: prototype, maps: maps}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.list = append(slices.Clip(ws.list), w)
	return w
}

func (ws *Watches) of(kind schema.GroupKind) func(func(*Watch) bool) {
	return func(yield func(*Watch) bool) {
		ws.mu.RLock()
		list := ws.list
		ws.mu.RUnlock()
		for _, w := range list {
			if w.gvk.GroupKind() == kind && !w.miswired.Load() && !yield(w) {
				return
			}
		}
	}
}

func (ws *Watches) include(kind schema.GroupKind) bool {
	for range ws.of(kind) {
		return true
	}
	return false
}

// hold reports whether every cache of the written kind shows the write.
func (ws *Watches) hold(write *window.Write) bool {
	for w := range ws.of(write.Object.GroupKind) {
		if cached, ok := w.inspect(write.Object); !ok || !write.In(cached) {
			return false
		}
	}
	return true
}

// lapse handles a write at its deadline, and reports whether a cache still lacks it.
func (ws *Watches) lapse(write *window.Write) bool {
	if ws.hold(write) {
		return false
	}
	for w := range ws.of(write.Object.GroupKind) {
		if cached, _ := w.inspect(write.Object); cached.UID == write.UID {
			memory.Doubt(write.Object, types.UID(write.UID))
		}
	}
	return true
}

// Accepts reports whether obj is what the watch was declared for. If not, the
// gate would ask the wrong informer, so the watch is withdrawn.
func (w *Watch) Accepts(obj client.Object) bool {
	if reflect.TypeOf(obj) != reflect.TypeOf(w.prototype) {
		w.miswired.Store(true)
	}
	return !w.miswired.Load()
}

// synced returns the watch's informer if reading it would neither block nor start one.
func (w *Watch) synced() cache.Informer {
	informer := w.informer.Load()
	if informer == nil {
		found, err := w.cache.GetInformer(context.Background(), w.prototype, cache.BlockUntilSynced(false))
		if err != nil {
			return nil
		}
		informer = &found
		w.informer.Store(informer)
	}
	if (*informer).IsStopped() {
		w.miswired.Store(true) // the user removed it
		return nil
	}
	if !(*informer).HasSynced() {
		return nil
	}
	return *informer
}

// get returns the cache's own copy, which must not be changed, or nil if it has
// none. ok is false if the cache cannot say.
func (w *Watch) get(o window.Object) (obj client.Object, ok bool) {
	if w.synced() == nil {
		return nil, false
	}
	obj = Blank(w.prototype)
	obj.GetObjectKind().SetGroupVersionKind(w.gvk)
	err := w.cache.Get(context.Background(), client.ObjectKey{Namespace: o.Namespace, Name: o.Name}, obj, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, apierrors.IsNotFound(err)
	}
	return obj, true
}

func (w *Watch) inspect(o window.Object) (c window.Cached, ok bool) {
	informer := w.synced()
	if informer == nil {
		return c, w.miswired.Load()
	}
	// A cache that spans several namespaces has no single store.
	if single, ok := informer.(toolscache.SharedInformer); ok {
		c.Progress = single.GetStore().LastStoreSyncResourceVersion()
	}
	obj, ok := w.get(o)
	if obj != nil {
		c.UID, c.Version, c.Deleting = string(obj.GetUID()), obj.GetResourceVersion(), obj.GetDeletionTimestamp() != nil
	}
	return c, ok
}

// Blank returns a zero object of like's Go type.
func Blank(like client.Object) client.Object {
	return reflect.New(reflect.TypeOf(like).Elem()).Interface().(client.Object)
}
