package filter

import (
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/window"
)

// retryDelay, for each parked key, is how long events are gathered before all
// keys are tried. It is far more than trying one takes, which bounds the CPU used.
const retryDelay = 100 * time.Microsecond

// gate holds the keys that wait for the cache. A key's own event releases it at
// once. Any other may too, by showing how far the cache has got.
type gate struct {
	parked    sync.Map // *key to nothing
	count     atomic.Int64
	scheduled atomic.Bool
}

func (g *gate) retrySoon() {
	if n := g.count.Load(); n > 0 && !g.scheduled.Swap(true) {
		time.AfterFunc(time.Duration(n)*retryDelay, g.retry)
	}
}

func (g *gate) retry() {
	g.scheduled.Store(false)
	for parked := range g.parked.Range {
		k := parked.(*key)
		k.mu.Lock()
		k.unparkIfClear()
		k.unlock()
	}
}

// parking is a key's stay at the gate.
type parking struct {
	since    time.Time
	priority int
}

func (k *key) blocked() bool { return k.window.Blocked(k.filter.config.Watches.presence) }

// sample asks the gate's question early if version is not a number. Such versions
// have no order, so the cache shows a write only until the next change.
func (k *key) sample(version string) {
	if version != "" && !window.AtLeast(version, "1") {
		k.blocked()
	}
}

func (k *key) park(priority int) {
	if k.parked == nil {
		k.parked = &parking{since: time.Now(), priority: priority}
		k.filter.gate.parked.Store(k, struct{}{})
		k.filter.gate.count.Add(1)
	}
	k.parked.priority = max(k.parked.priority, priority)
	k.unparkIfClear() // the event may have come just before the gate knew of the key
}

func (k *key) unparkIfClear() {
	if k.parked != nil && !k.blocked() {
		k.filter.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &k.parked.priority}, k.req)
		k.leaveGate()
	}
}

func (k *key) leaveGate() {
	if k.parked != nil {
		k.filter.waits.Observe(time.Since(k.parked.since).Seconds())
		k.filter.gate.parked.Delete(k)
		k.filter.gate.count.Add(-1)
		k.parked = nil
	}
}

// atDeadline handles a write that the gate has not seen in the cache in time.
func (f *Filter) atDeadline(write *window.Write) {
	if f.config.Watches.presence(write) != window.Missing {
		return
	}
	cause := "the cache's label or field selector leaves the object out, or it is in another cluster"
	remedy := "make the object match the selector, or write it with the plain client"
	for w := range f.config.Watches.of(write.Object.GroupKind) {
		if obj := w.look(write.Object).object; obj != nil && string(obj.GetUID()) == write.UID {
			memory.SetStale(write.Object, obj.GetUID(), true)
			cause, remedy = "the watch is lagging", "check the API server's load, or raise WithGateDeadline"
		}
	}
	if write.Verb == window.MaybeCreated {
		cause, remedy = "a create by generateName got no answer, and was not stored", "none is needed"
	}
	f.missed.Inc()
	if _, logged := f.logged.LoadOrStore(write.Object.GroupKind, true); !logged {
		f.config.Log.Info("A write did not reach the cache by the gate's deadline; reconciles wait that long after such writes",
			"writeObject", write.Object.String(), "deadline", f.config.Deadline.String(), "likelyCause", cause, "remedy", remedy)
	}
}
