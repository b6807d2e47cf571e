// Package memory keeps the facts about an object that outlive a pass. They are
// tied to its uid, so they hold for every client and controller in the process.
// Losing a fact costs a request, never a write.
package memory

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/opsgen/opsgen/runtime/window"
)

// Lifetime is how long facts are kept, at least, after they last changed.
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

	expires time.Time
}

// Applied describes one owner's last apply to an object or to its status.
type Applied struct {
	Owner  string
	Status bool
	// Version is the resourceVersion at which the apply was last known to hold.
	Version string
	// Body, State and Fields are hashes of what was sent, of the sections that
	// the server then held, and of the fields that the owner then managed.
	Body, State, Fields uint64
}

var (
	// objects maps a name to an immutable []Facts, which has several entries if
	// several clusters have the name. Unlike a map, a sync.Map shrinks.
	objects sync.Map

	mu       sync.Mutex // for changes only
	sweeping bool
)

// Named returns the facts about each object of a name.
func Named(name window.Object) []Facts {
	found, _ := objects.Load(name)
	list, _ := found.([]Facts)
	return list
}

// Of returns the facts about one object.
func Of(name window.Object, uid types.UID) Facts {
	for _, facts := range Named(name) {
		if facts.UID == uid {
			return facts
		}
	}
	return Facts{UID: uid}
}

// Update changes the facts about an object. One with no uid has none.
func Update(name window.Object, uid types.UID, change func(*Facts)) {
	if uid == "" {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	facts := Of(name, uid)
	change(&facts)
	facts.expires = time.Now().Add(Lifetime)
	objects.Store(name, append(without(name, uid), facts))
	if !sweeping {
		sweeping = true
		time.AfterFunc(Lifetime, sweep)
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
	if rest := without(name, uid); len(rest) > 0 {
		objects.Store(name, rest)
	} else {
		objects.Delete(name)
	}
}

func without(name window.Object, uid types.UID) []Facts {
	return slices.DeleteFunc(slices.Clone(Named(name)), func(f Facts) bool { return f.UID == uid })
}

// sweep frees expired facts. It runs only while there are facts.
func sweep() {
	for name, list := range objects.Range {
		for _, facts := range list.([]Facts) {
			if !time.Now().Before(facts.expires) && (facts.Cached == nil || !facts.Cached()) {
				Forget(name.(window.Object), facts.UID)
			}
		}
	}
	mu.Lock()
	defer mu.Unlock()
	sweeping = false
	for range objects.Range {
		sweeping = true
		time.AfterFunc(Lifetime/2, sweep)
		break
	}
}
