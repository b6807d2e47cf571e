package promises

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/write"
)

// journal collects a manager's log.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) at(verbosity int) setup {
	return setup{manager: func(o *ctrl.Options) {
		o.Logger = funcr.New(func(_, line string) {
			j.mu.Lock()
			defer j.mu.Unlock()
			j.lines = append(j.lines, line)
		}, funcr.Options{Verbosity: verbosity})
	}}
}

// with returns the lines that have all the parts.
func (j *journal) with(parts ...string) []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.lines), func(line string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	})
}

func TestDebugLogGivesCauses(t *testing.T) {
	var j journal
	r := newWorld(t).startQuiet(j.at(1))
	p := r.begin()
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("classified"), write.Wake()))
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("classified")))
	p.end()
	r.wantPasses(1)
	r.foreign(`{"spec":{"value":"classified"},"metadata":{"labels":{"tier":"classified"}}}`)
	r.wantPasses(1)
	r.begin().endWith(func() error { return context.Canceled })
	r.wantPasses(1)
	p = r.begin()
	for i := range 20 {
		r.foreignStatus(fmt.Sprintf(`{"count":%d}`, i+1))
	}
	r.flush()
	p.end()
	r.wantPasses(1)

	ours := `"controller"="gadget" "controllerGroup"="test.opsgen.example" "controllerKind"="Gadget" "Gadget"={"name"="k"`
	for _, want := range [][]string{
		{ours, "reconcileID", `"cause"="add"`, `"eventObject"="Gadget ` + r.ns + `/k"`, `"managers"=["other"]`},
		{ours, `"cause"="update"`, `"sections"="metadata+spec"`, `"paths"=["spec.value" "metadata.labels"]`, `"managers"=["other"]`},
		{ours, `"cause"="wake"`},
		{ours, `"cause"="retry"`},
		{ours, `"cause"="unfiltered source"`},
		{ours, `"cause"="more" "count"=12`},
		{ours, "Skipped a write", `"intent"="status"`},
		{"Dropped the echo", `"mayChange"="status"`},
	} {
		if len(j.with(want...)) == 0 {
			t.Errorf("no line has %q in:\n%s", want, strings.Join(j.with(`"k"`), "\n"))
		}
	}
	equal(r.world, "lines with a value", j.with("classified"), []string{})
}

func TestNoCausesWithoutDebug(t *testing.T) {
	var j journal
	r := newWorld(t).startQuiet(j.at(0))
	equal(r.world, "causes", j.with("cause"), []string{})
	equal(r.world, "start-up lines", len(j.with("Starting workers", `"controller"="gadget"`)), 1)
}

// metric sums the series of a family that have all the label values.
func (w *world) metric(name string, values ...string) (sum int) {
	families, err := metrics.Registry.Gather()
	w.must(err)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			var labels []string
			for _, label := range m.GetLabel() {
				labels = append(labels, label.GetValue())
			}
			if family.GetName() == name && !slices.ContainsFunc(values, func(v string) bool { return !slices.Contains(labels, v) }) {
				sum += int(m.GetCounter().GetValue()) + int(m.GetHistogram().GetSampleCount())
			}
		}
	}
	return sum
}

func TestMetrics(t *testing.T) {
	w := newWorld(t)
	r := w.startQuiet(withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder { return deadline(2*time.Second)(r, b).Named(w.ns) }))
	p := r.begin()
	w.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("x")))
	w.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("x")))
	r.flush()
	resume := w.wire.Pause()
	defer resume()
	w.beforeWrite(func() { foreignChanges["label"](w) })
	w.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("y")))
	if r.gadgets.PatchSpec(p.ctx, p.g, func(s *spec) { s.Mode = "sideways" }) == nil {
		t.Error("an invalid mode was stored")
	}
	p.end()
	r.begin().end()

	// No other test writes this kind.
	outside := w.metric("opsgen_writes_outside_pass_total", "LimitRange")
	w.must(write.NewClient[*corev1.LimitRange](w.ours, write.Kind{BuiltIn: true}).Create(w.ctx, &corev1.LimitRange{ObjectMeta: w.named("n")}))
	equal(w, "metrics", map[string]int{
		"echo":     w.metric("opsgen_events_total", w.ns, "echo"),
		"enqueued": min(w.metric("opsgen_events_total", w.ns, "enqueued"), 1),
		"sent":     w.metric("opsgen_writes_total", w.ns, "Gadget.test.opsgen.example", "status", "sent"),
		"skipped":  w.metric("opsgen_writes_total", w.ns, "status", "skipped"),
		"conflict": w.metric("opsgen_writes_total", w.ns, "status", "conflict"),
		"failed":   w.metric("opsgen_writes_total", w.ns, "spec", "failed"),
		"waits":    w.metric("opsgen_gate_wait_seconds", w.ns),
		"missed":   w.metric("opsgen_gate_deadlines_missed_total", w.ns),
		"outside":  w.metric("opsgen_writes_outside_pass_total", "LimitRange") - outside,
	}, map[string]int{"echo": 1, "enqueued": 1, "sent": 2, "skipped": 1, "conflict": 1, "failed": 1, "waits": 1, "missed": 1, "outside": 1})
}
