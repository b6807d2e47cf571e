package fields_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/runtime/internal/fields"
)

// parse reads YAML, which needs fewer quotes than JSON.
func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = kjson.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

func tree(t *testing.T, text string) fields.Tree { return parse[fields.Tree](t, text) }

func gadget(t *testing.T, text string) *testapi.Gadget { return parse[*testapi.Gadget](t, text) }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
