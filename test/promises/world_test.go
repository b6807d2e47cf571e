package promises

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opstest"
)

type (
	gadget = testapi.Gadget
	spec   = testapi.GadgetSpec
	status = testapi.GadgetStatus
)

const (
	patience = time.Minute
	owner    = client.FieldOwner("us")
)

var scheme = testapi.Scheme()

// world is a namespace with one gadget, a client of ours whose requests are
// recorded, and a client for everyone else.
type world struct {
	*testing.T
	ctx     context.Context
	ns      string
	key     client.ObjectKey
	wire    *opstest.Wire
	ours    client.Client
	other   client.Client
	gadgets ops.GadgetClient
	// inPass says that ctx is that of a reconcile.
	inPass bool
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	return openWorld(t)
}

// openWorld is newWorld for a test that is not marked as parallel.
func openWorld(t *testing.T) *world {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	t.Cleanup(cancel)
	w := &world{T: t, ctx: ctx, wire: opstest.Tap(env.Config())}
	w.other = client.WithFieldOwner(w.direct(env.Config()), "other")
	w.use(w.direct(w.wire.Config()))
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "cases-"}}
	w.must(w.other.Create(ctx, ns))
	w.ns, w.key = ns.Name, client.ObjectKey{Namespace: ns.Name, Name: "k"}
	w.must(w.other.Create(ctx, &gadget{ObjectMeta: w.named("k"), Spec: spec{Value: "A"}}))
	return w
}

func (w *world) use(c client.Client) { w.ours, w.gadgets = c, ops.Gadgets(c) }

func (w *world) direct(cfg *rest.Config) client.Client {
	c, err := client.New(cfg, client.Options{Scheme: scheme})
	w.must(err)
	return c
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) wantConflict(err error) {
	w.Helper()
	if !apierrors.IsConflict(err) {
		w.Fatalf("got %v, want a conflict", err)
	}
}

func equal[T any](w *world, what string, got, want T) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) eventually(what string, done func() bool) {
	w.Helper()
	if wait.PollUntilContextTimeout(w.ctx, 2*time.Millisecond, patience, true, func(context.Context) (bool, error) { return done(), nil }) != nil {
		w.Fatalf("gave up waiting for %s", what)
	}
}

func (w *world) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.ns, Name: name}
}

// read fills obj from the server.
func read[P client.Object](w *world, name string, obj P) P {
	w.Helper()
	w.must(w.other.Get(w.ctx, client.ObjectKey{Namespace: w.ns, Name: name}, obj))
	return obj
}

func (w *world) stored() *gadget { return read(w, "k", &gadget{}) }

// raw returns a member of the gadget as the server has it, or nil.
func (w *world) raw(path ...string) any {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(testapi.GroupVersion.WithKind("Gadget"))
	value, _, _ := unstructured.NestedFieldNoCopy(read(w, "k", u).Object, path...)
	return value
}

func merge(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// foreign and foreignStatus merge-patch the gadget as someone else.
func (w *world) foreign(patch string) {
	w.Helper()
	w.must(w.other.Patch(w.ctx, &gadget{ObjectMeta: w.named("k")}, merge("%s", patch)))
}

func (w *world) foreignStatus(patch string) {
	w.Helper()
	w.must(w.other.Status().Patch(w.ctx, &gadget{ObjectMeta: w.named("k")}, merge(`{"status":%s}`, patch)))
}

// recreate replaces the gadget by another of the same name.
func (w *world) recreate() {
	w.Helper()
	w.must(w.other.Delete(w.ctx, &gadget{ObjectMeta: w.named("k")}))
	w.must(w.other.Create(w.ctx, &gadget{ObjectMeta: w.named("k"), Spec: spec{Value: "new"}}))
}

// wantWrites checks the status codes of our writes since the last call.
func (w *world) wantWrites(codes ...int) {
	w.Helper()
	var got []int
	for _, r := range w.wire.Requests().Writes() {
		got = append(got, r.Code)
	}
	equal(w, fmt.Sprintf("status codes of %v", w.wire.Requests().Writes()), got, codes)
	w.wire.Reset()
}

// beforeWrite runs f just before our next patch reaches the server.
func (w *world) beforeWrite(f func()) {
	w.wire.Once(opstest.Request{Verb: "patch"}, func(opstest.Request, func() int) error { f(); return nil })
}

// afterWrite runs f when our next request of a verb has committed, before we hear so.
func (w *world) afterWrite(verb string, f func()) {
	w.wire.Once(opstest.Request{Verb: verb}, func(_ opstest.Request, send func() int) error { send(); f(); return nil })
}

// loseResponse lets our next request of a verb commit, and never answers it.
func (w *world) loseResponse(verb string) {
	w.wire.Once(opstest.Request{Verb: verb}, func(_ opstest.Request, send func() int) error { send(); return opstest.ErrLost })
}

func phase(name string) func(*status) { return func(s *status) { s.Phase = name } }

func value(v string) func(*spec) { return func(s *spec) { s.Value = v } }

func condition(name string) metav1.Condition {
	return metav1.Condition{Type: name, Status: metav1.ConditionTrue, Reason: "Test", LastTransitionTime: metav1.Unix(1e9, 0)}
}

func (w *world) child(name string, of *gadget) *corev1.ConfigMap {
	cm := &corev1.ConfigMap{ObjectMeta: w.named(name), Data: map[string]string{"a": "1"}}
	cm.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(of, testapi.GroupVersion.WithKind("Gadget"))}
	return cm
}

func (w *world) service() *corev1.Service {
	return &corev1.Service{ObjectMeta: w.named("svc"), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Ports: []corev1.ServicePort{{Port: 80}}}}
}

func (w *world) deployment() *appsv1.Deployment {
	labels := map[string]string{"app": "a"}
	return &appsv1.Deployment{ObjectMeta: w.named("dep"), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "a:1", Ports: []corev1.ContainerPort{{ContainerPort: 80}}}}},
		},
	}}
}

// ownedBy returns the fields that our applies own, as text.
func ownedBy(obj client.Object) string { return ownedIn(obj, "") }

func ownedIn(obj client.Object, subresource string) string {
	for _, entry := range obj.GetManagedFields() {
		if entry.Manager == string(owner) && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == subresource {
			return entry.FieldsV1.GetRawString()
		}
	}
	return ""
}
