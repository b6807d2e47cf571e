package promises

import (
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/runtime/write"
)

type untyped = unstructured.Unstructured

var pumpKind = oddapi.GroupVersion.WithKind("Pump")

// bare returns an object with no apiVersion or kind, which the client knows.
func (w *world) bare(name string) *untyped {
	u := &untyped{}
	u.SetNamespace(w.ns)
	u.SetName(name)
	return u
}

func (w *world) setField(text string, path ...string) func(*untyped) {
	return func(u *untyped) { w.must(unstructured.SetNestedField(u.Object, text, path...)) }
}

func TestUnstructuredWritesAreSkippedAndWakeNothing(t *testing.T) {
	kind := &untyped{}
	kind.SetGroupVersionKind(pumpKind)
	r := newWorld(t).startQuiet(owning(kind))
	c, p := write.Unstructured(r.ours, pumpKind), r.begin()
	w, u := p.world(), r.bare("p")
	w.must(c.Create(w.ctx, u, write.ControlledBy(p.g)))
	w.wantWrites(201)

	env := func(key string) func(*untyped) { return w.setField("x", "spec", "env", key) }
	seen := func(key string) func(*untyped) { return w.setField("x", "status", "seen", key) }
	fresh := func(edit func(*untyped)) *untyped { u := w.bare("p"); edit(u); return u }
	for name, save := range map[string]func() error{
		"Patch":        func() error { return c.Patch(w.ctx, u, env("patch")) },
		"PatchStatus":  func() error { return c.PatchStatus(w.ctx, u, seen("patch")) },
		"Update":       func() error { env("update")(u); return c.Update(w.ctx, u) },
		"UpdateStatus": func() error { seen("update")(u); return c.UpdateStatus(w.ctx, u) },
		"Commit":       func() error { tracked := c.Track(u); env("commit")(u); return tracked.Commit(w.ctx) },
		"AddFinalizer": func() error { return c.AddFinalizer(w.ctx, u, "test.example/f") },
		"CreateOrPatch": func() error {
			_, err := c.CreateOrPatch(w.ctx, w.bare("p"), func(u *untyped) error { env("ensure")(u); return nil })
			return err
		},
		"ServerSideApply":       func() error { return c.ServerSideApply(w.ctx, fresh(env("apply")), owner) },
		"ServerSideApplyStatus": func() error { return c.ServerSideApplyStatus(w.ctx, fresh(seen("apply")), owner) },
	} {
		u = fetch(w, c, "p")
		w.must(save())
		w.must(save())
		equal(w, "writes of two calls of "+name, len(w.wire.Requests().Writes()), 1)
		w.wire.Reset()
	}
	p.end()
	r.wantPasses(0)
	stored := read(r.world, "p", &pump{})
	equal(w, "env", stored.Spec.Env, map[string]string{"patch": "x", "update": "x", "commit": "x", "ensure": "x", "apply": "x"})
	equal(w, "seen", stored.Status.Seen, map[string]string{"patch": "x", "update": "x", "apply": "x"})
}

func TestUnstructuredListsScalesAndPrunes(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		c := write.Unstructured(w.ours, pumpKind)
		kept := w.bare("kept")
		kept.Object["spec"] = map[string]any{"size": int64(1)}
		for _, u := range []*untyped{kept, w.bare("pruned"), w.bare("deleted")} {
			w.must(c.Create(w.ctx, u, write.ControlledBy(g)))
		}
		w.must(c.Scale(w.ctx, kept, 2))
		equal[any](w, "size in our copy", kept.Object["spec"].(map[string]any)["size"], int64(2))
		w.must(c.Delete(w.ctx, w.bare("deleted")))
		w.must(c.Prune(w.ctx, g, []*untyped{kept}, client.InNamespace(w.ns)))
		list, err := c.List(w.ctx, client.InNamespace(w.ns))
		w.must(err)
		equal(w, "what is left", list.Items, []untyped{*kept})
	})
}

func TestUnstructuredStatusThatIsNoSubresource(t *testing.T) {
	w := newWorld(t)
	c := write.Unstructured(w.ours, oddapi.GroupVersion.WithKind("Valve"))
	u := w.bare("v")
	w.must(c.Create(w.ctx, u))
	w.setField("open", "status", "position")(u)
	w.must(c.Update(w.ctx, u))
	equal(w, "position", read(w, "v", &oddapi.Valve{}).Status.Position, "open")
}

func looseCore(w *world, kind, name string) (write.UnstructuredClient, *unstructured.Unstructured) {
	gvk, u := corev1.SchemeGroupVersion.WithKind(kind), &unstructured.Unstructured{}
	u.SetGroupVersionKind(gvk)
	u.SetNamespace(w.ns)
	u.SetName(name)
	return write.Unstructured(w.ours, gvk), u
}

