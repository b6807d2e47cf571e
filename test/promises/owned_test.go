package promises

import (
	"context"
	"reflect"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/write"
)

// This file sets the scene for tests that write to children of the gadget, of any kind.

type pump = oddapi.Pump

func pumps(c client.Client) write.Client[*pump] {
	return write.NewClient[*pump](c, write.Kind{StatusSubresource: true, ReplicasPath: ".spec.size"})
}

func valves(c client.Client) write.Client[*oddapi.Valve] {
	return write.NewClient[*oddapi.Valve](c, write.Kind{})
}

// owning is a controller that also owns these kinds.
func owning(kinds ...client.Object) setup {
	return setup{builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		b = standard(r, b)
		for _, kind := range kinds {
			b = b.Owns(kind)
		}
		return b
	}}
}

// hiding gives s a cache that runs hide on each object of one kind.
func hiding[P client.Object](s setup, hide func(P)) setup {
	s.manager = func(o *ctrl.Options) {
		o.Cache.DefaultTransform = func(in any) (any, error) {
			if obj, ok := in.(P); ok {
				hide(obj)
			}
			return in, nil
		}
	}
	return s
}

// inAndOut runs test on a direct client with no pass, and in a pass of a
// controller that owns kind, with its cache frozen. prepare, if not nil, runs first.
func inAndOut(t *testing.T, kind client.Object, prepare, test func(*world)) {
	t.Helper()
	t.Parallel()
	for _, how := range []string{"direct", "in a pass"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			if prepare != nil {
				prepare(w)
			}
			if how == "in a pass" {
				w = w.startQuiet(owning(kind)).begin().world()
				defer w.wire.Pause()()
			}
			test(w)
		})
	}
}

// world returns a world whose context is the pass's.
func (p *pass) world() *world {
	w := *p.rig.world
	w.ctx, w.inPass = p.ctx, true
	return &w
}

// reconciles runs body in each of n passes.
func (r *rig) reconciles(n int, body func(ctx context.Context)) {
	for range n {
		p := r.begin()
		body(p.ctx)
		p.end()
	}
}

// controlled names an object that the gadget controls.
func (w *world) controlled(name string) metav1.ObjectMeta {
	return w.child(name, w.stored()).ObjectMeta
}

func (w *world) keyOf(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: w.ns, Name: name}
}

// fetch is a typed Get that must succeed.
func fetch[P client.Object](w *world, c interface {
	Get(context.Context, client.ObjectKey) (P, error)
}, name string,
) P {
	w.Helper()
	obj, err := c.Get(w.ctx, w.keyOf(name))
	w.must(err)
	return obj
}

// blank returns an empty object of obj's kind.
func blank[P client.Object](obj P) P {
	return reflect.New(reflect.TypeOf(obj).Elem()).Interface().(P)
}

// storedJSON returns a member of obj as the server has it, or nil.
func (w *world) storedJSON(obj client.Object, path ...string) any {
	w.Helper()
	gvk, err := w.other.GroupVersionKindFor(obj)
	w.must(err)
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(gvk)
	member, _, _ := unstructured.NestedFieldNoCopy(read(w, obj.GetName(), u).Object, path...)
	return member
}

func (w *world) exists(obj client.Object) bool {
	w.Helper()
	err := w.other.Get(w.ctx, client.ObjectKeyFromObject(obj), blank(obj))
	w.must(client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err)
}

// awaitCache waits until our client shows obj at its stored version.
func (w *world) awaitCache(obj client.Object) {
	w.Helper()
	version := read(w, obj.GetName(), blank(obj)).GetResourceVersion()
	w.eventually("the cache", func() bool {
		cached := blank(obj)
		return w.ours.Get(w.ctx, client.ObjectKeyFromObject(obj), cached) == nil && cached.GetResourceVersion() == version
	})
}

// wantAtMostOneWrite checks our writes since the last check.
func (w *world) wantAtMostOneWrite() {
	w.Helper()
	if writes := w.wire.Requests().Writes(); len(writes) > 1 {
		w.Errorf("got %v, want at most one write", writes)
	}
	w.wire.Reset()
}

// wantRequests checks the verbs of our requests since the last check, reads included.
func (w *world) wantRequests(verbs ...string) {
	w.Helper()
	var got []string
	for _, r := range w.wire.Requests() {
		if r.Verb != "watch" {
			got = append(got, r.Verb)
		}
	}
	equal(w, "requests", got, verbs)
	w.wire.Reset()
}

// object parses YAML or JSON into an object in our namespace that the gadget controls.
func (w *world) object(text string) *unstructured.Unstructured {
	w.Helper()
	u := &unstructured.Unstructured{}
	w.must(yaml.Unmarshal([]byte(text), u))
	u.SetNamespace(w.ns)
	u.SetOwnerReferences(w.controlled("").OwnerReferences)
	return u
}

// put sets a key in a map that may be nil, or deletes it if text is empty.
func put(m *map[string]string, key, text string) {
	switch {
	case text == "":
		delete(*m, key)
	case *m == nil:
		*m = map[string]string{key: text}
	default:
		(*m)[key] = text
	}
}
