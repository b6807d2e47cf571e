package promises

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// childWrites are the methods that take ControlledBy. Each writes the config map of its own name.
var childWrites = map[string]func(w *world, parent client.Object) error{
	"create": func(w *world, parent client.Object) error {
		return ops.ConfigMaps(w.ours).Create(w.ctx, &corev1.ConfigMap{ObjectMeta: w.named("create")}, write.ControlledBy(parent))
	},
	"create-or-patch": func(w *world, parent client.Object) error {
		cm := &corev1.ConfigMap{ObjectMeta: w.named("create-or-patch")}
		_, err := ops.ConfigMaps(w.ours).CreateOrPatch(w.ctx, cm, func(*corev1.ConfigMap) error { return nil }, write.ControlledBy(parent))
		return err
	},
	"server-side-apply": func(w *world, parent client.Object) error {
		return ops.ConfigMaps(w.ours).ServerSideApply(w.ctx, &corev1.ConfigMap{ObjectMeta: w.named("server-side-apply")}, owner, write.ControlledBy(parent))
	},
	"apply": func(w *world, parent client.Object) error {
		return ops.ConfigMaps(w.ours).Apply(w.ctx, corev1ac.ConfigMap("apply", w.ns), owner, write.ControlledBy(parent))
	},
}

func TestControlledBySetsTheReferenceAndWakesNothing(t *testing.T) {
	r := newWorld(t).startQuiet(setup{})
	p := r.begin()
	for name, save := range childWrites {
		r.must(save(p.world(), p.g))
		equal(r.world, name, read(r.world, name, &corev1.ConfigMap{}).OwnerReferences, r.controlled("").OwnerReferences)
	}
	p.end()
	r.wantPasses(0)
	r.wantWrites(201, 201, 201, 201)

	p = r.begin()
	for name, save := range childWrites {
		if name != "create" {
			r.must(save(p.world(), p.g))
		}
	}
	p.end()
	r.wantRequests()
}

func TestControlledByAnObjectThatExists(t *testing.T) {
	for _, controller := range []bool{false, true} {
		t.Run(map[bool]string{false: "adopts it beside its other owner", true: "refuses another controller's"}[controller], func(t *testing.T) {
			theirs := metav1.OwnerReference{APIVersion: "v1", Kind: "Secret", Name: "theirs", UID: "their-uid", Controller: &controller}
			names := []string{"create-or-patch", "server-side-apply", "apply"}
			both(t, func(w *world) {
				for _, name := range names {
					cm := &corev1.ConfigMap{ObjectMeta: w.named(name)}
					cm.OwnerReferences = []metav1.OwnerReference{theirs}
					w.must(w.other.Create(w.ctx, cm))
				}
			}, func(w *world, g *gadget) {
				for _, name := range names {
					err := childWrites[name](w, g)
					stored := read(w, name, &corev1.ConfigMap{})
					if !controller {
						w.must(err)
						equal(w, name, []any{metav1.IsControlledBy(stored, g), len(stored.OwnerReferences)}, []any{true, 2})
						continue
					}
					if _, ok := errors.AsType[*controllerutil.AlreadyOwnedError](err); !ok {
						w.Errorf("%s gave %v, want an AlreadyOwnedError", name, err)
					}
					equal(w, name, stored.OwnerReferences, []metav1.OwnerReference{theirs})
				}
			})
		})
	}
}

func TestControlledByAParentThatCannotOwn(t *testing.T) {
	w := newWorld(t)
	elsewhere, unsaved := w.stored(), &gadget{ObjectMeta: w.named("k")}
	elsewhere.Namespace = "default"
	for what, parent := range map[string]*gadget{"in another namespace": elsewhere, "with no uid": unsaved} {
		for name, save := range childWrites {
			if save(w, parent) == nil || w.exists(&corev1.ConfigMap{ObjectMeta: w.named(name)}) {
				w.Errorf("%s accepted a parent %s", name, what)
			}
		}
	}
}
