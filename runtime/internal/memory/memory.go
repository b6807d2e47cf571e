// Package memory keeps the two facts about an object that outlive a pass: what
// was last applied to it, and whether a cached copy of it is in doubt. Both are
// tied to a uid, so they hold for every client and controller in the process.
package memory

import (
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

// fact is an apply, or a doubt if it has no owner.
type fact struct {
	Applied
	timer *time.Timer
}

var (
	mu    sync.Mutex // for changes only
	facts sync.Map   // window.Object to an immutable []*fact; unlike a map, it shrinks
)

func about(obj window.Object) []*fact {
	found, _ := facts.Load(obj)
	list, _ := found.([]*fact)
	return list
}

// replace drops the facts that match, and adds one if it is not nil.
func replace(obj window.Object, drop func(*fact) bool, add *fact) {
	if add == nil && !slices.ContainsFunc(about(obj), drop) {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	var kept []*fact
	for _, f := range about(obj) {
		if drop(f) {
			f.timer.Stop()
		} else {
			kept = append(kept, f)
		}
	}
	if add != nil {
		add.timer = time.AfterFunc(Lifetime, func() { replace(obj, func(f *fact) bool { return f == add }, nil) })
		kept = append(kept, add)
	}
	if kept == nil {
		facts.Delete(obj)
	} else {
		facts.Store(obj, kept)
	}
}

// Remember stores an apply in place of its owner's last one.
func Remember(obj window.Object, a Applied) {
	if a.UID != "" {
		replace(obj, func(f *fact) bool { return f.UID == a.UID && f.Owner == a.Owner && f.Status == a.Status }, &fact{Applied: a})
	}
}

// Applies returns the remembered applies of one body. There are several only if
// objects in several clusters share the name.
func Applies(obj window.Object, body uint64) []Applied {
	var out []Applied
	for _, f := range about(obj) {
		if f.Owner != "" && f.Body == body {
			out = append(out, f.Applied)
		}
	}
	return out
}

// Forget drops all that is known of an object.
func Forget(obj window.Object, uid types.UID) {
	replace(obj, func(f *fact) bool { return f.UID == uid || uid == "" }, nil)
}

// Doubt notes that the object may differ from its cached copy by a write of ours.
func Doubt(obj window.Object, uid types.UID) { Remember(obj, Applied{UID: uid}) }

// InDoubt reports whether writes to the object must be sent whatever the cache says.
func InDoubt(obj window.Object, uid types.UID) bool {
	return slices.ContainsFunc(about(obj), doubtOf(uid))
}

// Trust ends a doubt, after a write has succeeded.
func Trust(obj window.Object, uid types.UID) { replace(obj, doubtOf(uid), nil) }

func doubtOf(uid types.UID) func(*fact) bool {
	return func(f *fact) bool { return f.UID == uid && f.Owner == "" }
}
