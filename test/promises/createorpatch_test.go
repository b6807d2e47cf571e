package promises

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

// ensurePassword gives the secret "s" a label, and this password if it has none.
func (w *world) ensurePassword(password string, opts ...write.Option) (*corev1.Secret, controllerutil.OperationResult) {
	w.Helper()
	s := &corev1.Secret{ObjectMeta: w.named("s")}
	result, err := ops.Secrets(w.ours).CreateOrPatch(w.ctx, s, func(s *corev1.Secret) error {
		if put(&s.Labels, "app", "a"); s.Data["password"] == nil {
			s.Data = map[string][]byte{"password": []byte(password)}
		}
		return nil
	}, opts...)
	w.must(err)
	return s, result
}

func (w *world) wantPassword(ours *corev1.Secret, password string) {
	w.Helper()
	stored := read(w, "s", &corev1.Secret{})
	equal(w, "stored", []string{string(stored.Data["password"]), stored.Labels["app"]}, []string{password, "a"})
	equal(w, "our copy", []string{string(ours.Data["password"]), ours.ResourceVersion}, []string{password, stored.ResourceVersion})
}

func TestCreateOrPatchCreatesOnce(t *testing.T) {
	inAndOut(t, &corev1.Secret{}, nil, func(w *world) {
		s, result := w.ensurePassword("first")
		equal(w, "result", result, controllerutil.OperationResultCreated)
		w.wantPassword(s, "first")
		s, result = w.ensurePassword("second")
		equal(w, "second result", result, controllerutil.OperationResultNone)
		w.wantPassword(s, "first")
		w.wantWrites(201)
	})
}

func TestCreateOrPatchOfAnOwnedKindAsksOnlyWhatItMust(t *testing.T) {
	r := newWorld(t).startQuiet(owning(&corev1.Secret{}))
	ensure := func(want controllerutil.OperationResult) {
		p := r.begin()
		_, result := p.world().ensurePassword("first", write.ControlledBy(p.g))
		equal(r.world, "result", result, want)
		p.end()
		r.wantPasses(0)
	}
	ensure(controllerutil.OperationResultCreated)
	r.wantWrites(201)
	ensure(controllerutil.OperationResultNone)
	r.wantRequests()

	r.must(r.other.Patch(r.ctx, &corev1.Secret{ObjectMeta: r.named("s")}, merge(`{"metadata":{"labels":null}}`)))
	r.wantPasses(1)
	ensure(controllerutil.OperationResultUpdated)
	r.wantRequests("patch")
}

func TestCreateOrPatchLosesARaceToCreate(t *testing.T) {
	for _, when := range []string{"before the cache has it", "during our create"} {
		t.Run(when, func(t *testing.T) {
			inAndOut(t, &corev1.Secret{}, nil, func(w *world) {
				create := func(opstest.Request, func() int) error {
					return w.other.Create(w.ctx, &corev1.Secret{ObjectMeta: w.named("s"), StringData: map[string]string{"password": "theirs"}})
				}
				if when == "during our create" {
					w.wire.Once(opstest.Request{Verb: "create"}, create)
				} else {
					w.must(create(opstest.Request{}, nil))
				}
				s, result := w.ensurePassword("ours")
				equal(w, "result", result, controllerutil.OperationResultUpdated)
				w.wantPassword(s, "theirs")
			})
		})
	}
}

func TestCreateOrPatchFindsTheObjectGone(t *testing.T) {
	inAndOut(t, &corev1.Secret{}, func(w *world) {
		w.must(w.other.Create(w.ctx, &corev1.Secret{ObjectMeta: w.controlled("s"), StringData: map[string]string{"password": "old"}}))
	}, func(w *world) {
		w.beforeWrite(func() { w.must(w.other.Delete(w.ctx, &corev1.Secret{ObjectMeta: w.named("s")})) })
		// As with controllerutil, this is the caller's to try again.
		_, err := ops.Secrets(w.ours).CreateOrPatch(w.ctx, &corev1.Secret{ObjectMeta: w.named("s")}, func(s *corev1.Secret) error {
			put(&s.Labels, "app", "a")
			return nil
		})
		if !apierrors.IsNotFound(err) {
			w.Fatalf("got %v, want NotFound", err)
		}
		equal(w, "whether the old one is back", w.exists(&corev1.Secret{ObjectMeta: w.named("s")}), false)
	})
}

func TestCreateOrPatchWritesNothingIfItsCallbackGoesWrong(t *testing.T) {
	refusal := errors.New("no")
	inAndOut(t, &corev1.Secret{}, func(w *world) {
		w.must(w.other.Create(w.ctx, &corev1.Secret{ObjectMeta: w.controlled("present")}))
	}, func(w *world) {
		try := func(ctx context.Context, name string, edit func(*corev1.Secret) error) error {
			result, err := ops.Secrets(w.ours).CreateOrPatch(ctx, &corev1.Secret{ObjectMeta: w.named(name)}, edit)
			equal(w, "result", result, controllerutil.OperationResultNone)
			return err
		}
		for _, name := range []string{"present", "absent"} {
			if err := try(w.ctx, name, func(s *corev1.Secret) error { put(&s.Labels, "a", "b"); return refusal }); !errors.Is(err, refusal) {
				w.Errorf("%s: a failing callback gave %v", name, err)
			}
			if try(w.ctx, name, func(s *corev1.Secret) error { s.Name = "another"; return nil }) == nil {
				w.Errorf("%s: a callback that renames gave no error", name)
			}
		}
		w.wantWrites()
	})
}

// As with controllerutil, the callback sees what is stored, and not what the caller put in the object.
func TestCreateOrPatchStartsFromTheStoredObject(t *testing.T) {
	inAndOut(t, &pump{}, func(w *world) {
		p := &pump{ObjectMeta: w.controlled("p")}
		p.Spec.Note = "stored"
		w.must(w.other.Create(w.ctx, p))
	}, func(w *world) {
		p := &pump{ObjectMeta: w.named("p")}
		p.Spec.Note = "only for a new one"
		_, err := pumps(w.ours).CreateOrPatch(w.ctx, p, func(p *pump) error { p.Spec.A = 1; return nil })
		w.must(err)
		stored := read(w, "p", &pump{})
		equal(w, "stored", []any{stored.Spec.Note, stored.Spec.A, len(stored.OwnerReferences)}, []any{"stored", int32(1), 1})
	})
}
