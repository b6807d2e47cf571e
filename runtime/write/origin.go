package write

import (
	"runtime"
	"sync"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// origin is what a typed operation last put into a caller's object. It tells the
// caller's unsaved edits from what has merely gone stale, which the object alone cannot.
type origin struct {
	stored client.Object
	// applied says that the object's uid and version came from an apply, not from the caller.
	applied bool
}

// origins is keyed weakly, so an entry lasts only as long as the caller's object.
var origins sync.Map // weak.Pointer[metav1.ObjectMeta] to origin

func metaOf(obj client.Object) *metav1.ObjectMeta {
	accessor, ok := obj.(metav1.ObjectMetaAccessor)
	if !ok {
		return nil
	}
	meta, _ := accessor.GetObjectMeta().(*metav1.ObjectMeta)
	return meta
}

func setOrigin(obj client.Object, o origin) {
	if meta := metaOf(obj); meta != nil {
		key := weak.Make(meta)
		if _, known := origins.Swap(key, o); !known {
			runtime.AddCleanup(meta, func(key weak.Pointer[metav1.ObjectMeta]) { origins.Delete(key) }, key)
		}
	}
}

// originOf returns the zero origin unless obj is still at the version it was given.
func originOf(obj client.Object) origin {
	if obj.GetResourceVersion() == "" {
		return origin{}
	}
	found, _ := origins.Load(weak.Make(metaOf(obj)))
	if o, ok := found.(origin); ok && sameVersion(o.stored, obj) {
		return o
	}
	return origin{}
}

func sameVersion(a, b client.Object) bool {
	return a.GetResourceVersion() == b.GetResourceVersion() && a.GetUID() == b.GetUID() &&
		client.ObjectKeyFromObject(a) == client.ObjectKeyFromObject(b)
}
