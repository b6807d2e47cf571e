package filter

import (
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/internal/metrics"
	"github.com/opsgen/opsgen/runtime/window"
)

type phase uint8

const (
	idle phase = iota
	admitted
	running
)

// urgentPriority is just above the default, and so overtakes no priority that a user has raised.
const urgentPriority = 1

// key is the state of one request key.
type key struct {
	filter *Filter
	req    reconcile.Request
	phase  phase

	window   window.Window[request]
	followUp followUp
	status   window.Coalescer
	// parkedAt is when the key began to wait at the gate, if it waits.
	parkedAt time.Time
	// priority is what the key is enqueued with after the gate, or after a status event was put off.
	priority *int
	timer    *time.Timer
	causes   *causes
	// foreign says that someone else has asked for a pass since the last one began.
	foreign bool
	// urgent says that the key is queued at [urgentPriority] on opsgen's account.
	urgent bool
}

// request is a handler's wish to enqueue the key.
type request struct {
	event *Event
	opts  priorityqueue.AddOpts
}

// judged acts on the window's verdict.
func (k *key) judged(r request, echoOf *window.Write) {
	f, e := k.filter, r.event
	if echoOf != nil && e.inGatedCache() {
		metrics.Events.WithLabelValues(f.Controller, "echo").Inc()
		f.Log.V(1).Info("Dropped the echo of an own write", "request", k.req, "writeObject", echoOf.Object, "mayChange", echoOf.Intent)
		k.followUp.decide.Dropped(echoOf)
		k.planFollowUp()
		return
	}
	k.foreign = true
	k.because(e.cause(), e)
	own := f.reconciles(k.req, e.name())
	if f.CoalesceStatus > 0 && !own && e.Type == window.Update && e.sections() == window.Status {
		defer k.setTimer()
		if !k.status.Offer(time.Now()) {
			k.keepPriority(r.opts.Priority)
			metrics.Events.WithLabelValues(f.Controller, "coalesced").Inc()
			return
		}
	}
	if own && r.opts.Priority == nil && e.changesSpec() {
		k.urgent, r.opts.Priority = true, new(urgentPriority)
	}
	metrics.Events.WithLabelValues(f.Controller, "enqueued").Inc()
	f.queue.AddWithOpts(r.opts, k.req)
}

func (k *key) keepPriority(priority *int) {
	if k.priority == nil || priority != nil && *priority > *k.priority {
		k.priority = priority
	}
}

// enqueue adds the key for a reason of opsgen's own.
func (k *key) enqueue() {
	k.filter.queue.AddWithOpts(priorityqueue.AddOpts{Priority: k.priority}, k.req)
}

// tick does what has come due.
func (k *key) tick() {
	now := time.Now()
	k.window.Expire(now, k.filter.MissedDeadline)
	k.unparkIfClear()
	k.startFollowUp(now)
	if k.status.Due(now) {
		k.enqueue()
	}
	k.setTimer()
}

// setTimer makes tick run when the next thing is due.
func (k *key) setTimer() {
	if k.timer != nil {
		k.timer.Stop()
	}
	due := slices.DeleteFunc([]time.Time{k.window.NextExpiry(), k.followUp.due, k.status.Next(time.Now())}, time.Time.IsZero)
	if len(due) > 0 {
		k.timer = time.AfterFunc(time.Until(slices.MinFunc(due, time.Time.Compare)), func() { k.filter.with(k.req, (*key).tick) })
	}
}
