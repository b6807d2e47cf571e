package fields_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

// inBothForms runs test on objects that have a Go type, and on unstructured ones.
func inBothForms(t *testing.T, test func(t *testing.T, object func(string) client.Object)) {
	t.Helper()
	t.Run("typed", func(t *testing.T) { test(t, func(text string) client.Object { return gadget(t, text) }) })
	t.Run("unstructured", func(t *testing.T) {
		test(t, func(text string) client.Object { return &unstructured.Unstructured{Object: tree(t, text)} })
	})
}

func TestChangedSectionsAndPaths(t *testing.T) {
	inBothForms(t, func(t *testing.T, object func(string) client.Object) {
		for name, c := range map[string]struct {
			a, b     string
			sections window.Sections
			paths    []string
		}{
			"the server's metadata": {`{metadata: {resourceVersion: "1"}}`, `{metadata: {resourceVersion: "2", generation: 2}}`, 0, nil},
			"a label":               {`{metadata: {labels: {a: b}}}`, `{metadata: {labels: {a: c}}}`, window.Metadata, []string{"metadata.labels.a"}},
			"spec and status": {`{spec: {value: a}, status: {count: 1}}`, `{spec: {value: b}, status: {count: 2}}`,
				window.Spec | window.Status, []string{"spec.value", "status.count"}},
			"an item by its key": {`{spec: {parts: [{name: a}, {name: b}]}}`, `{spec: {parts: [{name: b, size: 1}]}}`,
				window.Spec, []string{"spec.parts[a]", "spec.parts[b].size"}},
			"an item by its place": {`{spec: {tags: [a, b]}}`, `{spec: {tags: [a, c]}}`, window.Spec, []string{"spec.tags[1]"}},
			"only the order":       {`{spec: {parts: [{name: a}, {name: b}]}}`, `{spec: {parts: [{name: b}, {name: a}]}}`, window.Spec, []string{"spec.parts"}},
		} {
			var paths []string
			for _, change := range fields.Changes(object(c.a), object(c.b), window.Whole) {
				paths = append(paths, change.Path)
			}
			equal(t, name+": paths", paths, c.paths)
			equal(t, name+": sections", fields.Changed(object(c.a), object(c.b), window.Whole), c.sections)
			equal(t, name+": among status", fields.Changed(object(c.a), object(c.b), window.Status), c.sections&window.Status)
			equal(t, name+": equal hashes", fields.Hash(fields.Only(object(c.a), window.Whole)) == fields.Hash(fields.Only(object(c.b), window.Whole)), c.sections == 0)
		}
	})
}

func TestWhatIsStoredAlikeHasNotChanged(t *testing.T) {
	a, b := gadget(t, `{spec: {cpu: 1000m}}`), gadget(t, `{spec: {cpu: "1", tags: []}}`)
	equal(t, "differing in Go", fields.Differing(a, b, window.Whole), window.Spec)
	equal(t, "changed", fields.Changed(a, b, window.Whole), 0)
}

func TestOnlyATimeThatWasSetCanMove(t *testing.T) {
	const early, late = `{heartbeat: "2020-01-01T00:00:00Z"}`, `{heartbeat: "2021-01-01T00:00:00Z"}`
	for _, c := range []struct {
		a, b           string
		moves, removes bool
	}{{early, late, true, false}, {`{}`, late, false, false}, {early, `{}`, false, true}, {`{phase: a}`, `{phase: b}`, false, false}} {
		changes := fields.Changes(gadget(t, "status: "+c.a), gadget(t, "status: "+c.b), window.Status)
		if len(changes) != 1 || changes[0].MovesTimestamp() != c.moves || changes[0].Removes() != c.removes {
			t.Errorf("from %s to %s: got %+v", c.a, c.b, changes)
		}
	}
}

func TestWithTakesSectionsAndChangesNeitherArgument(t *testing.T) {
	const (
		first  = `{kind: G, metadata: {name: a, labels: {l: a}}, spec: {value: a}, status: {phase: a}}`
		second = `{kind: G, metadata: {name: b, labels: {l: b}}, spec: {value: b}, status: {phase: b}}`
	)
	inBothForms(t, func(t *testing.T, object func(string) client.Object) {
		for sections, want := range map[window.Sections]string{
			window.Metadata: `{kind: G, metadata: {name: a, labels: {l: b}}, spec: {value: a}, status: {phase: a}}`,
			window.Spec:     `{kind: G, metadata: {name: a, labels: {l: a}}, spec: {value: b}, status: {phase: a}}`,
			window.Status:   `{kind: G, metadata: {name: a, labels: {l: a}}, spec: {value: a}, status: {phase: b}}`,
		} {
			a, b := object(first), object(second)
			got := fields.With(a, b, sections)
			if fields.Changed(got, object(want), window.Whole) != 0 || got.GetName() != "a" {
				t.Errorf("with %s: got %v", sections, got)
			}
			got.SetResourceVersion("9")
			equal(t, "the arguments", []client.Object{a, b}, []client.Object{object(first), object(second)})
		}
	})
}
