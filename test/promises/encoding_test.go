package promises

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// specWrites are the ways to store an edit of a pump's spec.
var specWrites = map[string]func(w *world, p *pump, edit func(*pump)) error{
	"PatchSpec": func(w *world, p *pump, edit func(*pump)) error { return pumps(w.ours).PatchSpec(w.ctx, p, edit) },
	"Update": func(w *world, p *pump, edit func(*pump)) error {
		edit(p)
		return pumps(w.ours).Update(w.ctx, p)
	},
	"Commit": func(w *world, p *pump, edit func(*pump)) error {
		tracked := pumps(w.ours).Track(p)
		edit(p)
		return tracked.Commit(w.ctx)
	},
	"CreateOrPatch": func(w *world, p *pump, edit func(*pump)) error {
		_, err := pumps(w.ours).CreateOrPatch(w.ctx, p, func(p *pump) error { edit(p); return nil })
		return err
	},
}

// eachSpecWrite runs test on a new pump for each of specWrites.
func eachSpecWrite(t *testing.T, initial oddapi.PumpSpec, test func(w *world, p *pump, save func(edit func(*pump)))) {
	t.Helper()
	inAndOut(t, &pump{}, nil, func(w *world) {
		for name, save := range specWrites {
			w.Run(name, func(t *testing.T) {
				w := *w
				w.T = t
				p := &pump{ObjectMeta: w.controlled(strings.ToLower(name)), Spec: *initial.DeepCopy()}
				w.must(pumps(w.ours).Create(w.ctx, p))
				w.wire.Reset()
				test(&w, p, func(edit func(*pump)) { w.Helper(); w.must(save(&w, p, edit)) })
			})
		}
	})
}

func TestAssigningTheDesiredSpecKeepsDefaults(t *testing.T) {
	want := oddapi.PumpSpec{Note: "n", Outlets: []oddapi.Outlet{{Name: "o"}}, Steps: []oddapi.Step{{Run: "r"}}}
	eachSpecWrite(t, want, func(w *world, p *pump, save func(func(*pump))) {
		created := w.storedJSON(p, "spec")
		assign := func(p *pump) { p.Spec = *want.DeepCopy() }
		save(assign)
		w.wantAtMostOneWrite()
		save(assign)
		save(assign)
		w.wantWrites()
		equal(w, "stored spec", w.storedJSON(p, "spec"), created)
		equal(w, "our copy", []any{p.Spec.Enabled, p.Spec.Workers, p.Spec.Timeout}, []any{true, int32(2), "30s"})
	})
}

func TestAClearedFieldGetsItsDefault(t *testing.T) {
	eachSpecWrite(t, oddapi.PumpSpec{Workers: 7, Timeout: "1s"}, func(w *world, p *pump, save func(func(*pump))) {
		save(func(p *pump) { p.Spec.Workers, p.Spec.Timeout = 0, "" })
		equal(w, "stored", []any{w.storedJSON(p, "spec", "workers"), w.storedJSON(p, "spec", "timeout")}, []any{int64(2), "30s"})
		w.wantWrites(200)
	})
}

func TestAClearedFieldIsAbsentForARule(t *testing.T) {
	eachSpecWrite(t, oddapi.PumpSpec{A: 1}, func(w *world, p *pump, save func(func(*pump))) {
		save(func(p *pump) { p.Spec.A = 0 })
		save(func(p *pump) { p.Spec.B = 1 })
		save(func(p *pump) { p.Spec.A, p.Spec.B = 2, 0 })
		equal(w, "a and b", []any{w.storedJSON(p, "spec", "a"), w.storedJSON(p, "spec", "b")}, []any{int64(2), nil})
		w.wantWrites(200, 200, 200)
	})
}

func TestAQuotedNumberIsSentAsAString(t *testing.T) {
	eachSpecWrite(t, oddapi.PumpSpec{Odd: &oddapi.Odd{}}, func(w *world, p *pump, save func(func(*pump))) {
		save(func(p *pump) { p.Spec.Serial, p.Spec.Odd.QuotedInt, p.Spec.Odd.QuotedBool = 7, 8, true })
		got := []any{w.storedJSON(p, "spec", "serial"), w.storedJSON(p, "spec", "odd", "quotedInt"), w.storedJSON(p, "spec", "odd", "quotedBool")}
		equal(w, "stored", got, []any{"7", "8", "true"})
		w.must(w.other.List(w.ctx, &oddapi.PumpList{}, client.InNamespace(w.ns)))
	})
}

// A JSON patch may hold 10,000 operations.
func TestMoreChangesThanAPatchHasOperations(t *testing.T) {
	const n = 10_001
	for name, fill := range map[string]func(s *oddapi.PumpSpec, text string){
		"map keys beside a list item": func(s *oddapi.PumpSpec, text string) {
			s.Steps, s.Selector = []oddapi.Step{{Run: "same", Tries: 1}, {Run: text, Tries: 1}}, map[string]string{}
			for i := range n {
				s.Selector[fmt.Sprint(i)] = text
			}
		},
		"list items": func(s *oddapi.PumpSpec, text string) {
			s.Args = nil
			for i := range n {
				s.Args = append(s.Args, fmt.Sprint(text, i), "same")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p := &pump{ObjectMeta: w.named("p")}
			fill(&p.Spec, "old")
			w.must(w.other.Create(w.ctx, p))
			want := p.Spec.DeepCopy()
			fill(want, "new")
			w.must(pumps(w.ours).PatchSpec(w.ctx, p, func(p *pump) { fill(&p.Spec, "new") }))
			if !reflect.DeepEqual(&read(w, "p", &pump{}).Spec, want) {
				w.Error("the stored spec is not the edited one")
			}
			w.wantWrites(200)
		})
	}
}

