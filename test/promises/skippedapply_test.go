package promises

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/write"
)

// applier is a kind whose applies are made from random edits of a new object.
type applier[P client.Object] struct {
	kind     write.Kind
	toStatus bool
	fresh    func(*world) P
	edit     func(dice, P)
}

func (a applier[P]) body(w *world, seed int) P {
	obj, d := a.fresh(w), seeded(seed, 6)
	obj.SetName("x")
	obj.SetNamespace(w.ns)
	for range d.IntN(3) {
		a.edit(d, obj)
	}
	if !a.toStatus && d.IntN(3) == 0 {
		d.metadata(obj)
	}
	return obj
}

// disturb changes the object, or who owns its fields, behind our back.
func (a applier[P]) disturb(w *world, d dice, others int) {
	stored := read(w, "x", blank(a.fresh(w)))
	update := func(manager client.FieldOwner) error {
		if a.edit(d, stored); a.toStatus {
			return w.other.Status().Update(w.ctx, stored, manager)
		}
		return w.other.Update(w.ctx, stored, manager)
	}
	// The plain client's apply, so that this process remembers nothing of it.
	apply := func(manager client.FieldOwner) error {
		body := a.body(w, others)
		gvk, err := w.other.GroupVersionKindFor(body)
		w.must(err)
		body.GetObjectKind().SetGroupVersionKind(gvk)
		patch := client.RawPatch("application/apply-patch+yaml", []byte(w.encode(body)))
		if a.toStatus {
			return w.other.Status().Patch(w.ctx, body, patch, manager, client.ForceOwnership)
		}
		return w.other.Patch(w.ctx, body, patch, manager, client.ForceOwnership)
	}
	err := pick(d,
		func() error { return update("other") },
		func() error { return update(owner) },
		func() error { return apply("other") },
		func() error { return apply(owner) },
		func() error {
			return w.other.Patch(w.ctx, stored, merge(`{"metadata":{"labels":{"theirs":"%d"}}}`, d.small()))
		},
		func() error {
			entries := stored.GetManagedFields()
			for i := range entries {
				entries[i].Manager = strings.Replace(entries[i].Manager, string(owner), "dispossessed", 1)
			}
			return w.other.Update(w.ctx, stored)
		},
	)()
	if !apierrors.IsInvalid(err) {
		w.must(err)
	}
}

// check applies random bodies, and sends each one that was skipped anyway.
func (a applier[P]) check(w *world, rounds int, each func(func(*world))) {
	c := write.NewClient[P](w.ours, a.kind)
	apply := func(w *world, seed int, opts ...write.Option) (outcome write.Outcome, err error) {
		if opts = append(opts, write.Report(&outcome)); a.toStatus {
			err = c.ServerSideApplyStatus(w.ctx, a.body(w, seed), owner, opts...)
		} else {
			body := a.body(w, seed)
			body.SetOwnerReferences(w.controlled("").OwnerReferences)
			err = c.ServerSideApply(w.ctx, body, owner, opts...)
		}
		return outcome, err
	}
	obj := a.fresh(w)
	obj.SetName("x")
	obj.SetNamespace(w.ns)
	obj.SetOwnerReferences(w.controlled("").OwnerReferences)
	w.must(write.NewClient[P](w.other, a.kind).ServerSideApply(w.ctx, obj, owner))

	body, skipped := 0, 0
	for seed := range rounds {
		d := seeded(seed, 7)
		// Few bodies, so that old ones come back and others apply the same as we do.
		body = pick(d, body, body, d.IntN(4)+seed/20*4)
		if d.IntN(2) == 0 {
			a.disturb(w, d, pick(d, body, body+1))
		}
		w.awaitCache(obj)
		each(func(w *world) {
			before := w.storedJSON(obj)
			w.wire.Reset()
			outcome, err := apply(w, body)
			if apierrors.IsInvalid(err) {
				return
			}
			w.must(err)
			if sent := len(w.wire.Requests().Writes()) > 0; sent == (outcome == write.Skipped) {
				w.Fatalf("seed %d: the outcome is %v after %v", seed, outcome, w.wire.Requests())
			}
			if outcome != write.Skipped {
				return
			}
			skipped++
			_, err = apply(w, body, write.AlwaysSend())
			w.must(err)
			w.wantWrites(200)
			if diff := cmp.Diff(before, w.storedJSON(obj)); diff != "" {
				w.Fatalf("seed %d: the skipped apply of %s changes:\n%s", seed, w.encode(a.body(w, body)), diff)
			}
		})
	}
	w.Logf("%d of %d applies were skipped", skipped, rounds)
	if skipped < rounds/5 {
		w.Error("too few applies were skipped to prove much")
	}
}

func (a applier[P]) run(t *testing.T) {
	const rounds = 40
	t.Parallel()
	t.Run("direct", func(t *testing.T) {
		w := newWorld(t)
		a.check(w, rounds, func(round func(*world)) { round(w) })
	})
	t.Run("in passes", func(t *testing.T) {
		w := newWorld(t)
		r := w.startQuiet(owning(blank(a.fresh(w))))
		a.check(w, rounds, func(round func(*world)) {
			p := r.begin()
			round(p.world())
			p.end()
		})
	})
}

// A port with no name would make every apply of a second port invalid.
func namedPortService(w *world) *corev1.Service {
	s := w.service()
	s.Spec.Ports[0].Name = "web"
	return s
}

func TestASkippedApplyWouldChangeNothing(t *testing.T) {
	t.Parallel()
	builtIn, newPump := write.Kind{StatusSubresource: true, BuiltIn: true}, func(*world) *pump { return &pump{} }
	t.Run("custom resource", applier[*pump]{kind: write.Kind{StatusSubresource: true}, fresh: newPump, edit: dice.pumpSpec}.run)
	t.Run("its status", applier[*pump]{kind: write.Kind{StatusSubresource: true}, toStatus: true, fresh: newPump, edit: dice.pumpStatus}.run)
	t.Run("Deployment", applier[*appsv1.Deployment]{
		kind: builtIn, fresh: (*world).deployment, edit: func(d dice, dep *appsv1.Deployment) { d.deployment(&dep.Spec) },
	}.run)
	t.Run("Service", applier[*corev1.Service]{kind: builtIn, fresh: namedPortService, edit: func(d dice, s *corev1.Service) {
		d.some(
			func() { s.Spec.Selector = d.texts() },
			func() { s.Spec.PublishNotReadyAddresses = pick(d, true, false) },
			func() {
				s.Spec.Ports = named(d, func(n string) corev1.ServicePort {
					// Names must differ, also from those of the ports that others hold.
					protocol := pick(d, "", corev1.ProtocolTCP, corev1.ProtocolUDP)
					if protocol == corev1.ProtocolUDP {
						n += "-udp"
					}
					return corev1.ServicePort{Name: n, Port: int32(n[0]), Protocol: protocol, TargetPort: intstr.FromInt32(d.small())}
				})
			},
		)
	}}.run)
	t.Run("Secret", applier[*corev1.Secret]{
		kind: write.Kind{BuiltIn: true}, fresh: func(*world) *corev1.Secret { return &corev1.Secret{} },
		edit: func(d dice, s *corev1.Secret) {
			s.Data = pick(d, nil, map[string][]byte{pick(d, "a", "b"): []byte(d.word())})
			s.StringData = pick(d, nil, map[string]string{pick(d, "a", "c"): d.word()})
		},
	}.run)
}
