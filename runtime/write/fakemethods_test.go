package write_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// parentGadget has a uid, which the fake would not give it.
func parentGadget() *testapi.Gadget {
	return &testapi.Gadget{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: "parent", UID: "parent-uid"}}
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: name}}
}

func TestCreateOrPatchOnTheFake(t *testing.T) {
	ctx, maps := t.Context(), ops.ConfigMaps(newFake().Build())
	refusal := errors.New("no")
	for _, step := range []struct {
		text   string
		err    error
		result controllerutil.OperationResult
	}{
		{"0", refusal, controllerutil.OperationResultNone},
		{"1", nil, controllerutil.OperationResultCreated},
		{"1", nil, controllerutil.OperationResultNone},
		{"2", nil, controllerutil.OperationResultUpdated},
		{"3", refusal, controllerutil.OperationResultNone},
	} {
		result, err := maps.CreateOrPatch(ctx, configMap(key.Name), func(cm *corev1.ConfigMap) error {
			cm.Data = map[string]string{"a": step.text}
			return step.err
		}, write.ControlledBy(parentGadget()))
		if result != step.result || !errors.Is(err, step.err) {
			t.Errorf("%v gave %s, %v", step, result, err)
		}
	}
	got, err := maps.Get(ctx, key)
	must(err)
	same(t, "stored", []any{got.Data["a"], got.ResourceVersion, metav1.IsControlledBy(got, parentGadget())}, []any{"2", "2", true})
}

func TestChildrenAreMadeAndPrunedOnTheFake(t *testing.T) {
	ctx, maps, parent := t.Context(), ops.ConfigMaps(newFake(configMap("orphan")).Build()), parentGadget()
	stranger := parentGadget()
	stranger.Name, stranger.UID = "stranger", "stranger-uid"
	must(maps.Create(ctx, configMap("theirs"), write.ControlledBy(stranger)))
	must(maps.Create(ctx, configMap("kept"), write.ControlledBy(parent)))
	must(maps.Create(ctx, configMap("created"), write.ControlledBy(parent)))
	must(maps.ServerSideApply(ctx, configMap("applied"), "us", write.ControlledBy(parent)))
	must(maps.Apply(ctx, corev1ac.ConfigMap("configured", key.Namespace), "us", write.ControlledBy(parent)))
	if maps.ServerSideApply(ctx, configMap("theirs"), "us", write.ControlledBy(parent)) == nil {
		t.Error("an apply took another controller's child")
	}
	if maps.Prune(ctx, &testapi.Gadget{ObjectMeta: named()}, nil) == nil {
		t.Error("Prune accepted a parent with no uid")
	}
	must(maps.Prune(ctx, parent, []*corev1.ConfigMap{configMap("kept")}))
	list, err := maps.List(ctx)
	must(err)
	var names []string
	for _, cm := range list.Items {
		names = append(names, cm.Name)
	}
	same(t, "what is left", names, []string{"kept", "orphan", "theirs"})
}

func TestScaleOnTheFake(t *testing.T) {
	ctx, deployments := t.Context(), ops.Deployments(newFake(&appsv1.Deployment{ObjectMeta: named()}).Build())
	d, err := deployments.Get(ctx, key)
	must(err)
	for _, replicas := range []int32{3, 0} {
		must(deployments.Scale(ctx, d, replicas))
		stored, err := deployments.Get(ctx, key)
		must(err)
		same(t, "replicas", stored.Spec.Replicas, &replicas)
		same(t, "our copy", d, stored)
	}
	d.Spec.Paused = true
	must(deployments.Update(ctx, d))
}

func TestEvictOnTheFake(t *testing.T) {
	ctx, pods := t.Context(), ops.Pods(newFake(&corev1.Pod{ObjectMeta: named()}).Build())
	must(pods.Evict(ctx, &corev1.Pod{ObjectMeta: named()}))
	if _, err := pods.Get(ctx, key); !apierrors.IsNotFound(err) {
		t.Errorf("Get after the eviction gave %v", err)
	}
}

func TestUnstructuredOnTheFake(t *testing.T) {
	ctx, c := t.Context(), newFake().Build()
	gadgets := write.Unstructured(c, testapi.GroupVersion.WithKind("Gadget"))
	set := func(path ...string) func(*unstructured.Unstructured) {
		return func(u *unstructured.Unstructured) { must(unstructured.SetNestedField(u.Object, "x", path...)) }
	}
	u := &unstructured.Unstructured{}
	u.SetNamespace(key.Namespace)
	u.SetName(key.Name)
	must(gadgets.Create(ctx, u, write.ControlledBy(parentGadget())))
	must(gadgets.Patch(ctx, u, set("spec", "value")))
	must(gadgets.PatchStatus(ctx, u, set("status", "phase")))
	got, err := ops.Gadgets(c).Get(ctx, key)
	must(err)
	same(t, "stored", []string{got.Spec.Value, got.Status.Phase}, []string{"x", "x"})
	must(gadgets.Prune(ctx, parentGadget(), nil))
	list, err := gadgets.List(ctx)
	must(err)
	same(t, "gadgets after Prune", len(list.Items), 0)
}

