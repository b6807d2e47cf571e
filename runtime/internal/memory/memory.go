// Package memory keeps the facts about an object that outlive a pass. They are
// tied to its uid, so they hold for every client and controller in the process.
package memory

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/opsgen/opsgen/runtime/window"
)

// Lifetime is how long facts are kept after they last changed, unless a watch has the object.
const Lifetime = 10 * time.Minute

// Facts is what is known of one object. Its slices must be replaced, not changed.
type Facts struct {
	UID types.UID
	// Stale says that the cache may lack a write of ours that the gate does not wait for.
	Stale bool
	// Applies holds each owner's last apply.
	Applies []Applied
	// NoOps holds hashes of the last few writes that the server would not act on.
	NoOps []uint64
	// Cached reports whether a watch still has the object, and so will report its
	// deletion. Until then the facts do not expire. It may be nil.
	Cached func() bool

	expiry *time.Timer
}

// Applied describes one owner's last apply to an object or to its status.
type Applied struct {
	Owner  string
	Status bool
	// Version is the resourceVersion at which the apply was last known to hold.
	Version string
	// Body and State are hashes of what was sent, and of the sections that the server then held.
	Body, State uint64
	// AssumedStatus is a hash of the status then, if that may be no subresource after all.
	AssumedStatus uint64
	// Fields is a hash of what the owner then managed.
	Fields uint64
	// History is a hash of the traces of all writes to those sections: managedFields and the generation.
	History uint64
}

var (
	objects sync.Map   // window.Object to Facts; unlike a map, it shrinks
	mu      sync.Mutex // for changes only
)

// Named returns the facts about the last object of a name that had any.
func Named(name window.Object) Facts {
	found, _ := objects.Load(name)
	facts, _ := found.(Facts)
	return facts
}

// Of returns the facts about an object.
func Of(name window.Object, uid types.UID) Facts {
	facts := Named(name)
	if facts.UID != uid {
		return Facts{UID: uid, expiry: facts.expiry}
	}
	return facts
}

// Update changes the facts about an object. One with no uid has none.
func Update(name window.Object, uid types.UID, change func(*Facts)) {
	if uid == "" {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	facts := Of(name, uid)
	if change(&facts); facts.expiry == nil {
		facts.expiry = time.AfterFunc(Lifetime, func() { expire(name) })
	}
	facts.expiry.Reset(Lifetime)
	objects.Store(name, facts)
}

func expire(name window.Object) {
	if facts := Named(name); facts.Cached != nil && facts.Cached() {
		facts.expiry.Reset(Lifetime)
	} else {
		Forget(name, facts.UID)
	}
}

// SetStale starts or ends the doubt about an object's cached copy.
func SetStale(name window.Object, uid types.UID, stale bool) {
	if Of(name, uid).Stale != stale {
		Update(name, uid, func(f *Facts) { f.Stale = stale })
	}
}

// Forget drops all that is known of an object.
func Forget(name window.Object, uid types.UID) {
	mu.Lock()
	defer mu.Unlock()
	if facts := Named(name); facts.UID == uid && uid != "" {
		facts.expiry.Stop()
		objects.Delete(name)
	}
}
