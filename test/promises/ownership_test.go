package promises

import (
	"context"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// kubebuilder calls every operator's binary, and so its field manager, by this name.
const everyBinary = "manager"

func TestTakeOverOfASharedNameDeletesNothing(t *testing.T) {
	inAndOut(t, &corev1.Secret{}, func(w *world) {
		s := &corev1.Secret{ObjectMeta: w.controlled("s"), StringData: map[string]string{"ours": "old", "same": "x", "theirs": "x"}}
		s.Finalizers, s.Annotations = []string{"test.example/theirs"}, map[string]string{"theirs": "x"}
		w.must(w.other.Create(w.ctx, s, client.FieldOwner(everyBinary)))
	}, func(w *world) {
		apply := func(data map[string]string) *corev1.Secret {
			w.must(ops.Secrets(w.ours).ServerSideApply(w.ctx, &corev1.Secret{ObjectMeta: w.named("s"), StringData: data}, owner, write.TakeOver(everyBinary)))
			stored := read(w, "s", &corev1.Secret{})
			equal(w, "their metadata", []int{len(stored.Finalizers), len(stored.Annotations), len(stored.OwnerReferences)}, []int{1, 1, 1})
			return stored
		}
		stored := apply(map[string]string{"ours": "new", "same": "x"})
		equal(w, "data", stored.Data, map[string][]byte{"ours": []byte("new"), "same": []byte("x"), "theirs": []byte("x")})

		// A field that changed hands goes once we leave it out.
		stored = apply(map[string]string{"ours": "new"})
		equal(w, "data without the key that we took", stored.Data, map[string][]byte{"ours": []byte("new"), "theirs": []byte("x")})
	})
}

func TestTakeOverLeavesOurOwnFinalizer(t *testing.T) {
	r := newWorld(t).startQuiet(owning(&corev1.Secret{}))
	secrets := ops.Secrets(client.WithFieldOwner(r.ours, everyBinary))
	reconcile := func(ctx context.Context) {
		s := &corev1.Secret{ObjectMeta: r.controlled("s"), StringData: map[string]string{"a": "1"}}
		r.must(secrets.ServerSideApply(ctx, s, owner, write.TakeOver(everyBinary)))
		r.must(secrets.AddFinalizer(ctx, s, "test.example/f"))
	}
	r.reconciles(1, reconcile)
	r.wantWrites(201, 200)
	r.reconciles(3, reconcile)
	r.wantWrites()
	equal(r.world, "finalizers", read(r.world, "s", &corev1.Secret{}).Finalizers, []string{"test.example/f"})
}

// keptOrRefused checks an apply of a fetched object, which may fail if it gives the remedy.
func (w *world) keptOrRefused(err error) bool {
	w.Helper()
	if err != nil && !strings.Contains(err.Error(), "apply a fresh object") && !strings.Contains(err.Error(), "use Patch") {
		w.Fatalf("got %v, want success or a remedy", err)
	}
	return err == nil
}

func TestApplyingAFetchedObjectKeepsWhatWeOwn(t *testing.T) {
	for name, c := range map[string]struct {
		applied oddapi.PumpSpec
		edit    func(*oddapi.PumpSpec)
	}{
		"an item whose key defaults to zero": {applied: oddapi.PumpSpec{Outlets: []oddapi.Outlet{{Name: "a", Label: "l"}, {Name: "a", Zone: "z"}}}},
		"an edit inside such an item": {
			oddapi.PumpSpec{Outlets: []oddapi.Outlet{{Name: "a", Label: "l"}}}, func(s *oddapi.PumpSpec) { s.Outlets[0].Width = 4 },
		},
		"an empty struct":        {applied: oddapi.PumpSpec{Backup: &oddapi.Backup{}}},
		"a struct that we empty": {oddapi.PumpSpec{Backup: &oddapi.Backup{Target: "t"}}, func(s *oddapi.PumpSpec) { s.Backup.Target = "" }},
		"a new empty struct":     {oddapi.PumpSpec{A: 1}, func(s *oddapi.PumpSpec) { s.Backup = &oddapi.Backup{} }},
		"a set and atomic values": {
			applied: oddapi.PumpSpec{Zones: []string{"a", "b"}, Steps: []oddapi.Step{{Run: "r"}}, Selector: map[string]string{"a": "b"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inAndOut(t, &pump{}, func(w *world) {
				w.must(pumps(w.other).ServerSideApply(w.ctx, &pump{ObjectMeta: w.controlled("p"), Spec: *c.applied.DeepCopy()}, owner))
			}, func(w *world) {
				p := fetch(w, pumps(w.ours), "p")
				want := p.Spec.DeepCopy()
				p.Spec.Note = "edited"
				if c.edit != nil {
					c.edit(&p.Spec)
				}
				edited := p.Spec.DeepCopy()
				if w.keptOrRefused(pumps(w.ours).ServerSideApply(w.ctx, p, owner)) {
					want = edited
				}
				equal(w, "spec", &read(w, "p", &pump{}).Spec, want)
			})
		})
	}
}

func TestApplyingAFetchedDeploymentKeepsItsEmptyStructs(t *testing.T) {
	inAndOut(t, &appsv1.Deployment{}, func(w *world) {
		d := w.deployment()
		d.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
		d.Spec.Template.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{}
		d.Spec.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}}
		w.must(ops.Deployments(w.other).ServerSideApply(w.ctx, d, owner))
	}, func(w *world) {
		d := fetch(w, ops.Deployments(w.ours), "dep")
		want := d.Spec.DeepCopy()
		d.Spec.Paused = true
		want.Paused = w.keptOrRefused(ops.Deployments(w.ours).ServerSideApply(w.ctx, d, owner))
		equal(w, "spec", &read(w, "dep", &appsv1.Deployment{}).Spec, want)
	})
}

func TestEmptyingAStructOfAFetchedDeploymentKeepsIt(t *testing.T) {
	inAndOut(t, &appsv1.Deployment{}, func(w *world) {
		d := w.deployment()
		d.Spec.Template.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{RunAsNonRoot: new(true)}
		w.must(ops.Deployments(w.other).ServerSideApply(w.ctx, d, owner))
	}, func(w *world) {
		d := fetch(w, ops.Deployments(w.ours), "dep")
		want := d.Spec.DeepCopy()
		d.Spec.Template.Spec.Containers[0].SecurityContext.RunAsNonRoot = nil
		if edited := d.Spec.DeepCopy(); w.keptOrRefused(ops.Deployments(w.ours).ServerSideApply(w.ctx, d, owner)) {
			want = edited
		}
		equal(w, "spec", &read(w, "dep", &appsv1.Deployment{}).Spec, want)
	})
}

func TestAnUpdateOfManagedFieldsAloneIsSent(t *testing.T) {
	w := newWorld(t)
	g := w.stored()
	w.must(csaupgrade.UpgradeManagedFields(g, sets.New("other"), string(owner)))
	plain := g.DeepCopy()
	w.must(w.other.Update(w.ctx, plain, client.DryRunAll))
	w.must(w.gadgets.Update(w.ctx, g))
	equal(w, "owned", ownedBy(w.stored()), ownedBy(plain))
}
