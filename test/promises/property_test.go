package promises

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
)

// dice draws from few values, so that edits often clear a field or change nothing.
type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// named returns some of the names, in any order, each made into an item. It may be nil or empty.
func named[T any](d dice, item func(name string) T) []T {
	items := pick(d, nil, []T{})
	for _, i := range d.Perm(4)[:d.IntN(4)] {
		items = append(items, item(string(rune('a'+i))))
	}
	return items
}

func (d dice) texts() map[string]string {
	return pick(d, nil, map[string]string{}, map[string]string{"a": ""}, map[string]string{"a": "1", "x.io/b": "2"}, map[string]string{"x.io/b": "3"})
}

func (d dice) quantity() resource.Quantity { return resource.MustParse(pick(d, "1", "1000m", "2")) }

// some runs one to three of the edits.
func (d dice) some(edits ...func()) {
	for range 1 + d.IntN(3) {
		pick(d, edits...)()
	}
}

// gadget clears no field that has a default, since the server would put that back.
func (d dice) gadget(g *gadget) {
	s := &g.Spec
	d.some(
		func() { g.Labels = d.texts() },
		func() { g.Finalizers = named(d, func(n string) string { return "test.example/" + n }) },
		func() { s.Value = pick(d, "", "A", "B") },
		func() { s.Retries = pick[int32](d, 3, 4) },
		func() { s.Port = pick[int32](d, 0, 80) },
		func() { s.Style = pick(d, "plain", "bold") },
		func() { s.Mode = pick(d, "", "fast") },
		func() { s.Limit = pick(d, nil, new(int32(0)), new(int32(1))) },
		func() { s.CPU = pick(d, nil, new(d.quantity())) },
		func() { s.Tags = named(d, func(n string) string { return n }) },
		func() { s.Env = d.texts() },
		func() { slices.Reverse(s.Parts) },
		func() {
			s.Parts = named(d, func(n string) testapi.Part {
				return testapi.Part{Name: n, Size: pick[int32](d, 0, 1), Active: true}
			})
		},
		func() {
			s.Values = pick(d, nil, &runtime.RawExtension{Raw: []byte(pick(d, `{"a":{"b":1}}`, `{"a":{"c":null}}`, `{"a":[{"b":null}]}`, `{"d":1}`))})
		},
	)
}

func (d dice) status(s *status) {
	d.some(
		func() { s.Count = pick[int32](d, 0, 1) },
		func() { s.Phase = pick(d, "", "x") },
		func() { s.Heartbeat = pick(d, nil, new(metav1.Unix(1e9, 0)), new(metav1.Unix(2e9, 0))) },
		func() { s.Detail = testapi.Detail{Total: pick[int32](d, 0, 1), Note: pick(d, "", "n")} },
		func() {
			s.Checks = named(d, func(n string) testapi.Check { return testapi.Check{Type: n, Status: pick(d, "", "ok")} })
		},
		func() { *s = status{} },
	)
}

func (d dice) deployment(s *appsv1.DeploymentSpec) {
	pod := &s.Template.Spec
	c := &pod.Containers[d.IntN(len(pod.Containers))]
	d.some(
		func() { s.Replicas = pick(d, new(int32(0)), new(int32(2))) },
		func() { s.Paused = pick(d, true, false) },
		func() { s.MinReadySeconds = pick[int32](d, 0, 5) },
		func() { s.Template.Annotations = d.texts() },
		func() { pod.NodeSelector = d.texts() },
		func() { c.Image = pick(d, "a:1", "a:2") },
		func() { c.Args = named(d, func(n string) string { return n }) },
		func() {
			c.Env = named(d, func(n string) corev1.EnvVar { return corev1.EnvVar{Name: n, Value: pick(d, "", "1")} })
		},
		func() { c.Resources.Limits = pick(d, nil, corev1.ResourceList{"cpu": d.quantity()}) },
		func() {
			c.SecurityContext = pick(d, nil, &corev1.SecurityContext{}, &corev1.SecurityContext{RunAsNonRoot: new(false)})
		},
		func() {
			if sidecar := c.DeepCopy(); len(pod.Containers) == 1 {
				sidecar.Name = map[string]string{"main": "side", "side": "main"}[c.Name]
				pod.Containers = slices.Insert(pod.Containers, d.IntN(2), *sidecar)
			} else {
				pod.Containers = []corev1.Container{*sidecar}
			}
		},
	)
}

// holds runs rounds of a patch and checks them against apimachinery's equality,
// which shares no code with the runtime's. patch returns what its callback left.
func holds[P client.Object, S any](w *world, obj P, section func(P) S, patch func(dice) S) {
	var sent, skipped int
	for seed := range uint64(150) {
		before := obj.DeepCopyObject().(P)
		w.wire.Reset()
		left := patch(dice{rand.New(rand.NewPCG(seed, 1))})
		after := obj.DeepCopyObject().(P)
		read(w, obj.GetName(), after)
		describe := func() string {
			text, _ := json.Marshal([]S{section(before), left, section(after)})
			return fmt.Sprintf("seed %d; before, left and stored: %s", seed, text)
		}
		if !equality.Semantic.DeepEqual(section(after), left) || !equality.Semantic.DeepEqual(section(obj), left) {
			w.Fatalf("what the callback left was lost: %s", describe())
		}
		wrote := len(w.wire.Requests().Writes()) > 0
		if wrote == equality.Semantic.DeepEqual(section(before), left) {
			w.Fatalf("wrote is %v: %s", wrote, describe())
		}
		if wrote {
			sent++
		} else {
			skipped++
		}
	}
	if sent < 30 || skipped < 5 {
		w.Errorf("%d rounds wrote and %d did not, which proves little", sent, skipped)
	}
}

func TestStoredIsWhatTheCallbackLeft(t *testing.T) {
	t.Run("custom resource", func(t *testing.T) {
		both(t, nil, func(w *world, g *gadget) {
			section := func(g *gadget) gadget {
				return gadget{ObjectMeta: metav1.ObjectMeta{Labels: g.Labels, Finalizers: g.Finalizers}, Spec: g.Spec}
			}
			holds(w, g, section, func(d dice) (left gadget) {
				w.must(w.gadgets.Patch(w.ctx, g, func(g *gadget) { d.gadget(g); left = section(g.DeepCopy()) }))
				return left
			})
		})
	})
	t.Run("status", func(t *testing.T) {
		both(t, func(w *world) { w.foreignStatus(`{"count":1}`) }, func(w *world, g *gadget) {
			holds(w, g, func(g *gadget) status { return g.Status }, func(d dice) (left status) {
				w.must(w.gadgets.PatchStatus(w.ctx, g, func(s *status) { d.status(s); left = *s.DeepCopy() }))
				return left
			})
		})
	})
	t.Run("deployment", func(t *testing.T) {
		both(t, func(w *world) { w.must(w.other.Create(w.ctx, w.deployment())) }, func(w *world, _ *gadget) {
			dep := read(w, "dep", &appsv1.Deployment{})
			holds(w, dep, func(d *appsv1.Deployment) appsv1.DeploymentSpec { return d.Spec }, func(d dice) (left appsv1.DeploymentSpec) {
				w.must(ops.Deployments(w.ours).PatchSpec(w.ctx, dep, func(s *appsv1.DeploymentSpec) { d.deployment(s); left = *s.DeepCopy() }))
				return left
			})
		})
	})
}
