package promises

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

// subject is a kind, and random edits of it.
type subject[P client.Object] struct {
	kind   write.Kind
	rounds int
	fresh  func(*world) P
	spec   func(dice, P)
	status func(dice, P) // nil if that is no subresource
	// unset lists the paths of obj's zero structs and nil fields, which json.Marshal
	// sends and an apply does not claim. If it is nil, the kind's applies are not tried.
	unset func(obj P) []string
}

// duel is one way to store an edit with opsgen, and its equal on the plain client.
type duel[P client.Object] struct {
	name        string
	edit        func(dice, P)
	ours, plain func(obj P, edit func(P)) error
	// skips is whether ours must not send a write that the object's JSON shows to be idle.
	skips bool
}

// inPlace makes a way to store an edit from a write that takes an edited object.
func inPlace[P any](save func(P) error) func(P, func(P)) error {
	return func(obj P, edit func(P)) error { edit(obj); return save(obj) }
}

func (s subject[P]) duels(w *world) []duel[P] {
	typed, filtered := write.NewClient[P](w.ours, s.kind), write.Filtered(w.ours)
	object := func(d dice, obj P) { pick(d, s.spec, s.spec, func(d dice, obj P) { d.metadata(obj) })(d, obj) }
	update := func(c client.Client) func(P, func(P)) error {
		return inPlace(func(obj P) error { return c.Update(w.ctx, obj) })
	}
	updateStatus := func(c client.Client) func(P, func(P)) error {
		return inPlace(func(obj P) error { return c.Status().Update(w.ctx, obj) })
	}
	mergeFrom := func(send func(P, client.Patch) error) func(P, func(P)) error {
		return func(obj P, edit func(P)) error {
			patch := client.MergeFrom(obj.DeepCopyObject().(P))
			edit(obj)
			return send(obj, patch)
		}
	}
	patch := func(c client.Client) func(P, func(P)) error {
		return mergeFrom(func(obj P, p client.Patch) error { return c.Patch(w.ctx, obj, p) })
	}
	patchStatus := func(c client.Client) func(P, func(P)) error {
		return mergeFrom(func(obj P, p client.Patch) error { return c.Status().Patch(w.ctx, obj, p) })
	}
	commit := func(obj P, edit func(P)) error {
		tracked := typed.Track(obj)
		edit(obj)
		return tracked.Commit(w.ctx)
	}
	createOrPatch := func(obj P, edit func(P)) error {
		_, err := typed.CreateOrPatch(w.ctx, obj, func(obj P) error { edit(obj); return nil })
		return err
	}
	duels := []duel[P]{
		{"Patch", object, func(obj P, edit func(P)) error { return typed.Patch(w.ctx, obj, edit) }, update(w.other), true},
		{"Patch after edits in place", object, inPlace(func(obj P) error { return typed.Patch(w.ctx, obj, func(P) {}) }), update(w.other), true},
		{"PatchSpec", s.spec, func(obj P, edit func(P)) error { return typed.PatchSpec(w.ctx, obj, edit) }, update(w.other), true},
		{"Update", object, inPlace(func(obj P) error { return typed.Update(w.ctx, obj) }), update(w.other), true},
		{"Commit", object, commit, update(w.other), true},
		{"CreateOrPatch", object, createOrPatch, update(w.other), true},
		{"Filtered Update", object, update(filtered), update(w.other), false},
		{"Filtered Patch", object, patch(filtered), patch(w.other), false},
	}
	if s.status == nil {
		return duels
	}
	return append(duels, []duel[P]{
		{"PatchStatus", s.status, func(obj P, edit func(P)) error { return typed.PatchStatus(w.ctx, obj, edit) }, updateStatus(w.other), true},
		{"UpdateStatus", s.status, inPlace(func(obj P) error { return typed.UpdateStatus(w.ctx, obj) }), updateStatus(w.other), true},
		{"Commit of status", s.status, commit, updateStatus(w.other), true},
		{"Filtered status Update", s.status, updateStatus(filtered), updateStatus(w.other), false},
		{"Filtered status Patch", s.status, patchStatus(filtered), patchStatus(w.other), false},
	}...)
}

func (s subject[P]) named(w *world, name string) P {
	obj := s.fresh(w)
	obj.SetName(name)
	obj.SetNamespace(w.ns)
	return obj
}

