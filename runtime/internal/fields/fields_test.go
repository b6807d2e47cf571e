package fields_test

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	"k8s.io/apimachinery/pkg/api/equality"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

const everything = window.Metadata | window.Spec | window.Status

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func decode(like fields.Object, data []byte) fields.Object {
	obj := reflect.New(reflect.TypeOf(like).Elem()).Interface().(fields.Object)
	must(0, json.Unmarshal(data, obj))
	return obj
}

// mix gives a some of b's values, at every depth, and shuffles some of its lists.
func mix(r *rand.Rand, a, b reflect.Value) {
	switch own := a.CanAddr() && a.Addr().Type().Implements(reflect.TypeFor[json.Marshaler]()); {
	case !a.CanSet():
	case r.Intn(12) == 0:
		a.Set(b)
	case own:
	case a.Kind() == reflect.Pointer && !a.IsNil() && !b.IsNil():
		mix(r, a.Elem(), b.Elem())
	case a.Kind() == reflect.Struct:
		for i := range a.NumField() {
			mix(r, a.Field(i), b.Field(i))
		}
	case a.Kind() == reflect.Slice:
		for i := range min(a.Len(), b.Len()) {
			mix(r, a.Index(i), b.Index(i))
		}
		if r.Intn(3) == 0 {
			a.Set(reflect.AppendSlice(a, b))
			r.Shuffle(a.Len(), reflect.Swapper(a.Interface()))
			a.SetLen(r.Intn(a.Len() + 1))
		}
	}
}

// An independent implementation of both patch formats applies what Diff produces.
func TestPatchesOfRandomObjects(t *testing.T) {
	formats := map[types.PatchType]int{}
	for seed := range int64(60) {
		for _, like := range []fields.Object{&appsv1.Deployment{}, &batchv1.CronJob{}, &corev1.Service{}, &corev1.Secret{}, &corev1.Node{}, &networkingv1.Ingress{}} {
			source := rand.NewSource(seed)
			filler := fuzzer.FuzzerFor(metafuzzer.Funcs, source, scheme.Codecs).NilChance(0.3).NumElements(0, 3)
			random := func() fields.Object {
				obj := decode(like, []byte("{}"))
				filler.Fill(obj)
				return decode(like, must(json.Marshal(obj)))
			}
			a := random()
			b := a.DeepCopyObject().(fields.Object)
			mix(rand.New(source), reflect.ValueOf(b).Elem(), reflect.ValueOf(random()).Elem())
			b.SetResourceVersion(a.GetResourceVersion())
			b.SetGeneration(a.GetGeneration())
			b.SetManagedFields(a.GetManagedFields())
			stored := must(json.Marshal(a))

			if encoded := decode(like, must(json.Marshal(must(fields.EncodeSet(a))))); !equality.Semantic.DeepEqual(a, encoded) {
				t.Fatalf("seed %d: EncodeSet lost something of a %T:\n%s", seed, like, cmp.Diff(a, encoded))
			}
			patch := must(fields.Diff(a, b, everything, fields.Zeros(seed%3)))
			if patch.Changed != fields.Changed(a, b) {
				t.Fatalf("seed %d: Diff and Changed disagree on a %T", seed, like)
			}
			typ, data, err := patch.Encode("")
			must(0, err)
			if formats[typ]++; typ == types.JSONPatchType {
				stored = must(must(jsonpatch.DecodePatch(data)).Apply(stored))
			} else {
				stored = must(jsonpatch.MergePatch(stored, data))
			}
			if got, want := decode(like, stored), decode(like, must(json.Marshal(b))); !equality.Semantic.DeepEqual(got, want) {
				t.Fatalf("seed %d: %s\n%s", seed, data, cmp.Diff(want, got))
			}
		}
	}
	if formats[types.JSONPatchType] < 50 || formats[types.MergePatchType] < 50 {
		t.Errorf("too few of a format: %v", formats)
	}
}

type Common struct {
	Shadowed string `json:"name,omitempty"`
	Shared   string `json:"shared,omitempty"`
}

type node struct {
	*Common
	Name     string   `json:"name,omitempty"`
	Ignored  string   `json:"-"`
	Required []string `json:"required"`
	Limits   struct {
		Max int `json:"max,omitempty"`
	} `json:"limits,omitzero"`
	Children []*node `json:"children,omitempty"`
}

type odd struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Tree              node `json:"spec"`
}

func (*odd) DeepCopyObject() runtime.Object { panic("not copied") }

func TestUnusualGoTypes(t *testing.T) {
	for want, edit := range map[string]func(*node){
		`{}`:                       func(n *node) { n.Ignored, n.Common = "x", &Common{Shadowed: "x"} },
		`{"spec":{"shared":"x"}}`:  func(n *node) { n.Common = &Common{Shared: "x"} },
		`{"spec":{"required":[]}}`: func(n *node) { n.Required = []string{} },
		`{"spec":{"limits":null}}`: func(n *node) { n.Limits.Max = 0 },
		`[{"op":"add","path":"/spec/children/0/children","value":[{"name":"leaf"}]}]`: func(n *node) {
			n.Children[0].Children = []*node{{Name: "leaf"}}
		},
	} {
		fresh := func() *odd {
			o := &odd{Tree: node{Name: "root", Children: []*node{{Name: "branch"}}}}
			o.Tree.Limits.Max = 1
			return o
		}
		b := fresh()
		edit(&b.Tree)
		if _, got, err := must(fields.Diff(fresh(), b, everything, fields.ZeroNumbers)).Encode(""); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestLongListEditStaysWithinTheServersLimit(t *testing.T) {
	a := &corev1.Service{Spec: corev1.ServiceSpec{Ports: make([]corev1.ServicePort, 10001)}}
	b := a.DeepCopy()
	for i := range a.Spec.Ports {
		a.Spec.Ports[i].Port, b.Spec.Ports[i] = int32(i), corev1.ServicePort{Port: int32(i), Name: "x"}
	}
	if n := len(must(fields.Diff(a, b, everything, fields.NoZeros)).Paths()); n != 1 {
		t.Errorf("got %d operations, want the list sent whole", n)
	}
}
