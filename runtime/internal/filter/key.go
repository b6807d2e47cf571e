package filter

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/window"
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

	mu       sync.Mutex
	window   window.Window[request]
	followUp followUp
	status   window.Coalescer
	// statusOpts is how the last status event that was put off asked to be enqueued.
	statusOpts priorityqueue.AddOpts
	parked     *parking
	timer      *time.Timer
	trace      *causes
	phase      phase
	// foreign says that someone else has asked for a pass since the last one began.
	foreign bool
	// urgent says that the key is queued at [urgentPriority] on opsgen's account.
	urgent  bool
	retired bool // removed from the filter; whoever locked it must look again
}

// request is a handler's wish to enqueue the key.
type request struct {
	event *Event
	opts  priorityqueue.AddOpts
}

// unlock also retires the key if nothing is left to remember.
func (k *key) unlock() {
	atRest := k.phase == idle && k.parked == nil && k.window.Empty() && !k.followUp.pending()
	findings := k.followUp.release(atRest)
	if !k.retired && atRest && !k.urgent && k.trace == nil && k.status.Next(time.Now()).IsZero() {
		k.retired = true
		k.filter.keys.Delete(k.req)
		if k.timer != nil {
			k.timer.Stop()
		}
	}
	k.mu.Unlock()
	// The user's callbacks may take any time, so they run outside the lock.
	for _, finding := range findings {
		k.filter.report(finding)
	}
}

// judged acts on the window's verdict.
func (k *key) judged(r request, echoOf *window.Write) {
	f := k.filter
	if echoOf != nil && r.event.inGatedCache() {
		k.dropEcho(echoOf)
		return
	}
	k.foreign = true
	if f.debug.Enabled() {
		k.causes().event(r.event)
	}
	if f.coalesces(k.req, r.event) {
		enqueue := k.status.Offer(time.Now())
		k.statusOpts = r.opts
		k.setTimer()
		if !enqueue {
			f.coalesced.Inc()
			return
		}
	}
	if f.isUrgent(k.req, r) {
		k.urgent, r.opts.Priority = true, new(urgentPriority)
	}
	f.enqueued.Inc()
	f.queue.AddWithOpts(r.opts, k.req)
}

func (k *key) dropEcho(echoOf *window.Write) {
	f := k.filter
	f.echoes.Inc()
	if f.debug.Enabled() {
		f.debug.Info("Dropped the echo of an own write",
			"request", k.req.String(), "object", echoOf.Object.String(), "intent", echoOf.Intent.String())
	}
	k.followUp.decide.Dropped(echoOf)
	k.planFollowUp()
}

func (k *key) causes() *causes {
	if k.trace == nil {
		k.trace = &causes{}
	}
	return k.trace
}

// enqueue adds the key for a reason of opsgen's own.
func (k *key) enqueue(cause string) {
	if k.filter.debug.Enabled() {
		k.causes().list(cause, nil)
	}
	k.filter.queue.Add(k.req)
}

// tick does what has come due.
func (k *key) tick() {
	now := time.Now()
	k.window.Expire(now, k.filter.atDeadline)
	k.unparkIfClear()
	k.startFollowUp(now)
	if k.status.Due(now) {
		k.filter.queue.AddWithOpts(k.statusOpts, k.req)
	}
	k.setTimer()
}

// setTimer makes tick run when the next thing is due.
func (k *key) setTimer() {
	var first time.Time
	for _, due := range [...]time.Time{k.window.NextExpiry(), k.followUp.due, k.status.Next(time.Now())} {
		if first.IsZero() || !due.IsZero() && due.Before(first) {
			first = due
		}
	}
	switch {
	case first.IsZero():
	case k.timer != nil:
		k.timer.Reset(time.Until(first))
	default:
		k.timer = time.AfterFunc(time.Until(first), func() {
			k.mu.Lock()
			defer k.unlock()
			k.tick()
		})
	}
}
