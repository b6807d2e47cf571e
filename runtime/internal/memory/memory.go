// Package memory keeps the facts about an object that outlive a pass: what was
// last applied to it, whether a cached copy of it is in doubt, and whether its
// zero status is stored. All are tied to a uid, so
// they hold for every client and controller in the process.
package memory

import (
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/opsgen/opsgen/runtime/window"
)

// Lifetime is how long a fact is kept.
const Lifetime = 10 * time.Minute

// Applied describes one owner's last apply to an object or to its status.
type Applied struct {
	UID    types.UID
	Owner  string
	Status bool
	// Body, State and Fields are hashes of what was sent, of the sections that
	// the server then held, and of the fields that the owner then managed.
	Body, State, Fields uint64
}

// fact is an apply. With no owner it is a doubt, or if Status is set a stored status.
type fact struct {
	Applied
	expires time.Time
}

func (f fact) expired() bool { return time.Now().After(f.expires) }

var (
	// facts maps the hash of an object's name to an immutable []fact. A collision
	// is harmless, since facts carry a uid. Unlike a map, it shrinks.
	facts sync.Map
	seed  = maphash.MakeSeed()

	mu       sync.Mutex // for changes only
	sweeping bool
)

func keyOf(obj window.Object) uint64 { return maphash.Comparable(seed, obj) }

func about(key uint64) []fact {
	found, _ := facts.Load(key)
	list, _ := found.([]fact)
	return list
}

// replace drops the facts that match, and adds others.
func replace(key uint64, drop func(fact) bool, add ...fact) {
	if len(add) == 0 && !slices.ContainsFunc(about(key), drop) {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	kept := slices.Concat(slices.DeleteFunc(slices.Clone(about(key)), drop), add)
	if len(kept) == 0 {
		facts.Delete(key)
		return
	}
	facts.Store(key, kept)
	if !sweeping {
		sweeping = true
		time.AfterFunc(Lifetime, sweep)
	}
}

// sweep frees expired facts. It runs only while there are facts.
func sweep() {
	for key := range facts.Range {
		replace(key.(uint64), fact.expired)
	}
	mu.Lock()
	defer mu.Unlock()
	sweeping = false
	for range facts.Range {
		sweeping = true
		time.AfterFunc(Lifetime/10, sweep)
		break
	}
}

// Remember stores an apply in place of its owner's last one.
func Remember(obj window.Object, a Applied) {
	if a.UID != "" {
		replace(keyOf(obj), func(f fact) bool { return f.UID == a.UID && f.Owner == a.Owner && f.Status == a.Status },
			fact{Applied: a, expires: time.Now().Add(Lifetime)})
	}
}

// Applies returns the remembered applies of one body. There are several only if
// objects in several clusters share the name.
func Applies(obj window.Object, body uint64) []Applied {
	var out []Applied
	for _, f := range about(keyOf(obj)) {
		if f.Owner != "" && f.Body == body && !f.expired() {
			out = append(out, f.Applied)
		}
	}
	return out
}

// Forget drops all that is known of an object.
func Forget(obj window.Object, uid types.UID) {
	replace(keyOf(obj), func(f fact) bool { return f.UID == uid || uid == "" })
}

// Doubt notes that the object may differ from its cached copy by a write of ours.
func Doubt(obj window.Object, uid types.UID) { Remember(obj, Applied{UID: uid}) }

// InDoubt reports whether writes to the object must be sent whatever the cache says.
func InDoubt(obj window.Object, uid types.UID) bool {
	return slices.ContainsFunc(about(keyOf(obj)), is(Applied{UID: uid}))
}

// Trust ends a doubt, after a write has succeeded.
func Trust(obj window.Object, uid types.UID) { replace(keyOf(obj), is(Applied{UID: uid})) }

// NoteStatus notes that the object's status is stored although its Go value is zero.
func NoteStatus(obj window.Object, uid types.UID) { Remember(obj, Applied{UID: uid, Status: true}) }

// HasStatus reports whether [NoteStatus] was called for the object.
func HasStatus(obj window.Object, uid types.UID) bool {
	return slices.ContainsFunc(about(keyOf(obj)), is(Applied{UID: uid, Status: true}))
}

func is(a Applied) func(fact) bool { return func(f fact) bool { return f.Applied == a } }
