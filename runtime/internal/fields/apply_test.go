package fields_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/opsgen/opsgen/runtime/internal/fields"
)

// managed parses the fields of some entries of managedFields.
func managed(t *testing.T, texts ...string) fields.Set {
	t.Helper()
	var entries []metav1.ManagedFieldsEntry
	for _, text := range texts {
		data, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		entries = append(entries, metav1.ManagedFieldsEntry{FieldsV1: metav1.NewFieldsV1(string(data))})
	}
	set, ok := fields.Owned(entries...)
	if !ok {
		t.Fatalf("cannot read %v", texts)
	}
	return set
}

const (
	ownsA     = `{"f:a": {}}`
	ownsItems = `{"f:l": {'k:{"name":"a"}': {".": {}, "f:name": {}}, 'k:{"name":"b"}': {".": {}, "f:name": {}}}}`
	ownsPort  = `{"f:l": {'k:{"port":80,"protocol":"TCP"}': {".": {}, "f:port": {}}}}`
	twoItems  = `{l: [{name: a}, {name: b}]}`
)

func TestHolds(t *testing.T) {
	for name, c := range map[string]struct {
		body, stored, owned string
		want                bool
	}{
		"beside another's field":     {`{a: 1}`, `{a: 1, b: 1}`, ownsA, true},
		"another value":              {`{a: 2}`, `{a: 1}`, ownsA, false},
		"equal, but not ours yet":    {`{a: 1, b: 1}`, `{a: 1, b: 1}`, ownsA, false},
		"another field than ours":    {`{b: 1}`, `{a: 1, b: 1}`, ownsA, false},
		"one of ours is left out":    {`{}`, `{a: 1}`, ownsA, false},
		"not stored":                 {`{a: 1}`, `{}`, ownsA, false},
		"more in an atomic value":    {`{a: {b: 1}}`, `{a: {b: 1, c: 1}}`, ownsA, false},
		"another's item between":     {twoItems, `{l: [{name: a, x: 1}, {name: c}, {name: b}]}`, ownsItems, true},
		"our items in another order": {twoItems, `{l: [{name: b}, {name: a}]}`, ownsItems, false},
		"a key with a default":       {`{l: [{port: 80}]}`, `{l: [{port: 80, protocol: TCP}]}`, ownsPort, true},
		"a known atomic default":     {`{fieldRef: {fieldPath: a}}`, `{fieldRef: {fieldPath: a, apiVersion: v1}}`, `{"f:fieldRef": {}}`, true},
	} {
		equal(t, name, fields.Holds(tree(t, c.body), tree(t, c.stored), managed(t, c.owned), true), c.want)
	}
}

func TestClaims(t *testing.T) {
	for name, c := range map[string]struct{ edited, stored, ours, theirs, want string }{
		"ours, and no default or field of theirs": {`{a: 1, b: 1, c: 1}`, `{a: 1, b: 1, c: 1}`, ownsA, `{"f:b": {}}`, `{a: 1}`},
		"an edit to theirs":                       {`{a: 1, b: 2}`, `{a: 1, b: 1}`, ownsA, `{"f:b": {}}`, `{a: 1, b: 2}`},
		"our item, without its default":           {`{l: [{port: 80, protocol: TCP}]}`, `{l: [{port: 80, protocol: TCP}]}`, ownsPort, `{}`, `{l: [{port: 80}]}`},
		"a new order takes the whole list":        {`{l: [{name: b}, {name: a}]}`, twoItems, `{}`, ownsItems, `{l: [{name: b}, {name: a}]}`},
		"so does a new first item":                {`{l: [{name: c}, {name: a}]}`, twoItems, `{}`, ownsItems, `{l: [{name: c}, {name: a}]}`},
		"a new last item goes alone":              {`{l: [{name: a}, {name: c}]}`, twoItems, `{}`, ownsItems, `{l: [{name: c}]}`},
		"an edit to their item keeps its key":     {`{l: [{name: a}, {name: b, v: 1}]}`, twoItems, `{}`, ownsItems, `{l: [{name: b, v: 1}]}`},
	} {
		equal(t, name, fields.Claims(tree(t, c.edited), tree(t, c.stored), managed(t, c.ours), managed(t, c.ours, c.theirs)).(fields.Tree), tree(t, c.want))
	}
}

func TestEncodeSetLeavesOutZeroStructsButNotPointersToThem(t *testing.T) {
	for want, value := range map[string]any{
		`{ports: [{port: 80}]}`:                      corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
		`{name: a, emptyDir: {}}`:                    corev1.Volume{Name: "a", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		`{name: a, securityContext: {runAsUser: 0}}`: corev1.Container{Name: "a", SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(0))}},
	} {
		got, err := fields.EncodeSet(value)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, want, got, tree(t, want))
	}
}

func TestHashValueTellsBodiesApart(t *testing.T) {
	seen := map[uint64]string{}
	for _, text := range []string{
		`{}`, `{a: {}}`, `{a: []}`, `{a: null}`, `{a: ""}`, `{a: 0}`, `{a: false}`, `{a: 1}`, `{a: "1"}`, `{a: true}`, `{a: 1.5}`, `{b: 1}`,
		`{a: 1, b: 2}`, `{a: 2, b: 1}`, `{a: {b: 1}}`, `{b: {a: 1}}`, `{a: [1, 2]}`, `{a: [2, 1]}`, `{a: [1, 1]}`, `{a: [[1], 1]}`, `{a: [1, [1]]}`,
	} {
		hash := fields.HashValue(tree(t, text))
		if other, taken := seen[hash]; taken {
			t.Errorf("%s and %s have one hash", other, text)
		}
		if seen[hash] = text; hash != fields.HashValue(tree(t, text)) {
			t.Errorf("%s has two hashes", text)
		}
	}
}