// content returns what is stored for obj, without the metadata in which twins differ.
func (w *world) content(obj client.Object) map[string]any {
	w.Helper()
	stored := w.storedJSON(obj).(map[string]any)
	for _, member := range []string{"name", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(stored, "metadata", member)
	}
	return stored
}

func (w *world) encode(v any) string {
	w.Helper()
	text, err := json.Marshal(v)
	w.must(err)
	return string(text)
}

// wantSameResult compares one write of ours with the plain client's.
func (w *world) wantSameResult(seed int, method string, ours, twin client.Object, ourErr, plainErr error) {
	w.Helper()
	if plainErr != nil && !apierrors.IsInvalid(plainErr) {
		w.Fatalf("seed %d, %s: the plain client got %v", seed, method, plainErr)
	}
	if (ourErr == nil) != (plainErr == nil) || apierrors.ReasonForError(ourErr) != apierrors.ReasonForError(plainErr) {
		w.Fatalf("seed %d, %s: we got %v, and the plain client %v", seed, method, ourErr, plainErr)
	}
	if diff := cmp.Diff(w.content(twin), w.content(ours)); diff != "" {
		w.Fatalf("seed %d, %s stored (-plain +ours):\n%s", seed, method, diff)
	}
}

// editTwins makes the same edits to two objects, one with opsgen and one with the plain client.
func (s subject[P]) editTwins(w *world) {
	typed, duels := write.NewClient[P](w.ours, s.kind), s.duels(w)
	ours, twin := s.named(w, "ours"), s.named(w, "twin")
	for _, obj := range []P{ours, twin} {
		obj.SetOwnerReferences(w.controlled("").OwnerReferences)
	}
	w.must(w.other.Create(w.ctx, twin))
	w.wantSameResult(0, "Create", ours, twin, typed.Create(w.ctx, ours), nil)
	// The plain client's Update also stores what was not edited: a zero status, or a null
	// that a merge patch took as a deletion. To us that is a no-op, so store it beforehand.
	level := func() {
		for c, obj := range map[client.Client]P{write.Filtered(w.ours): ours, w.other: twin} {
			if w.must(c.Update(w.ctx, obj)); s.status != nil {
				w.must(c.Status().Update(w.ctx, obj))
			}
		}
	}
	level()
	changed := 0
	for seed := range s.rounds {
		d := duels[seed%len(duels)]
		edit := func(obj P) { d.edit(seeded(seed, 2), obj) }
		twin = read(w, "twin", blank(twin))
		edited, version := twin.DeepCopyObject().(P), twin.GetResourceVersion()
		edit(edited)
		idle := w.encode(edited) == w.encode(twin)

		w.wire.Reset()
		err := d.ours(ours, edit)
		w.wantSameResult(seed, d.name, ours, twin, err, d.plain(twin, edit))
		if writes := w.wire.Requests().Writes(); len(writes.Where(opstest.Request{Code: 200})) > 1 || len(writes) > 0 && idle && d.skips {
			w.Fatalf("seed %d, %s sent %v; the edit is idle: %v", seed, d.name, writes, idle)
		}
		if twin.GetResourceVersion() != version {
			changed++
		}
		// Mostly the next round goes on with the object that this one refreshed.
		if err != nil || seed%5 == 0 {
			ours = fetch(w, typed, "ours")
		}
		if err == nil && !d.skips && strings.HasSuffix(d.name, "Patch") {
			level()
		}
	}
	if changed < s.rounds/3 {
		w.Errorf("only %d of %d rounds changed anything, which proves little", changed, s.rounds)
	}
}

