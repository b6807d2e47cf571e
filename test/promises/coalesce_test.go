package promises

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/opsctrl"
)

func (w *world) coalescing(interval time.Duration) (*rig, *appsv1.Deployment) {
	d := w.deployment()
	return w.gateOwning(d, func(b *opsctrl.Builder) { b.CoalesceStatus(interval) }), d
}

// statusBurst sets a Deployment's status.replicas to each number in turn.
func (w *world) statusBurst(d *appsv1.Deployment, first, last int) {
	for n := first; n <= last; n++ {
		w.must(w.other.Status().Patch(w.ctx, d, merge(`{"status":{"replicas":%d}}`, n)))
	}
}

func TestCoalesceStatusDelaysOnlyOtherObjectsStatus(t *testing.T) {
	w := newWorld(t)
	r, d := w.coalescing(time.Hour)
	w.statusBurst(d, 1, 1)
	r.wantPasses(1)
	w.statusBurst(d, 2, 11)
	w.eventually("the burst to be put off", func() bool { return w.metric("opsgen_events_total", w.ns, "coalesced") == 10 })
	r.wantPasses(0)

	for _, change := range []func(){
		func() { w.foreignStatus(`{"count":1}`) },
		func() { w.foreign(`{"spec":{"value":"B"}}`) },
		func() { w.must(w.other.Patch(w.ctx, d, merge(`{"spec":{"replicas":2}}`))) },
		func() { w.must(w.other.Patch(w.ctx, d, merge(`{"metadata":{"labels":{"a":"b"}}}`))) },
		func() { w.must(w.other.Delete(w.ctx, d)) },
	} {
		change()
		r.wantPasses(1)
	}
}

func TestCoalesceStatusLosesNoLastEvent(t *testing.T) {
	const interval = time.Second
	w := newWorld(t)
	r, d := w.coalescing(interval)
	holder := make(chan *pass, 1)
	r.holders <- holder
	start := time.Now()
	w.statusBurst(d, 1, 1)
	first, before := <-holder, w.metric("opsgen_events_total", w.ns)
	w.statusBurst(d, 2, 20)
	w.eventually("the burst to be handled", func() bool { return w.metric("opsgen_events_total", w.ns) == before+19 })
	r.holders <- holder
	first.end()

	last := <-holder
	if gap := time.Since(start); gap < interval {
		t.Errorf("the second pass began %v after the first event", gap)
	}
	w.must(r.ours.Get(last.ctx, client.ObjectKeyFromObject(d), d))
	equal(w, "replicas", d.Status.Replicas, 20)
	last.end()
	r.wantPasses(0)
}
