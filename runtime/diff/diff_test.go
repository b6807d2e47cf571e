package diff_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/runtime/diff"
)

func objects(t *testing.T, a, b client.Object, opts ...diff.Option) string {
	t.Helper()
	text, err := diff.Objects(a, b, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// changedLines returns the lines that a diff marks as removed or added.
func changedLines(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "-") && !strings.HasPrefix(line, "+")
	}), "\n")
}

func respelt() (a, b *testapi.Gadget) {
	a = &testapi.Gadget{}
	a.Name, a.ResourceVersion, a.Generation = "g", "1", 1
	a.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "first"}, {Manager: "second"}}
	a.Spec.CPU, a.Status.Heartbeat = new(resource.MustParse("1Ki")), new(metav1.Unix(1e9, 0))
	b = a.DeepCopy()
	b.Kind, b.APIVersion, b.ResourceVersion, b.Generation = "Gadget", "v1", "2", 2
	slices.Reverse(b.ManagedFields)
	b.Spec.CPU, b.Spec.Tags, b.Status.Heartbeat = new(resource.MustParse("1024")), []string{}, &metav1.Time{Time: time.Unix(1e9, 5)}
	return a, b
}

func TestShowsOnlyWhatMatters(t *testing.T) {
	a, b := respelt()
	if text := objects(t, a, b) + objects(t, a, b, diff.ShowManagedFields()); text != "" {
		t.Errorf("equal objects differ:\n%s", text)
	}
	b.Spec.Value, b.ManagedFields[0].Manager = "B", "third"
	if lines := changedLines(objects(t, a, b)); strings.Contains(lines, "\n") || !strings.Contains(lines, `"value"`) {
		t.Errorf("want one line, for value:\n%s", lines)
	}
	if lines := changedLines(objects(t, a, b, diff.ShowManagedFields())); !strings.Contains(lines, "third") || strings.Contains(lines, "first") {
		t.Errorf("want the one manager that changed:\n%s", lines)
	}
	if b.ManagedFields[0].Manager != "third" {
		t.Error("the argument was reordered")
	}
}

func TestSecretValuesAreNeverShown(t *testing.T) {
	secret := func(value string) *corev1.Secret {
		return &corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Name: "s", Annotations: map[string]string{"copy": `{"data":"` + value + `"}`, "same": "hunter0"}},
			Data:       map[string][]byte{"rotated": []byte(value), "kept": []byte("hunter0"), "only-" + value[6:]: []byte(value)},
			StringData: map[string]string{"typed": value},
		}
	}
	loose := func(s *corev1.Secret) client.Object {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s)
		if err != nil {
			t.Fatal(err)
		}
		return &unstructured.Unstructured{Object: content}
	}
	a, b := secret("hunter1"), secret("hunter2")
	for name, pair := range map[string][2]client.Object{
		"typed": {a, b}, "unstructured": {loose(a), loose(b)}, "mixed": {a, loose(b)}, "created": {nil, b}, "deleted": {a, (*corev1.Secret)(nil)},
	} {
		text := objects(t, pair[0], pair[1])
		for _, leak := range []string{"hunter", base64.StdEncoding.EncodeToString([]byte("hunter")), "0x68"} {
			if strings.Contains(text, leak) {
				t.Errorf("%s shows %q:\n%s", name, leak, text)
			}
		}
		lines := changedLines(text)
		for _, key := range []string{"rotated", "only-", "typed", "copy"} {
			if !strings.Contains(lines, key) {
				t.Errorf("%s does not name %s:\n%s", name, key, text)
			}
		}
		if name != "created" && name != "deleted" && strings.Contains(lines, "kept") {
			t.Errorf("%s marks an unchanged key:\n%s", name, text)
		}
	}
	if string(a.Data["rotated"]) != "hunter1" {
		t.Error("the argument was redacted")
	}
}

func TestUnencodableObjectIsAnError(t *testing.T) {
	broken := &testapi.Gadget{Spec: testapi.GadgetSpec{Values: &runtime.RawExtension{Raw: []byte("{")}}}
	if _, err := diff.Objects(&testapi.Gadget{}, broken); err == nil || !strings.Contains(err.Error(), "second object") {
		t.Errorf("got %v", err)
	}
}
