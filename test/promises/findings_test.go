package promises

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/write"
)

// wantQuoted checks that a text names, by file and line, source lines that have these calls, and no others.
func (w *world) wantQuoted(text string, calls ...string) {
	w.Helper()
	places := regexp.MustCompile(`([^"\s]+\.go):(\d+)`).FindAllStringSubmatch(text, -1)
	if len(places) != len(calls) {
		w.Fatalf("want the places of %q in: %s", calls, text)
	}
	for i, place := range places {
		source, err := os.ReadFile(place[1])
		w.must(err)
		number, err := strconv.Atoi(place[2])
		w.must(err)
		if line := strings.Split(string(source), "\n")[number-1]; !strings.Contains(line, calls[i]) {
			w.Errorf("%s is %q, want a call of %s", place[0], line, calls[i])
		}
	}
}

// onlyAdvice returns the one line of the log that gives a remedy.
func (l *timeline) onlyAdvice() string {
	l.Helper()
	l.eventually("advice in the log", func() bool { return len(l.log.with(`"remedy"=`)) > 0 })
	lines := l.log.with(`"remedy"=`)
	if len(lines) != 1 {
		l.Fatalf("want one line with a remedy, got:\n%s", strings.Join(lines, "\n"))
	}
	return lines[0]
}

func (w *world) wantMentions(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("no %q in: %s", part, text)
		}
	}
}

// findingsUnder runs test with default settings, and under Audit with what that reports.
func findingsUnder(t *testing.T, reconcile func(context.Context, *rig, *gadget) error, test func(*timeline, <-chan opsctrl.Finding)) {
	t.Helper()
	sideBySide(t, map[string]bool{"default": false, "Audit": true}, func(w *world, audit bool) {
		var findings chan opsctrl.Finding
		s := timelineSetup{reconcile: reconcile}
		if audit {
			findings = make(chan opsctrl.Finding, 100)
			s.tune = func(b *opsctrl.Builder) { b.OnePass().Audit(func(f opsctrl.Finding) { findings <- f }) }
		}
		test(w.startTimeline(s), findings)
	})
}

func TestAFindingIsLoggedOnceWithEveryWrite(t *testing.T) {
	findingsUnder(t, func(ctx context.Context, r *rig, g *gadget) error {
		if g.Status.Value == g.Spec.Value {
			return r.gadgets.PatchStatus(ctx, g, func(s *status) { s.Phase, s.ObservedGeneration = "Done", g.Generation })
		}
		if err := ops.ConfigMaps(r.ours).Create(ctx, r.child(strings.ToLower(g.Spec.Value), g)); err != nil {
			return err
		}
		g.Status.Value, g.Status.Phase = g.Spec.Value, "Started"
		return write.Filtered(r.ours).Status().Update(ctx, g)
	}, func(l *timeline, findings <-chan opsctrl.Finding) {
		l.wantPasses(2)
		l.foreign(`{"spec":{"value":"B"}}`)
		l.wantPasses(3)
		l.wantFollowUps(2, 2)
		line, object := l.onlyAdvice(), "Gadget "+l.key.String()
		l.wantQuoted(line, ".Create(", ".Update(")
		l.wantMentions(line, "found work", object+": status.phase", object+": status.observedGeneration", "write.Wake()")
		if findings != nil {
			l.eventually("a report of each", func() bool { return len(findings) == 2 })
			f := <-findings
			equal(l.world, "changed", f.Changed, []string{object + ": status.observedGeneration", object + ": status.phase"})
			l.wantQuoted(fmt.Sprint(f.File, ":", f.Line), ".Update(")
		}
	})
}

func TestADeleteIsWork(t *testing.T) {
	findingsUnder(t, func(ctx context.Context, r *rig, g *gadget) error {
		if g.Status.Phase != "" {
			return client.IgnoreNotFound(ops.ConfigMaps(r.ours).Delete(ctx, &corev1.ConfigMap{ObjectMeta: r.named("scratch")}))
		}
		if err := r.other.Create(ctx, &corev1.ConfigMap{ObjectMeta: r.named("scratch")}); err != nil {
			return err
		}
		return r.gadgets.PatchStatus(ctx, g, phase("Done"))
	}, func(l *timeline, findings <-chan opsctrl.Finding) {
		l.wantPasses(1)
		deleted := "ConfigMap " + l.ns + "/scratch: deleted"
		l.wantMentions(l.onlyAdvice(), "found work", deleted)
		l.wantQuoted(l.onlyAdvice(), ".PatchStatus(")
		if findings != nil {
			equal(l.world, "changed", (<-findings).Changed, []string{deleted})
		}
	})
}

// The delete's own event wakes the key, which must not hide that the follow-up had work.
func TestDeletingAnOwnedChildIsWork(t *testing.T) {
	w := newWorld(t)
	w.must(w.other.Create(w.ctx, w.child("old", w.stored())))
	findings := make(chan opsctrl.Finding, 10)
	r := w.startQuiet(withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		return standard(r, b).Audit(func(f opsctrl.Finding) { findings <- f })
	}))
	p, holder := r.begin(), make(chan *pass, 1)
	w.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("Done")))
	r.holders <- holder
	p.end()
	followUp := <-holder
	w.must(ops.ConfigMaps(r.ours).Delete(followUp.ctx, read(w, "old", &corev1.ConfigMap{})))
	r.flush()
	followUp.end()
	r.wantPasses(1)
	if len(findings) != 1 {
		t.Fatalf("got %d findings, want 1", len(findings))
	}
	equal(w, "changed", (<-findings).Changed, []string{"ConfigMap " + w.ns + "/old: deleted"})
}

func TestAChangingMessageIsCalledALoop(t *testing.T) {
	var requests atomic.Int64
	findingsUnder(t, func(ctx context.Context, r *rig, g *gadget) error {
		return r.gadgets.PatchStatus(ctx, g, func(s *status) { s.Detail.Note = fmt.Sprint("request ", requests.Add(1), " failed") })
	}, func(l *timeline, findings <-chan opsctrl.Finding) {
		l.await(10)
		line := l.onlyAdvice()
		l.wantMentions(line, "loop", "status.detail.note")
		l.wantQuoted(line, ".PatchStatus(")
		if strings.Contains(line, "Wake") {
			l.Errorf("a loop is told to use Wake: %s", line)
		}
		if findings != nil {
			equal(l.world, "findings", len(findings), 1)
			equal(l.world, "whether it is a loop", (<-findings).Loop, true)
		}
	})
}

// stockAdviceGiven allows for go test -count: the advice is given once in a process.
var stockAdviceGiven atomic.Bool

func TestATypedWriteUnderTheStockBuilderIsLoggedOnce(t *testing.T) {
	l := newWorld(t).startTimeline(timelineSetup{stock: true, reconcile: func(ctx context.Context, r *rig, g *gadget) error {
		return r.gadgets.PatchStatus(ctx, g, phase(stepAfter[g.Status.Phase]))
	}})
	l.wantPasses(3)
	if stockAdviceGiven.Swap(true) {
		equal(l.world, "advice", l.log.with(`"remedy"=`), []string{})
		return
	}
	l.wantMentions(l.onlyAdvice(), "opsgen did not build", "opsctrl.NewControllerManagedBy")
	l.wantQuoted(l.onlyAdvice(), ".PatchStatus(")
}
