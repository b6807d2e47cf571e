package filter

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/window"
)

// A parked key is released by its events. Predicates can hide those, so it also
// asks the cache, at intervals that grow between these bounds.
const (
	firstPoll = time.Millisecond
	lastPoll  = 50 * time.Millisecond
)

type phase uint8

const (
	idle phase = iota
	admitted
	running
	ran
)

// key is the state of one request key.
type key struct {
	filter *Filter
	req    reconcile.Request

	mu      sync.Mutex
	window  window.Window[request]
	parked  *parking
	timer   *time.Timer
	trace   *causes
	phase   phase
	retired bool // removed from the filter; whoever locked it must look again
}

// request is a handler's wish to enqueue the key.
type request struct {
	event *Event
	opts  priorityqueue.AddOpts
}

type parking struct {
	since    time.Time
	priority int
}

// unlock also retires the key if nothing is left to remember.
func (k *key) unlock() {
	if !k.retired && k.phase == idle && k.parked == nil && k.trace == nil && k.window.Empty() {
		k.retired = true
		k.filter.keys.Delete(k.req)
		if k.timer != nil {
			k.timer.Stop()
		}
	}
	k.mu.Unlock()
}

// judged acts on the window's verdict.
func (k *key) judged(r request, echoOf *window.Write) {
	f := k.filter
	if echoOf != nil && !r.event.inGatedCache() {
		echoOf = nil
	}
	if echoOf != nil && f.config.Audit == nil {
		f.echoes.Inc()
		if f.debug.Enabled() {
			f.debug.Info("Dropped the echo of an own write",
				"request", k.req.String(), "object", Describe(echoOf.Object), "intent", echoOf.Intent.String())
		}
		return
	}
	if f.tracing() {
		k.causes().event(r.event, echoOf)
	}
	f.enqueued.Inc()
	f.queue.AddWithOpts(r.opts, k.req)
}

func (k *key) causes() *causes {
	if k.trace == nil {
		k.trace = &causes{}
	}
	return k.trace
}

func (k *key) blocked() bool { return k.window.Blocked(k.filter.config.Watches.hold) }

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
		k.tickIn(firstPoll)
	}
	k.parked.priority = max(k.parked.priority, priority)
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
		k.parked = nil
	}
}

func (k *key) tickIn(d time.Duration) {
	if k.timer == nil {
		k.timer = time.AfterFunc(d, func() {
			k.mu.Lock()
			defer k.unlock()
			k.tick()
		})
		return
	}
	k.timer.Reset(d)
}

// tick expires records, retries the gate, and sets the timer for the next time
// that either is due.
func (k *key) tick() {
	now := time.Now()
	due := k.window.Expire(now, func(w *window.Write) {
		if k.filter.config.Watches.lapse(w) {
			k.filter.missed.Inc()
		}
	})
	k.unparkIfClear()
	switch {
	case k.parked != nil:
		k.tickIn(min(max(now.Sub(k.parked.since), firstPoll), lastPoll))
	case !due.IsZero():
		k.tickIn(due.Sub(now))
	}
}
