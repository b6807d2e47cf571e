package promises

import (
	"context"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/write"
)

func TestAudit(t *testing.T) {
	next := map[string]string{"": "Started", "Started": "Done", "Done": "Done"}
	for name, c := range map[string]struct {
		reconcile func(context.Context, *rig, *gadget) error
		culprit   string // on the reported line; empty if there is no finding
	}{
		"phases": {func(ctx context.Context, r *rig, g *gadget) error {
			return r.gadgets.PatchStatus(ctx, g, phase(next[g.Status.Phase]))
		}, "r.gadgets.PatchStatus"},
		"phases through a helper": {func(ctx context.Context, r *rig, g *gadget) error {
			_, err := controllerutil.CreateOrPatch(ctx, write.Filtered(r.ours), g, func() error {
				g.Status.Phase, g.Status.Count = next[g.Status.Phase], 1
				return nil
			})
			return err
		}, "controllerutil.CreateOrPatch"},
		"phases by Commit": {func(ctx context.Context, r *rig, g *gadget) error {
			tracked := r.gadgets.Track(g)
			g.Status.Phase = next[g.Status.Phase]
			return tracked.Commit(ctx)
		}, "tracked.Commit"},
		"phases with Wake": {func(ctx context.Context, r *rig, g *gadget) error {
			return r.gadgets.PatchStatus(ctx, g, phase(next[g.Status.Phase]), write.Wake())
		}, ""},
		"finalizer first": {func(ctx context.Context, r *rig, g *gadget) error {
			if len(g.Finalizers) == 0 {
				return r.gadgets.AddFinalizer(ctx, g, "test.example/f")
			}
			return r.gadgets.PatchStatus(ctx, g, phase("Done"))
		}, ""},
		"settles": {func(ctx context.Context, r *rig, g *gadget) error {
			if err := ops.ConfigMaps(r.ours).ServerSideApply(ctx, r.child("c", g), owner); err != nil {
				return err
			}
			return r.gadgets.PatchStatus(ctx, g, phase("Done"))
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			findings := make(chan opsctrl.Finding, 10)
			r := newWorld(t).start(setup{reconcile: c.reconcile, builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
				return standard(r, b).Audit(func(f opsctrl.Finding) { findings <- f })
			}})
			r.await(1) // an audit delivers the echo
			r.settle()
			equal(r.world, "phase", r.stored().Status.Phase, "Done")
			if c.culprit == "" {
				equal(r.world, "findings", len(findings), 0)
				return
			}
			r.eventually("a finding", func() bool { return len(findings) > 0 })
			f := <-findings
			source, err := os.ReadFile(f.File)
			r.must(err)
			if line := strings.Split(string(source), "\n")[f.Line-1]; !strings.Contains(line, c.culprit) || f.Request.NamespacedName != r.key {
				t.Errorf("%s points at %q", f, line)
			}
		})
	}
}
