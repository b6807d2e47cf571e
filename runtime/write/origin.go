package write

import (
	"runtime"
	"sync"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// origin is what typed operations put into a caller's object. It tells the
// caller's unsaved edits from what has merely gone stale, which the object alone
// cannot. The objects in it are never changed.
type origin struct {
	left version
	// stored is the object at that version, or nil if unknown.
	stored client.Object
	// parts is, after a partial refresh, where each of fields.Parts came from. An entry may be nil.
	parts []client.Object
	// applied says that the object's uid and version came from an apply, not from the caller.
	applied   bool
	lastApply *lastApply
}

// part returns the stored object that the caller's i'th part came from, or nil.
func (o *origin) part(i int) client.Object {
	if o.parts != nil && o.parts[i] != nil {
		return o.parts[i]
	}
	return o.stored
}

// version names one state of one object.
type version struct {
	key             client.ObjectKey
	uid             types.UID
	resourceVersion string
}

func versionOf(obj client.Object) version {
	return version{client.ObjectKeyFromObject(obj), obj.GetUID(), obj.GetResourceVersion()}
}

func sameVersion(a, b client.Object) bool { return versionOf(a) == versionOf(b) }

// origins is keyed weakly, so an entry lasts only as long as the caller's object.
var origins sync.Map // weak.Pointer[metav1.ObjectMeta] to *origin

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
		o.left = versionOf(obj)
		if _, known := origins.Swap(key, &o); !known {
			runtime.AddCleanup(meta, func(key weak.Pointer[metav1.ObjectMeta]) { origins.Delete(key) }, key)
		}
	}
}

// originOf returns the zero origin unless obj is still at the version it was left at.
func originOf(obj client.Object) origin {
	found, _ := origins.Load(weak.Make(metaOf(obj)))
	if o, ok := found.(*origin); ok && o.left == versionOf(obj) {
		return *o
	}
	return origin{}
}
