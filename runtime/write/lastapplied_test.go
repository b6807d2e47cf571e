package write_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// annotated spells the key out, since stored objects carry it whatever the constant says.
func annotated(text string) *testapi.Gadget {
	g := &testapi.Gadget{ObjectMeta: named()}
	g.Annotations = map[string]string{"opsgen.github.io/last-applied-spec": text}
	return g
}

// The fixture is what format version 1 stored. It must never be changed.
func TestReadsAndWritesFormatVersion1(t *testing.T) {
	fixture, err := os.ReadFile("testdata/last-applied-v1.json")
	must(err)
	want := testapi.GadgetSpec{
		Value: "A", Enabled: true, CPU: new(resource.MustParse("500m")),
		Env: map[string]string{"a": "<1>"}, Parts: []testapi.Part{{Name: "p", Size: 2}},
	}
	got, err := write.LastAppliedSpec[testapi.GadgetSpec](annotated(string(fixture)))
	must(err)
	if diff := cmp.Diff(&want, got); diff != "" {
		t.Error(diff)
	}

	type evolved struct {
		Value  string `json:"value"`
		Gained int    `json:"gained"`
	}
	if got, err := write.LastAppliedSpec[evolved](annotated(string(fixture))); err != nil || *got != (evolved{Value: "A"}) {
		t.Errorf("a spec that gained and lost fields read %v, %v", got, err)
	}

	g := &testapi.Gadget{ObjectMeta: named(), Spec: want}
	must(ops.Gadgets(newFake(g).Build()).RecordAppliedSpec(t.Context(), g))
	if diff := cmp.Diff(annotated(string(fixture)).Annotations, g.Annotations); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadableRecordsAreErrors(t *testing.T) {
	for text, cause := range map[string]string{
		``:                                 "end of JSON",
		`null`:                             "lacks a version",
		`{"value":"A"}`:                    "lacks a version",
		`{"version":1}`:                    "or a spec",
		`{"version":2,"spec":{}}`:          "newer opsgen",
		`{"version":1,"spec":{"value":1}}`: "cannot unmarshal",
	} {
		g := annotated(text)
		changed, err := ops.Gadgets(nil).SpecChanged(g)
		if !changed || err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "default/a") {
			t.Errorf("%q gave %v, %v; want an error with %q", text, changed, err, cause)
		}
	}
}