func TestAnAnnotationThatIsNoStringIsRefused(t *testing.T) {
	for _, how := range []string{"Patch", "Apply"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			c, u := looseCore(w, "ConfigMap", "c")
			u.SetAnnotations(map[string]string{"keep": "x"})
			w.must(c.ServerSideApply(w.ctx, u.DeepCopy(), owner))
			bad := func(u *unstructured.Unstructured) {
				w.must(unstructured.SetNestedField(u.Object, true, "metadata", "annotations", "scrape"))
			}
			var err error
			if how == "Patch" {
				err = c.Patch(w.ctx, fetch(w, c, "c"), bad)
			} else {
				bad(u)
				err = c.ServerSideApply(w.ctx, u, owner)
			}
			if err == nil {
				t.Errorf("nil error; annotations are %v", read(w, "c", &corev1.ConfigMap{}).Annotations)
			}
		})
	}
}

func TestOddStringDataIsTakenAsByThePlainClient(t *testing.T) {
	for name, members := range map[string]map[string]any{
		"number":    {"stringData": map[string]any{"port": int64(5432)}},
		"null data": {"data": nil, "stringData": map[string]any{"port": "5432"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c, u := looseCore(w, "Secret", "s")
			maps.Copy(u.Object, members)
			_, plain := plainApply(w, u)
			if err := c.ServerSideApply(w.ctx, u, owner); (err == nil) != (plain == nil) {
				t.Errorf("plain: %v; ours: %v, data %v", plain, err, u.Object["data"])
			}
		})
	}
}

// An unstructured client takes status for a subresource, and a Note's is none.
var noteKind = testapi.GroupVersion.WithKind("Note")

func (w *world) bareNote() *untyped {
	u := w.bare("n")
	u.Object["spec"] = map[string]any{"text": "a"}
	return u
}

func TestUnstructuredApplyOfAStatusThatIsNoSubresource(t *testing.T) {
	for _, edited := range []string{"spec", "status"} {
		for _, statusBy := range []string{"us", "another"} {
			t.Run(edited+" edited, status by "+statusBy, func(t *testing.T) {
				w := newWorld(t)
				notes, u := write.Unstructured(w.ours, noteKind), w.bareNote()
				if statusBy == "us" {
					u.Object["status"] = map[string]any{"text": "s"}
				} else {
					w.must(w.other.Create(w.ctx, &testapi.Note{ObjectMeta: w.named("n"), Status: testapi.NoteText{Text: "s"}}))
				}
				w.must(notes.ServerSideApply(w.ctx, u, owner))
				w.must(unstructured.SetNestedField(u.Object, "new", edited, "text"))
				plain, err := plainApply(w, u)
				w.must(err)
				w.must(notes.ServerSideApply(w.ctx, u, owner))
				equal(w, "spec", w.storedJSON(u, "spec"), plain.Object["spec"])
				equal(w, "status", w.storedJSON(u, "status"), plain.Object["status"])
			})
		}
	}
}

func TestUnstructuredApplyUndoesDriftInSuchAStatus(t *testing.T) {
	w := newWorld(t)
	watched := &untyped{}
	watched.SetGroupVersionKind(noteKind)
	s := owning(watched)
	s.manager = wirings["no managedFields"].manager
	r := w.startQuiet(s)
	for i := range 2 {
		u := w.bareNote()
		u.Object["status"] = map[string]any{"text": "s"}
		r.settle()
		p := r.begin()
		w.must(write.Unstructured(w.ours, noteKind).ServerSideApply(p.ctx, u, owner, write.ControlledBy(p.g)))
		p.end()
		equal(w, "status", w.storedJSON(u, "status", "text"), "s")
		r.settle()
		w.must(w.other.Patch(w.ctx, &testapi.Note{ObjectMeta: w.named("n")}, merge(`{"status":{"text":"drift %d"}}`, i)))
		r.await(1)
	}
}

func TestUnstructuredIsAppliedAgainBesideAnothersStatus(t *testing.T) {
	w := newWorld(t)
	notes, kept := write.Unstructured(w.ours, noteKind), w.bareNote()
	w.must(notes.ServerSideApply(w.ctx, kept, owner))
	w.must(w.other.Patch(w.ctx, &testapi.Note{ObjectMeta: w.named("n")}, merge(`{"status":{"text":"theirs"}}`)))
	for range 3 {
		w.must(notes.ServerSideApply(w.ctx, kept, owner))
	}
	equal(w, "status", w.storedJSON(kept, "status", "text"), "theirs")
}

// A converted Go object often has a status of zeros, which the server ignores.
func TestUnstructuredApplyIsNotRepeatedWhenAStatusSubresourceMoves(t *testing.T) {
	w := newWorld(t)
	for i := range 3 {
		u := w.bare("k")
		u.Object["spec"], u.Object["status"] = map[string]any{"port": 1}, map[string]any{"count": 0}
		w.must(write.Unstructured(w.ours, testapi.GroupVersion.WithKind("Gadget")).ServerSideApply(w.ctx, u, owner))
		w.foreignStatus(fmt.Sprintf(`{"count":%d}`, i+1))
	}
	w.wantAtMostOneWrite()
}
