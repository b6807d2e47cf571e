package promises

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/opsgen/opsgen/runtime/write"
)

func TestEveryWriteCanFollowEveryOther(t *testing.T) {
	writes := []struct {
		name   string
		status bool
		do     func(w *world, g *gadget) error
	}{
		{"Patch", false, func(w *world, g *gadget) error { return w.gadgets.Patch(w.ctx, g, func(*gadget) {}) }},
		{"Update", false, func(w *world, g *gadget) error { return w.gadgets.Update(w.ctx, g) }},
		{"ServerSideApply", false, func(w *world, g *gadget) error { return w.gadgets.ServerSideApply(w.ctx, g, owner) }},
		{"PatchStatus", true, func(w *world, g *gadget) error { return w.gadgets.PatchStatus(w.ctx, g, func(*status) {}) }},
		{"UpdateStatus", true, func(w *world, g *gadget) error { return w.gadgets.UpdateStatus(w.ctx, g) }},
		{"ServerSideApplyStatus", true, func(w *world, g *gadget) error { return w.gadgets.ServerSideApplyStatus(w.ctx, g, owner) }},
		{"Filtered", false, func(w *world, g *gadget) error { return write.Filtered(w.ours).Update(w.ctx, g) }},
	}
	for _, where := range []string{"in a pass", "outside", "on the fake"} {
		t.Run(where, func(t *testing.T) {
			w, g := newWorld(t), &gadget{}
			switch where {
			case "in a pass":
				w = w.startQuiet(setup{}).begin().world()
			case "outside":
				w.startQuiet(setup{})
			default:
				w.other = fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(g).WithObjects(&gadget{ObjectMeta: w.named("k")}).Build()
				w.use(w.other)
			}
			w.must(w.ours.Get(w.ctx, w.key, g))
			defer w.wire.Pause()() // the cache never sees any of it
			for first := range writes {
				for second := range writes {
					for step, i := range []int{first, second} {
						text := fmt.Sprint(writes[first].name, " then ", writes[second].name, step)
						if writes[i].status {
							g.Status.Phase = text
						} else {
							g.Spec.Value = text
						}
						want := []string{g.Spec.Value, g.Status.Phase}
						if err := writes[i].do(w, g); err != nil {
							t.Fatalf("%s: %v", text, err)
						}
						stored := w.stored()
						equal(w, "value and phase", []string{stored.Spec.Value, stored.Status.Phase}, want)
					}
				}
			}
		})
	}
}
