package promises

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
)

func TestAHiddenContainerGetsNoEditOfAnother(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*corev1.PodSpec)
		want []string
	}{
		"edit by name": {func(s *corev1.PodSpec) {
			s.Containers[slices.IndexFunc(s.Containers, func(c corev1.Container) bool { return c.Name == "main" })].Image = "new"
		}, []string{"hidden=old", "main=new", "last=old"}},
		"removal": {func(s *corev1.PodSpec) {
			s.Containers = slices.DeleteFunc(s.Containers, func(c corev1.Container) bool { return c.Name == "main" })
		}, []string{"hidden=old", "last=old"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			d := w.deployment()
			d.ObjectMeta = w.controlled("dep")
			d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "hidden", Image: "old"}, {Name: "main", Image: "old"}, {Name: "last", Image: "old"}}
			w.must(w.other.Create(w.ctx, d))
			w = w.startQuiet(hiding(owning(&appsv1.Deployment{}), func(d *appsv1.Deployment) {
				pod := &d.Spec.Template.Spec
				pod.Containers = slices.DeleteFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == "hidden" })
			})).begin().world()

			deployments := ops.Deployments(w.ours)
			w.must(deployments.PatchSpec(w.ctx, fetch(w, deployments, "dep"), func(s *appsv1.DeploymentSpec) { c.edit(&s.Template.Spec) }))
			var got []string
			for _, container := range read(w, "dep", &appsv1.Deployment{}).Spec.Template.Spec.Containers {
				got = append(got, container.Name+"="+container.Image)
			}
			equal(w, "containers", got, c.want)
		})
	}
}

// startHidingCollections applies a pump, and begins a pass whose cache hides its lists and maps.
func startHidingCollections(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.must(pumps(w.other).ServerSideApply(w.ctx, &pump{ObjectMeta: w.controlled("p"), Spec: oddapi.PumpSpec{
		Outlets: []oddapi.Outlet{{Name: "hidden", Zone: "z"}}, Steps: []oddapi.Step{{Run: "hidden"}}, Env: map[string]string{"hidden": "x"},
	}}, owner))
	return w.startQuiet(hiding(owning(&pump{}), func(p *pump) { p.Spec.Outlets, p.Spec.Steps, p.Spec.Env = nil, nil, nil })).begin().world()
}

func TestAddingToAHiddenCollectionKeepsWhatIsThere(t *testing.T) {
	for _, method := range []string{"PatchSpec", "Commit", "CreateOrPatch"} {
		t.Run(method, func(t *testing.T) {
			w := startHidingCollections(t)
			want := read(w, "p", &pump{})
			add := func(p *pump) {
				p.Spec.Outlets = append(p.Spec.Outlets, oddapi.Outlet{Name: "new", Zone: "z", Width: 1})
				put(&p.Spec.Env, "new", "x")
			}
			w.must(specWrites[method](w, fetch(w, pumps(w.ours), "p"), add))
			add(want)
			equal(w, "spec", read(w, "p", &pump{}).Spec, want.Spec)
		})
	}
}

func TestApplyingAnObjectFromALossyCacheKeepsWhatItHides(t *testing.T) {
	w := startHidingCollections(t)
	want := read(w, "p", &pump{}).Spec
	p := fetch(w, pumps(w.ours), "p")
	p.Spec.Note, want.Note = "edited", "edited"
	w.must(pumps(w.ours).ServerSideApply(w.ctx, p, owner))
	equal(w, "spec", read(w, "p", &pump{}).Spec, want)
}
