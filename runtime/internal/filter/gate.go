package filter

import (
	"time"

	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/internal/metrics"
	"github.com/opsgen/opsgen/runtime/window"
)

// retryDelay, for each key, is how long events are gathered before the parked
// keys are tried. It is far more than trying one takes, which bounds the CPU used.
const retryDelay = 100 * time.Microsecond

// cacheMoved is told of every event. A key's own event releases it at once. Any
// other may too, by showing how far the cache has got.
func (f *Filter) cacheMoved() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.parked == 0 || f.retrying {
		return
	}
	f.retrying = true
	time.AfterFunc(time.Duration(len(f.keys))*retryDelay, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.retrying = false
		for _, k := range f.keys {
			k.unparkIfClear()
		}
	})
}

func (k *key) blocked() bool { return k.window.Blocked(k.filter.Watches.presence) }

// sample asks the gate's question early if version is not a number. Such versions
// have no order, so the cache shows a write only until the next change.
func (k *key) sample(version string) {
	if version != "" && !window.AtLeast(version, "1") {
		k.blocked()
	}
}

func (k *key) park(priority int) {
	if k.keepPriority(&priority); k.parkedAt.IsZero() {
		k.parkedAt = time.Now()
		k.filter.parked++
	}
}

func (k *key) unparkIfClear() {
	if !k.parkedAt.IsZero() && !k.blocked() {
		k.enqueue()
		k.leaveGate()
	}
}

func (k *key) leaveGate() {
	if k.priority = nil; !k.parkedAt.IsZero() {
		metrics.GateWaits.WithLabelValues(k.filter.Controller).Observe(time.Since(k.parkedAt).Seconds())
		k.parkedAt = time.Time{}
		k.filter.parked--
	}
}

// MissedDeadline handles a write that the gate has not seen in the cache in time.
func (f *Filter) MissedDeadline(write *window.Write) {
	if f.Watches.presence(write) != window.Missing {
		return
	}
	cause := "the cache's selector leaves the object out, it is in another cluster, or the watch is lagging"
	remedy := "make the object match the selector, or write it with the plain client"
	if obj := f.Watches.Cached(write.Object, nil); obj != nil && string(obj.GetUID()) == write.UID {
		memory.SetStale(write.Object, obj.GetUID(), true)
		cause, remedy = "the watch is lagging", "check the API server's load, or raise WithGateDeadline"
	}
	metrics.MissedDeadlines.WithLabelValues(f.Controller).Inc()
	if _, logged := f.late.LoadOrStore(write.Object.GroupKind, true); !logged {
		f.Log.Info("A write did not reach the cache by the gate's deadline; reconciles wait that long after such writes",
			"writeObject", write.Object, "deadline", f.Deadline, "likelyCause", cause, "remedy", remedy)
	}
}
