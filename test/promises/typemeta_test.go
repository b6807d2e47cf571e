package promises

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opstest"
)

// In these tests an object has TypeMeta, like a cached one, and no cache that its client reads is its source.

var secretType = metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}

func withoutSecrets(o *ctrl.Options) {
	o.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}
}

func TestAReadObjectWithTypeMetaIsWritten(t *testing.T) {
	// Each of these reads s, and returns the client to write it with.
	sources := map[string]func(w *world, s *corev1.Secret) (context.Context, client.Client){
		"a direct client": func(w *world, s *corev1.Secret) (context.Context, client.Client) {
			read(w, "s", s).TypeMeta = secretType
			return w.ctx, w.ours
		},
		"an uncached kind in a pass": func(w *world, s *corev1.Secret) (context.Context, client.Client) {
			p := w.startQuiet(setup{manager: withoutSecrets}).begin()
			read(w, "s", s).TypeMeta = secretType
			return p.ctx, w.ours
		},
		"another client's cache": func(w *world, s *corev1.Secret) (context.Context, client.Client) {
			p := w.startQuiet(setup{}).begin()
			w.must(w.ours.Get(p.ctx, w.keyOf("s"), s))
			return p.ctx, w.direct(env.Config())
		},
	}
	for name, source := range sources {
		for _, verb := range []string{"ServerSideApply", "Patch"} {
			t.Run(name+"/"+verb, func(t *testing.T) {
				w, s := newWorld(t), &corev1.Secret{}
				w.must(w.other.Create(w.ctx, &corev1.Secret{ObjectMeta: w.named("s"), StringData: map[string]string{"a": "1"}}))
				ctx, c := source(w, s)
				s.Data["a"], s.Data["b"] = []byte("2"), []byte("3")
				if verb == "Patch" {
					w.must(ops.Secrets(c).Patch(ctx, s, func(*corev1.Secret) {}))
				} else {
					w.must(ops.Secrets(c).ServerSideApply(ctx, s, owner))
				}
				equal(w, "data", read(w, "s", &corev1.Secret{}).Data, map[string][]byte{"a": []byte("2"), "b": []byte("3")})
			})
		}
	}
}

func TestAFreshObjectWithTypeMetaIsWrittenAgainAndAgain(t *testing.T) {
	w := newWorld(t)
	g := &gadget{ObjectMeta: w.named("n"), Spec: spec{Value: "x", Port: 1}}
	g.SetGroupVersionKind(testapi.GroupVersion.WithKind("Gadget"))
	w.must(w.gadgets.ServerSideApply(w.ctx, g, owner))
	w.must(w.gadgets.AddFinalizer(w.ctx, g, "a.example/b"))
	g.Status.Phase = "Ready"
	w.must(w.gadgets.ServerSideApplyStatus(w.ctx, g, owner))
	g.Spec.Port = 2
	w.must(w.gadgets.Patch(w.ctx, g, func(*gadget) {}))
	w.must(w.gadgets.Patch(w.ctx, g, func(g *gadget) { g.Spec.Value = "" }))
	stored := read(w, "n", &gadget{})
	equal(w, "phase", stored.Status.Phase, "Ready")
	equal(w, "port", stored.Spec.Port, 2)
	equal(w, "value", stored.Spec.Value, "")
}

func TestUpdatingAnAppliedObjectStartsNoInformer(t *testing.T) {
	for _, where := range []string{"in a pass", "outside"} {
		t.Run(where, func(t *testing.T) {
			w := newWorld(t)
			if r := w.startQuiet(setup{}); where == "in a pass" {
				w = r.begin().world()
			}
			w.wire.Reset()
			secrets := ops.Secrets(w.ours)
			s := &corev1.Secret{TypeMeta: secretType, ObjectMeta: w.named("s"), Data: map[string][]byte{"a": []byte("1")}}
			w.must(secrets.ServerSideApply(w.ctx, s, owner))
			w.must(secrets.Patch(w.ctx, s, func(s *corev1.Secret) { s.Data["b"] = []byte("2") }))
			s.Data["a"] = []byte("3")
			w.must(secrets.Update(w.ctx, s))
			for _, verb := range []string{"list", "watch"} {
				equal(w, verb+" requests", len(w.wire.Requests().Where(opstest.Request{Verb: verb})), 0)
			}
		})
	}
}

func TestTypeMetaSetByHandLosesNothingThatTheCacheHides(t *testing.T) {
	w := newWorld(t)
	w.startQuiet(hiding(setup{}, func(s *corev1.Secret) { s.Data["pw"] = []byte("redacted") }))
	secrets := ops.Secrets(w.ours)
	w.must(secrets.ServerSideApply(w.ctx, &corev1.Secret{TypeMeta: secretType, ObjectMeta: w.named("s"), StringData: map[string]string{"pw": "x"}}, owner))
	w.must(secrets.Patch(w.ctx, fetch(w, secrets, "s"), func(s *corev1.Secret) { s.Labels = map[string]string{"a": "b"} }))
	equal(w, "pw", string(read(w, "s", &corev1.Secret{}).Data["pw"]), "x")
}
