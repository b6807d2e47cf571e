package recipes

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	v1 "github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testenv"
	"github.com/opsgen/opsgen/runtime/opstest"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	testenv.Main(m.Run, &env, testenv.Options{CRDPaths: []string{v1.CRDs()}})
}

type buckets map[string]bool

func (b buckets) EnsureBucket(_ context.Context, name string) (string, error) {
	b[name] = true
	return "s3://" + name, nil
}

func (b buckets) DeleteBucket(_ context.Context, name string) error {
	delete(b, name)
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// start returns a reconciler, and a stored gadget in a namespace of its own.
func start(t *testing.T) (*GadgetReconciler, *v1.Gadget) {
	t.Helper()
	c, err := client.New(env.Config(), client.Options{Scheme: v1.Scheme()})
	must(t, err)
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "recipes-"}}
	must(t, c.Create(t.Context(), ns))
	g := &v1.Gadget{ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: "g"}, Spec: v1.GadgetSpec{Value: "A"}}
	must(t, c.Create(t.Context(), g))
	return &GadgetReconciler{Client: c, Cloud: buckets{}}, g
}

// stored reads the object of g's name into obj.
func stored[T client.Object](t *testing.T, r *GadgetReconciler, g *v1.Gadget, obj T) T {
	t.Helper()
	must(t, r.Client.Get(t.Context(), client.ObjectKeyFromObject(g), obj))
	return obj
}

func TestReconcileInAManager(t *testing.T) {
	r, g := start(t)
	mgr, err := testenv.NewManager(env.Config(), ctrl.Options{
		Scheme: v1.Scheme(), Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{g.Namespace: {}}},
	})
	must(t, err)
	must(t, (&GadgetReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr))
	stop := testenv.Run(mgr)
	defer func() { must(t, stop()) }()
	must(t, wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return stored(t, r, g, &v1.Gadget{}).Status.Phase == "Ready", nil
	}))
	cm := stored(t, r, g, &corev1.ConfigMap{})
	equal(t, []any{cm.Data["value"], metav1.IsControlledBy(cm, g)}, []any{"A", true})
}

func TestReconcileOnTheFake(t *testing.T) {
	g := &v1.Gadget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "g", UID: "1"}}
	c := fake.NewClientBuilder().WithScheme(v1.Scheme()).WithStatusSubresource(g).WithObjects(g).Build()
	if err := opstest.RunTwice(t.Context(), c, &GadgetReconciler{Client: c}, client.ObjectKeyFromObject(g)); err != nil {
		t.Fatal(err)
	}
	equal(t, stored(t, &GadgetReconciler{Client: c}, g, &v1.Gadget{}).Status.Phase, "Ready")
}

func TestConditions(t *testing.T) {
	r, g := start(t)
	must(t, r.reportReady(t.Context(), g))
	status := stored(t, r, g, &v1.Gadget{}).Status
	equal(t, []any{status.ObservedGeneration, meta.IsStatusConditionTrue(status.Conditions, "Ready")}, []any{int64(1), true})
}

func TestPhases(t *testing.T) {
	r, g := start(t)
	for _, want := range []string{"Provisioning", "Ready", "Ready"} {
		must(t, r.advance(t.Context(), g))
		equal(t, stored(t, r, g, &v1.Gadget{}).Status.Phase, want)
	}
}

func TestEditInPlace(t *testing.T) {
	r, g := start(t)
	must(t, r.editInPlace(t.Context(), g))
	got := stored(t, r, g, &v1.Gadget{})
	equal(t, []string{got.Labels["example.com/tier"], got.Status.Phase}, []string{"gold", "Ready"})
}

func TestFinalizer(t *testing.T) {
	r, g := start(t)
	must(t, r.reconcileBucket(t.Context(), g))
	equal(t, stored(t, r, g, &v1.Gadget{}).Status.Value, "s3://"+string(g.UID))
	must(t, r.Client.Delete(t.Context(), g))
	must(t, r.reconcileBucket(t.Context(), stored(t, r, g, &v1.Gadget{})))
	equal(t, r.Cloud.(buckets), buckets{})
	equal(t, apierrors.IsNotFound(r.Client.Get(t.Context(), client.ObjectKeyFromObject(g), g)), true)
}

func TestChildren(t *testing.T) {
	r, g := start(t)
	for _, names := range [][]string{{"a", "b"}, {"b", "c"}, nil} {
		g.Spec.Parts = nil
		for _, name := range names {
			g.Spec.Parts = append(g.Spec.Parts, v1.Part{Name: name})
		}
		must(t, r.reconcileParts(t.Context(), g))
		var list corev1.ConfigMapList
		must(t, r.Client.List(t.Context(), &list, client.InNamespace(g.Namespace)))
		var got []string
		for _, cm := range list.Items {
			got = append(got, strings.TrimPrefix(cm.Name, "g-"))
		}
		equal(t, got, names)
	}
}

func TestSecretIsMadeOnce(t *testing.T) {
	r, g := start(t)
	must(t, r.ensurePassword(t.Context(), g))
	first := stored(t, r, g, &corev1.Secret{})
	equal(t, slices.Collect(maps.Keys(first.Data)), []string{"password"})
	must(t, r.ensurePassword(t.Context(), g))
	equal(t, stored(t, r, g, &corev1.Secret{}), first)
}

func TestScaleAndEvict(t *testing.T) {
	r, g := start(t)
	recorder := events.NewFakeRecorder(2)
	r.Recorder = recorder
	name := metav1.ObjectMeta{Namespace: g.Namespace, Name: g.Name, Labels: map[string]string{"app": "a"}}
	pod := &corev1.Pod{ObjectMeta: name, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "a"}}}}
	d := &appsv1.Deployment{ObjectMeta: name, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: name.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: name.Labels}, Spec: *pod.Spec.DeepCopy()},
	}}
	must(t, r.Client.Create(t.Context(), d))
	must(t, r.Client.Create(t.Context(), pod))
	for range 2 {
		_, err := r.drain(t.Context(), g, d, pod)
		must(t, err)
	}
	equal(t, *stored(t, r, g, &appsv1.Deployment{}).Spec.Replicas, 3)
	equal(t, len(recorder.Events), 1)
	equal(t, apierrors.IsNotFound(r.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod)), true)
}

func TestUnstructured(t *testing.T) {
	r, g := start(t)
	must(t, r.applyNote(t.Context(), g))
	note := stored(t, r, g, &v1.Note{})
	equal(t, []any{note.Spec.Text, metav1.IsControlledBy(note, g)}, []any{"A", true})
}
