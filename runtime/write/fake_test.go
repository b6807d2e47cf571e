package write_test

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

var key = client.ObjectKey{Namespace: "default", Name: "a"}

func named() metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name} }

func newFake(objs ...client.Object) *fake.ClientBuilder {
	return fake.NewClientBuilder().WithScheme(testapi.Scheme()).WithStatusSubresource(&testapi.Gadget{}).WithObjects(objs...)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func TestEveryOperationWorksOnTheFake(t *testing.T) {
	ctx, gadgets := t.Context(), ops.Gadgets(newFake().Build())
	g := &testapi.Gadget{ObjectMeta: named(), Spec: testapi.GadgetSpec{Parts: []testapi.Part{{Name: "p"}}}}
	must(gadgets.Create(ctx, g))
	stale := g.DeepCopy()
	must(gadgets.AddFinalizer(ctx, g, "test.example/f"))
	must(gadgets.PatchSpec(ctx, stale, func(s *testapi.GadgetSpec) { s.Parts[0].Size = 1 }))
	if err := gadgets.Patch(ctx, g, func(*testapi.Gadget) {}); !apierrors.IsConflict(err) {
		t.Errorf("a Patch that could not tell edits from staleness gave %v", err)
	}
	g, err := gadgets.Get(ctx, key)
	must(err)
	must(gadgets.Patch(ctx, g, func(g *testapi.Gadget) { g.Spec.Mode = "fast" }))
	must(gadgets.PatchStatus(ctx, g, func(s *testapi.GadgetStatus) { s.Phase = "x" }))
	g.Spec.Value, g.Status.Value = "updated", "updated"
	must(gadgets.Update(ctx, g))
	must(gadgets.UpdateStatus(ctx, g))
	if err := gadgets.Update(ctx, stale); !apierrors.IsConflict(err) {
		t.Errorf("a stale Update gave %v", err)
	}
	tracked := gadgets.Track(g)
	g.Spec.Port, g.Status.Count = 80, 2
	must(tracked.Commit(ctx))
	must(gadgets.RecordAppliedSpec(ctx, g))
	must(gadgets.ServerSideApply(ctx, &testapi.Gadget{ObjectMeta: named(), Spec: testapi.GadgetSpec{Style: "applied"}}, "us"))
	must(gadgets.ServerSideApplyStatus(ctx, &testapi.Gadget{ObjectMeta: named(), Status: testapi.GadgetStatus{Count: 3}}, "us"))

	list, err := gadgets.List(ctx)
	must(err)
	got := list.Items[0]
	want := testapi.Gadget{
		TypeMeta: got.TypeMeta, ObjectMeta: got.ObjectMeta,
		Spec:   testapi.GadgetSpec{Value: "updated", Mode: "fast", Port: 80, Style: "applied", Parts: []testapi.Part{{Name: "p", Size: 1}}},
		Status: testapi.GadgetStatus{Phase: "x", Value: "updated", Count: 3},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	must(gadgets.Delete(ctx, g))
	must(gadgets.RemoveFinalizer(ctx, g, "test.example/f"))
	must(gadgets.RemoveFinalizer(ctx, &got, "test.example/f"))
	if _, err := gadgets.Get(ctx, key); !apierrors.IsNotFound(err) {
		t.Errorf("Get after the delete gave %v", err)
	}
}

func TestApplyCreatesOnTheFake(t *testing.T) {
	ctx, maps := t.Context(), ops.ConfigMaps(newFake().Build())
	cm := &corev1.ConfigMap{ObjectMeta: named(), Data: map[string]string{"a": "1"}}
	must(maps.ServerSideApply(ctx, cm, "us"))
	cm.Data["b"] = "2"
	must(maps.ServerSideApply(ctx, cm, "us"))
	must(maps.Patch(ctx, cm, func(cm *corev1.ConfigMap) { cm.Data["c"] = "3" }))
	must(maps.Apply(ctx, corev1ac.ConfigMap(key.Name, key.Namespace).WithData(map[string]string{"d": "4"}), "them"))
	got, err := maps.Get(ctx, key)
	must(err)
	if diff := cmp.Diff(map[string]string{"a": "1", "b": "2", "c": "3", "d": "4"}, got.Data); diff != "" {
		t.Error(diff)
	}
}

func TestNoOpsAreSkippedOnTheFake(t *testing.T) {
	ctx := t.Context()
	gadgets := ops.Gadgets(newFake(&testapi.Gadget{ObjectMeta: named(), Status: testapi.GadgetStatus{Phase: "x"}}).Build())
	g, err := gadgets.Get(ctx, key)
	must(err)
	version := g.ResourceVersion
	must(errors.Join(gadgets.Update(ctx, g), gadgets.UpdateStatus(ctx, g), gadgets.PatchSpec(ctx, g, func(*testapi.GadgetSpec) {})))
	if g.ResourceVersion != version {
		t.Errorf("the version went from %s to %s, and the fake moves it on every write", version, g.ResourceVersion)
	}
}

func TestClientErrorsComeBackWhole(t *testing.T) {
	refusal := apierrors.NewTooManyRequests("busy", 1)
	c := newFake(&testapi.Gadget{ObjectMeta: named()}).WithInterceptorFuncs(interceptor.Funcs{
		Patch: func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
			return refusal
		},
	}).Build()
	g := &testapi.Gadget{ObjectMeta: named()}
	for _, err := range []error{ops.Gadgets(c).AddFinalizer(t.Context(), g, "f"), ops.Gadgets(c).ServerSideApply(t.Context(), g, "us")} {
		if !errors.Is(err, refusal) {
			t.Errorf("got %v", err)
		}
	}
	if err := ops.Gadgets(c).ServerSideApply(t.Context(), g, "", write.NoForce()); err == nil || errors.Is(err, refusal) {
		t.Errorf("an apply with no owner gave %v", err)
	}
}