// Escaped for HTML, this text is larger than a request may be.
func TestAngleBracketsAreNotEscaped(t *testing.T) {
	text := strings.Repeat("<>", 300_000)
	inAndOut(t, &corev1.Secret{}, nil, func(w *world) {
		maps := ops.ConfigMaps(w.ours)
		for name, save := range map[string]func(*corev1.ConfigMap) error{
			"patch": func(cm *corev1.ConfigMap) error {
				return maps.Patch(w.ctx, cm, func(cm *corev1.ConfigMap) { cm.Data["a"] = text })
			},
			"commit": func(cm *corev1.ConfigMap) error {
				tracked := maps.Track(cm)
				cm.Data["a"] = text
				return tracked.Commit(w.ctx)
			},
			"apply": func(cm *corev1.ConfigMap) error {
				return maps.ServerSideApply(w.ctx, &corev1.ConfigMap{ObjectMeta: w.named(cm.Name), Data: map[string]string{"a": text}}, owner)
			},
			"filtered-merge-patch": func(cm *corev1.ConfigMap) error {
				return write.Filtered(w.ours).Patch(w.ctx, cm, merge(`{"data":{"a":%q}}`, text))
			},
			"filtered-json-patch": func(cm *corev1.ConfigMap) error {
				patch := fmt.Appendf(nil, `[{"op":"replace","path":"/data/a","value":%q}]`, text)
				return write.Filtered(w.ours).Patch(w.ctx, cm, client.RawPatch(types.JSONPatchType, patch))
			},
		} {
			cm := w.child(name, w.stored())
			w.must(maps.Create(w.ctx, cm))
			if err := save(cm); err != nil || read(w, name, &corev1.ConfigMap{}).Data["a"] != text {
				w.Errorf("%s did not store the text: %v", name, err)
			}
		}
	})
}

// The server's JSON patch library panics when it compares a null inside a list.
func TestAListThatHoldsANullCanBeEdited(t *testing.T) {
	eachSpecWrite(t, oddapi.PumpSpec{Odd: &oddapi.Odd{Grid: [][]int32{{1}, nil}}}, func(w *world, p *pump, save func(func(*pump))) {
		save(func(p *pump) { p.Spec.Odd.Grid[0][0] = 2 })
		equal[any](w, "stored", w.storedJSON(p, "spec", "odd", "grid"), []any{[]any{int64(2)}, nil})
		save(func(p *pump) { p.Spec.Odd = nil })
		equal(w, "stored after the removal", w.storedJSON(p, "spec", "odd"), nil)
	})
}

type shadowedBase struct {
	Tuning testapi.Tuning `json:"tuning,omitzero"`
	Tags   struct{}       `json:"tags,omitzero"`
}

type shadowing struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		shadowedBase `json:",inline"`
		Value        string          `json:"value,omitempty"`
		Tuning       *testapi.Tuning `json:"tuning,omitempty"`
		Tags         []string        `json:"tags,omitempty"`
	} `json:"spec"`
}

func (s *shadowing) DeepCopyObject() runtime.Object {
	out := &shadowing{}
	data, _ := json.Marshal(s)
	_ = json.Unmarshal(data, out)
	return out
}

func TestApplyOfAShadowingField(t *testing.T) {
	for _, how := range []string{"struct", "list"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			sch := runtime.NewScheme()
			sch.AddKnownTypeWithName(testapi.GroupVersion.WithKind("Gadget"), &shadowing{})
			metav1.AddToGroupVersion(sch, testapi.GroupVersion)
			c, err := client.New(env.Config(), client.Options{Scheme: sch})
			w.must(err)
			s := &shadowing{ObjectMeta: w.named("k")}
			s.Spec.Value, s.Spec.Tuning = "B", &testapi.Tuning{Weight: 7}
			if how == "list" {
				s.Spec.Tags = []string{"a"}
			}
			w.must(write.NewClient[*shadowing](c, write.Kind{StatusSubresource: true}).ServerSideApply(w.ctx, s, owner))
			equal(w, "weight", w.raw("spec", "tuning", "weight"), any(int64(7)))
		})
	}
}

func TestAnUnencodableValueFailsOnlyItsOwnSection(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		bad := func(s *spec) { s.Values = &runtime.RawExtension{Raw: []byte("{oops")} }
		edited := func() *gadget { c := g.DeepCopy(); bad(&c.Spec); return c }
		for name, err := range map[string]error{
			"PatchSpec": w.gadgets.PatchSpec(w.ctx, g.DeepCopy(), bad),
			"Update":    w.gadgets.Update(w.ctx, edited()),
			"Apply":     w.gadgets.ServerSideApply(w.ctx, edited(), owner),
		} {
			if err == nil {
				w.Errorf("%s: nil", name)
			}
		}
		w.must(w.gadgets.PatchStatus(w.ctx, edited(), phase("x")))
		w.must(w.gadgets.AddFinalizer(w.ctx, edited(), "a.b/c"))
	})
}
