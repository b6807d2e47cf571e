package promises

import (
	"strings"
	"testing"

	"github.com/opsgen/opsgen/runtime/write"
)

func (w *world) wantApplied(g *gadget, changed bool, last *spec) {
	w.Helper()
	gotChanged, err := w.gadgets.SpecChanged(g)
	w.must(err)
	gotLast, err := w.gadgets.LastAppliedSpec(g)
	w.must(err)
	equal(w, "changed", gotChanged, changed)
	equal(w, "last spec", gotLast, last)
}

func TestRecordAppliedSpec(t *testing.T) {
	r := newWorld(t).startQuiet(setup{})
	p, resume := r.begin(), r.wire.Pause()
	r.wantApplied(p.g, true, nil)
	r.must(r.gadgets.RecordAppliedSpec(p.ctx, p.g))
	p.end()
	next := r.parked()
	resume()
	p = next()
	r.wantApplied(p.g, false, &p.g.Spec)
	r.must(r.gadgets.RecordAppliedSpec(p.ctx, p.g))
	p.g.Status.Phase = "x"
	r.must(r.gadgets.UpdateStatus(p.ctx, p.g))
	p.end()
	r.wantPasses(0)
	r.wantWrites(200, 200)
}

func TestRecordsTheSpecThatThePassSaw(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		saw := g.Spec.DeepCopy()
		foreignChanges["spec"](w)
		w.must(w.gadgets.RecordAppliedSpec(w.ctx, g))
		w.wantApplied(w.stored(), true, saw)
		w.must(w.gadgets.PatchStatus(w.ctx, g, func(s *status) { s.ObservedGeneration = g.Generation }))
		equal(w, "observedGeneration", w.stored().Status.ObservedGeneration, 1)
	})
}

func TestRecordingRepairsACorruptAnnotation(t *testing.T) {
	both(t, func(w *world) {
		w.foreign(`{"metadata":{"annotations":{"` + write.LastAppliedAnnotation + `":"{oops"}}}`)
	}, func(w *world, g *gadget) {
		if _, err := w.gadgets.SpecChanged(g); err == nil || !strings.Contains(err.Error(), write.LastAppliedAnnotation) {
			w.Errorf("got %v, want an error that names the annotation", err)
		}
		w.must(w.gadgets.RecordAppliedSpec(w.ctx, g))
		w.wantApplied(w.stored(), false, &g.Spec)
	})
}

func TestOversizedSpecIsRefusedBeforeAnyRequest(t *testing.T) {
	both(t, func(w *world) { w.foreign(`{"spec":{"value":"` + strings.Repeat("x", 256<<10) + `"}}`) }, func(w *world, g *gadget) {
		if err := w.gadgets.RecordAppliedSpec(w.ctx, g); err == nil || !strings.Contains(err.Error(), "262144") {
			w.Errorf("got %v, want an error that gives the limit", err)
		}
		equal(w, "requests", len(w.wire.Requests()), 0)
	})
}

func TestChildAnnotationsLeaveOutWhatWasRecorded(t *testing.T) {
	both(t, func(w *world) {
		w.foreign(`{"metadata":{"annotations":{"team":"a","kubectl.kubernetes.io/last-applied-configuration":"{}"}}}`)
	}, func(w *world, g *gadget) {
		w.must(w.gadgets.RecordAppliedSpec(w.ctx, g))
		stored := w.stored()
		equal(w, "child annotations", write.ChildAnnotations(stored), map[string]string{"team": "a"})
		equal(w, "the gadget's annotations", len(stored.Annotations), 3)
	})
}
