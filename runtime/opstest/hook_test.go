package opstest_test

import (
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/opstest"
)

func TestRequestsAreDescribed(t *testing.T) {
	wire, ns, ctx := opstest.Tap(env.Config()), newNamespace(), t.Context()
	c, cm := newClient(wire.Config()), configMap(ns, "a")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns}}
	check(c.Create(ctx, cm))
	check(c.Update(ctx, cm))
	check(c.Status().Patch(ctx, namespace, client.RawPatch(types.MergePatchType, []byte("{}"))))
	check(c.List(ctx, &appsv1.DeploymentList{}))
	check(c.Delete(ctx, cm))
	check(client.IgnoreNotFound(c.Get(ctx, client.ObjectKeyFromObject(cm), cm)))
	check(c.DeleteAllOf(ctx, &appsv1.Deployment{}, client.InNamespace(ns)))

	want := opstest.Requests{
		{Method: "POST", Verb: "create", Resource: "configmaps", Namespace: ns, Code: 201},
		{Method: "PUT", Verb: "update", Resource: "configmaps", Namespace: ns, Name: "a", Code: 200},
		{Method: "PATCH", Verb: "patch", Resource: "namespaces", Subresource: "status", Name: ns, PatchType: types.MergePatchType, Code: 200},
		{Method: "GET", Verb: "list", Resource: "deployments", Code: 200},
		{Method: "DELETE", Verb: "delete", Resource: "configmaps", Namespace: ns, Name: "a", Code: 200},
		{Method: "GET", Verb: "get", Resource: "configmaps", Namespace: ns, Name: "a", Code: 404},
		{Method: "DELETE", Verb: "deletecollection", Resource: "deployments", Namespace: ns, Code: 200},
	}
	if diff := cmp.Diff(want, wire.Requests()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(opstest.Requests{want[1], want[4]}, wire.Requests().Writes().Where(opstest.Request{Name: "a"})); diff != "" {
		t.Error(diff)
	}
}

func TestHookDecidesWhatTheClientSees(t *testing.T) {
	isLost := func(err error) bool { return errors.Is(err, opstest.ErrLost) }
	isNil := func(err error) bool { return err == nil }
	for name, tc := range map[string]struct {
		send    bool
		verdict error
		wantErr func(error) bool
		stored  bool
		codes   []int
	}{
		"untouched":          {false, nil, isNil, true, []int{201}},
		"sent by the hook":   {true, nil, isNil, true, []int{201}},
		"request lost":       {false, opstest.ErrLost, isLost, false, []int{0}},
		"response lost":      {true, opstest.ErrLost, isLost, true, []int{0}},
		"429":                {false, apierrors.NewTooManyRequests("busy", 0), apierrors.IsTooManyRequests, false, []int{429}},
		"429 with a delay":   {false, apierrors.NewTooManyRequests("busy", 1), isNil, true, []int{429, 201}},
		"500 after a commit": {true, apierrors.NewInternalError(errors.New("oops")), apierrors.IsInternalError, true, []int{500}},
	} {
		t.Run(name, func(t *testing.T) {
			wire, cm := opstest.Tap(env.Config()), configMap(newNamespace(), "a")
			stored := func() bool {
				return newClient(env.Config()).Get(t.Context(), client.ObjectKeyFromObject(cm), &corev1.ConfigMap{}) == nil
			}
			wire.Once(opstest.Request{Verb: "create"}, func(_ opstest.Request, send func() int) error {
				if stored() {
					t.Error("stored before send")
				}
				if tc.send && (send() != http.StatusCreated || !stored()) {
					t.Error("not stored after send")
				}
				return tc.verdict
			})
			if err := newClient(wire.Config()).Create(t.Context(), cm); !tc.wantErr(err) {
				t.Errorf("Create returned %v", err)
			}
			var codes []int
			for _, r := range wire.Requests() {
				codes = append(codes, r.Code)
			}
			if stored() != tc.stored || !slices.Equal(codes, tc.codes) {
				t.Errorf("stored %t with codes %v, want %t with %v", stored(), codes, tc.stored, tc.codes)
			}
		})
	}
}

func TestHooksNestMatchAndEnd(t *testing.T) {
	wire := opstest.Tap(env.Config())
	trace := ""
	tracer := func(name string) opstest.Hook {
		return func(_ opstest.Request, send func() int) error {
			trace += name + "("
			send()
			trace += ")"
			return nil
		}
	}
	wire.Once(opstest.Request{}, tracer("once"))
	remove := wire.Intercept(opstest.Request{Verb: "list"}, tracer("list"))
	wire.Intercept(opstest.Request{Resource: "secrets"}, tracer("secrets"))
	list := func() { check(newClient(wire.Config()).List(t.Context(), &corev1.PodList{})) }
	list()
	list()
	remove()
	list()
	if want := "once(list())list()"; trace != want {
		t.Errorf("got %s, want %s", trace, want)
	}
}