// applyTwins applies the same new objects under two names. The plain client's body is
// json.Marshal of the object, without what is unset.
func (s subject[P]) applyTwins(w *world) {
	typed := write.NewClient[P](w.ours, s.kind)
	for seed := range s.rounds / 2 {
		toStatus := s.status != nil && seed%3 == 2
		build := func(name string) P {
			obj, d := s.named(w, name), seeded(seed, 3)
			for range 3 * min(seed, 1) {
				if toStatus {
					s.status(d, obj)
				} else {
					s.spec(d, obj)
				}
			}
			return obj
		}
		ours, twin := build("applied"), build("applied-twin")
		body := &unstructured.Unstructured{}
		gvk, err := w.other.GroupVersionKindFor(twin)
		w.must(err)
		twin.GetObjectKind().SetGroupVersionKind(gvk)
		w.must(body.UnmarshalJSON([]byte(w.encode(twin))))
		for _, path := range s.unset(twin) {
			unstructured.RemoveNestedField(body.Object, strings.Split(path, ".")...)
		}
		for _, section := range []string{"Spec", "Status"} {
			// A struct is zero too if it holds nothing but empty lists and maps.
			name := strings.ToLower(section)
			if reflect.ValueOf(twin).Elem().FieldByName(section).Kind() == reflect.Struct && w.encode(body.Object[name]) == "{}" {
				delete(body.Object, name)
			}
		}
		config := client.ApplyConfigurationFromUnstructured(body)

		var ourErr, plainErr error
		switch {
		case toStatus && seed%4 == 3:
			body.SetName("applied")
			ourErr = write.Filtered(w.ours).Status().Apply(w.ctx, client.ApplyConfigurationFromUnstructured(body.DeepCopy()), owner, client.ForceOwnership)
		case toStatus:
			ourErr = typed.ServerSideApplyStatus(w.ctx, ours, owner)
		case seed%4 == 3:
			body.SetName("applied")
			ourErr = write.Filtered(w.ours).Apply(w.ctx, client.ApplyConfigurationFromUnstructured(body.DeepCopy()), owner, client.ForceOwnership)
		case seed%4 == 1:
			body.SetName("applied")
			ourErr = typed.Apply(w.ctx, config, owner)
		default:
			ourErr = typed.ServerSideApply(w.ctx, ours, owner)
		}
		if body.SetName("applied-twin"); toStatus {
			plainErr = w.other.Status().Apply(w.ctx, config, owner, client.ForceOwnership)
		} else {
			plainErr = w.other.Apply(w.ctx, config, owner, client.ForceOwnership)
		}
		w.wantSameResult(seed, "an apply of "+w.encode(build("")), ours, twin, ourErr, plainErr)
	}
}

func (s subject[P]) run(t *testing.T) {
	t.Helper()
	var kind P
	inAndOut(t, blank(kind), nil, func(w *world) {
		if s.editTwins(w); s.unset != nil {
			s.applyTwins(w)
		}
	})
}

// zeroAmong returns the paths whose values are zero.
func zeroAmong(values map[string]any) []string {
	var paths []string
	for path, v := range values {
		if reflect.ValueOf(v).IsZero() {
			paths = append(paths, path)
		}
	}
	return paths
}

func TestEveryWriteStoresWhatThePlainClientWould(t *testing.T) {
	t.Parallel()
	t.Run("defaults, rules, lists and tags", subject[*pump]{
		kind: write.Kind{StatusSubresource: true}, rounds: 260,
		fresh: func(*world) *pump { return &pump{} },
		spec:  dice.pumpSpec, status: dice.pumpStatus,
		unset: func(p *pump) []string {
			members := map[string]any{"spec.limits": p.Spec.Limits, "spec.args": p.Spec.Args}
			for section, odd := range map[string]*oddapi.Odd{"spec": p.Spec.Odd, "status": p.Status.Odd} {
				if odd != nil {
					for name, v := range map[string]any{"struct": odd.Struct, "null": odd.Null, "nullList": odd.NullList, "nullMap": odd.NullMap} {
						members[section+".odd."+name] = v
					}
				}
			}
			return zeroAmong(members)
		},
	}.run)
	t.Run("embedded sections", subject[*oddapi.Hose]{
		kind: write.Kind{StatusSubresource: true}, rounds: 65,
		fresh: func(*world) *oddapi.Hose { return &oddapi.Hose{} },
		spec:  dice.hoseSpec, status: dice.hoseStatus,
		unset: func(*oddapi.Hose) []string { return nil },
	}.run)
	t.Run("no status subresource", subject[*oddapi.Valve]{
		rounds: 40,
		fresh:  func(*world) *oddapi.Valve { return &oddapi.Valve{} },
		spec:   dice.valve,
		unset:  func(*oddapi.Valve) []string { return nil },
	}.run)
	t.Run("built in", subject[*appsv1.Deployment]{
		kind: write.Kind{StatusSubresource: true, BuiltIn: true}, rounds: 65,
		fresh: (*world).deployment,
		spec:  func(d dice, dep *appsv1.Deployment) { d.deployment(&dep.Spec) },
		status: func(d dice, dep *appsv1.Deployment) {
			dep.Status.Replicas, dep.Status.ReadyReplicas = d.small(), d.small()
		},
	}.run)
}