func TestOptionsOnTheFake(t *testing.T) {
	ctx, maps := t.Context(), ops.ConfigMaps(newFake().WithReturnManagedFields().Build())
	cm := configMap(key.Name)
	cm.Data = map[string]string{"a": "1"}
	must(maps.Create(ctx, cm, write.FieldOwner("named")))
	same(t, "manager", cm.ManagedFields[0].Manager, "named")

	var outcome write.Outcome
	for _, want := range []write.Outcome{write.Changed, write.Skipped} {
		must(maps.Patch(ctx, cm, func(cm *corev1.ConfigMap) { cm.Data["a"] = "2" }, write.Report(&outcome)))
		same(t, "outcome", outcome, want)
	}
	version := cm.ResourceVersion
	must(maps.Update(ctx, cm, write.AlwaysSend()))
	if cm.ResourceVersion == version {
		t.Error("AlwaysSend sent nothing: the fake moves the version on every write")
	}
	var into corev1.ConfigMap
	must(maps.Apply(ctx, corev1ac.ConfigMap(key.Name, key.Namespace).WithData(map[string]string{"b": "3"}), "us", write.Into(&into)))
	same(t, "what Into got", into.Data, map[string]string{"a": "2", "b": "3"})
}

func TestADryRunOnTheFakeShowsThePreview(t *testing.T) {
	editSpec := func(g *testapi.Gadget) { g.Spec.Mode = "preview" }
	editStatus := func(g *testapi.Gadget) { g.Status.Phase = "preview" }
	type gadgets = write.Client[*testapi.Gadget]
	ctx, dry := t.Context(), write.DryRun()
	for name, preview := range map[string]func(gadgets, *testapi.Gadget) error{
		"Patch":        func(c gadgets, g *testapi.Gadget) error { return c.Patch(ctx, g, editSpec, dry) },
		"PatchStatus":  func(c gadgets, g *testapi.Gadget) error { return c.PatchStatus(ctx, g, editStatus, dry) },
		"Update":       func(c gadgets, g *testapi.Gadget) error { editSpec(g); return c.Update(ctx, g, dry) },
		"UpdateStatus": func(c gadgets, g *testapi.Gadget) error { editStatus(g); return c.UpdateStatus(ctx, g, dry) },
		"Commit": func(c gadgets, g *testapi.Gadget) error {
			tracked := c.Track(g)
			editSpec(g)
			return tracked.Commit(ctx, dry)
		},
		"ServerSideApply": func(c gadgets, g *testapi.Gadget) error { editSpec(g); return c.ServerSideApply(ctx, g, "us", dry) },
		"Create": func(c gadgets, g *testapi.Gadget) error {
			editSpec(g)
			g.ResourceVersion = ""
			return c.Create(ctx, g, dry)
		},
	} {
		t.Run(name, func(t *testing.T) {
			fake := newFake(&testapi.Gadget{ObjectMeta: named(), Spec: testapi.GadgetSpec{Value: "A"}}).Build()
			c := write.NewClient[*testapi.Gadget](fake, write.Kind{StatusSubresource: true})
			before, err := c.Get(ctx, key)
			must(err)
			g := before.DeepCopy()
			must(preview(c, g))
			same(t, "our copy", []string{g.Name, g.Spec.Value, g.Spec.Mode + g.Status.Phase}, []string{key.Name, "A", "preview"})
			after, err := c.Get(ctx, key)
			must(err)
			same(t, "stored", after, before)
		})
	}
}

// Middleware for tracing or metrics often rewords errors.
func TestTheFakeBehindAClientThatWrapsErrors(t *testing.T) {
	wrap := func(err error) error {
		if err != nil {
			return fmt.Errorf("traced: %w", err)
		}
		return nil
	}
	c := newFake(&testapi.Gadget{ObjectMeta: named()}).WithInterceptorFuncs(interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
			return wrap(c.Get(ctx, key, obj, opts...))
		},
		SubResourceGet: func(ctx context.Context, c client.Client, name string, obj, sub client.Object, opts ...client.SubResourceGetOption) error {
			return wrap(c.SubResource(name).Get(ctx, obj, sub, opts...))
		},
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			return wrap(c.Patch(ctx, obj, patch, opts...))
		},
	}).Build()
	ctx, gadgets := t.Context(), ops.Gadgets(c)
	g, err := gadgets.Get(ctx, key)
	must(err)
	stale := g.DeepCopy()
	must(gadgets.PatchStatus(ctx, g, func(s *testapi.GadgetStatus) { s.Phase = "x" }))
	must(gadgets.AddFinalizer(ctx, stale, "test.example/f"))
	must(ops.ConfigMaps(c).ServerSideApply(ctx, configMap("new"), "us"))
	g, err = gadgets.Get(ctx, key)
	must(err)
	same(t, "stored", append(g.Finalizers, g.Status.Phase), []string{"test.example/f", "x"})
}
