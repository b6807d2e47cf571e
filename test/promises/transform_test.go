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

func TestApplyKeepsWhatIsHiddenInsideAnOwnedValue(t *testing.T) {
	t.Run("redacted secret", func(t *testing.T) {
		w := newWorld(t)
		w.must(ops.Secrets(w.other).ServerSideApply(w.ctx, &corev1.Secret{ObjectMeta: w.controlled("s"), StringData: map[string]string{"pw": "x"}}, owner))
		w = w.startQuiet(hiding(owning(&corev1.Secret{}), func(s *corev1.Secret) {
			for k := range s.Data {
				s.Data[k] = []byte{}
			}
		})).begin().world()
		s := fetch(w, ops.Secrets(w.ours), "s")
		s.Labels = map[string]string{"a": "b"}
		w.keptOrRefused(ops.Secrets(w.ours).ServerSideApply(w.ctx, s, owner))
		equal(w, "pw", string(read(w, "s", &corev1.Secret{}).Data["pw"]), "x")
	})
	t.Run("member of an atomic list's item", func(t *testing.T) {
		w := newWorld(t)
		w.must(pumps(w.other).ServerSideApply(w.ctx, &pump{ObjectMeta: w.controlled("p"), Spec: oddapi.PumpSpec{Steps: []oddapi.Step{{Run: "long script"}}}}, owner))
		w = w.startQuiet(hiding(owning(&pump{}), func(p *pump) { p.Spec.Steps[0].Run = "" })).begin().world()
		p := fetch(w, pumps(w.ours), "p")
		p.Spec.Note = "edited"
		w.keptOrRefused(pumps(w.ours).ServerSideApply(w.ctx, p, owner))
		equal(w, "run", read(w, "p", &pump{}).Spec.Steps[0].Run, "long script")
	})
	t.Run("append to another's hidden list", func(t *testing.T) {
		w := newWorld(t)
		w.must(w.other.Create(w.ctx, &pump{ObjectMeta: w.controlled("p"), Spec: oddapi.PumpSpec{Steps: []oddapi.Step{{Run: "hidden"}}}}))
		w = w.startQuiet(hiding(owning(&pump{}), func(p *pump) { p.Spec.Steps = nil })).begin().world()
		p := fetch(w, pumps(w.ours), "p")
		p.Spec.Steps = append(p.Spec.Steps, oddapi.Step{Run: "new"})
		w.keptOrRefused(pumps(w.ours).ServerSideApply(w.ctx, p, owner))
		equal(w, "first step", read(w, "p", &pump{}).Spec.Steps[0].Run, "hidden")
	})
}

func TestLiveObjectRestoresNoHiddenAnnotation(t *testing.T) {
	w := newWorld(t)
	w.foreign(`{"metadata":{"annotations":{"hidden":"x","shown":"y"}}}`)
	r := w.startQuiet(setup{manager: hideAnnotation})
	p := r.begin()
	defer p.end()
	g := &gadget{}
	w.must(r.mgr.GetAPIReader().Get(p.ctx, w.key, g))
	w.foreign(`{"metadata":{"annotations":{"hidden":null}}}`)
	w.wantConflict(w.gadgets.Patch(p.ctx, g, func(g *gadget) { g.Labels = map[string]string{"a": "b"} }))
	equal(w, "annotations", w.stored().Annotations, map[string]string{"shown": "y"})
}

func TestPatchKeepsWhatTheCacheRedacts(t *testing.T) {
	for _, how := range []string{"unwatched, in a pass", "outside a pass", "Commit"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			w.must(w.other.Create(w.ctx, &corev1.Secret{ObjectMeta: w.named("s"), StringData: map[string]string{"pw": "x"}}))
			r := w.startQuiet(hiding(setup{}, func(s *corev1.Secret) {
				for k := range s.Data {
					s.Data[k] = []byte("redacted")
				}
			}))
			if how != "outside a pass" {
				w = r.begin().world()
			}
			secrets := ops.Secrets(w.ours)
			s := fetch(w, secrets, "s")
			label := func(s *corev1.Secret) { s.Labels = map[string]string{"a": "b"} }
			if how == "Commit" {
				tracked := secrets.Track(s)
				label(s)
				w.must(tracked.Commit(w.ctx))
			} else {
				w.must(secrets.Patch(w.ctx, s, label))
			}
			equal(w, "pw", string(read(w, "s", &corev1.Secret{}).Data["pw"]), "x")
		})
	}
}

func TestACachedObjectLosesNothingThroughADirectClient(t *testing.T) {
	for _, how := range []string{"Patch", "Commit"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			w.must(w.other.Create(w.ctx, &corev1.Secret{ObjectMeta: w.named("s"), StringData: map[string]string{"pw": "x"}}))
			w = w.startQuiet(hiding(setup{}, func(s *corev1.Secret) { s.Data = nil })).begin().world()
			s, direct := fetch(w, ops.Secrets(w.ours), "s"), ops.Secrets(w.direct(env.Config()))
			label := func(s *corev1.Secret) { s.Labels = map[string]string{"a": "b"} }
			if how == "Commit" {
				tracked := direct.Track(s)
				label(s)
				w.must(tracked.Commit(w.ctx))
			} else {
				w.wantConflict(direct.Patch(w.ctx, s, label))
			}
			equal(w, "pw", string(read(w, "s", &corev1.Secret{}).Data["pw"]), "x")
		})
	}
}
