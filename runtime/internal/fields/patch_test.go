package fields_test

import (
	"fmt"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/opsgen/opsgen/runtime/internal/fields"
)

// applied runs a patch through the library that the API server uses.
func applied(t *testing.T, patch fields.Patch, stored fields.Tree) (result fields.Tree, refusal error) {
	t.Helper()
	data, err := patch.Encode("")
	if err != nil {
		t.Fatal(err)
	}
	operations, err := jsonpatch.DecodePatch(data)
	if err != nil {
		t.Fatal(err)
	}
	document, err := fields.Marshal(stored)
	if err != nil {
		t.Fatal(err)
	}
	if document, err = operations.Apply(document); err != nil {
		return nil, fmt.Errorf("%s: %w", data, err)
	}
	return result, kjson.Unmarshal(document, &result)
}

func TestDiffKeepsWhatTheGoTypeHides(t *testing.T) {
	for name, c := range map[string]struct {
		before, after, stored, want string
		// needsStored says that without the stored JSON there is no patch, or the server refuses it.
		needsStored bool
	}{
		"a member":         {`{a: 1}`, `{a: 2}`, `{a: 1, x: 9}`, `{a: 2, x: 9}`, false},
		"a removed member": {`{a: 1, b: 1}`, `{b: 1}`, `{a: 1, b: 1, x: 9}`, `{b: 1, x: 9}`, false},
		"a name to escape": {`{a: 1}`, `{a: 1, "b/~c": 2}`, `{a: 1, x: 9}`, `{a: 1, "b/~c": 2, x: 9}`, false},
		"a hidden map":     {`{a: 1}`, `{a: 1, m: {k: 1}}`, `{a: 1, m: {x: 9}}`, `{a: 1, m: {k: 1, x: 9}}`, true},
		"a zero struct":    {`{a: 1, s: {k: 0}}`, `{a: 1, s: {k: 1}}`, `{a: 1}`, `{a: 1, s: {k: 1}}`, true},
		"items by name": {`{l: [{name: a}, {name: b}]}`, `{l: [{name: b, v: 1}]}`,
			`{l: [{name: a, x: 8}, {name: b, x: 9}]}`, `{l: [{name: b, v: 1, x: 9}]}`, true},
		"items by value, then by place": {`{l: [{v: 1}, {v: 2}, {v: 3}]}`, `{l: [{v: 2}, {v: 1}, {v: 4}]}`,
			`{l: [{v: 1, x: 7}, {v: 2, x: 8}, {v: 3, x: 9}]}`, `{l: [{v: 2, x: 8}, {v: 1, x: 7}, {v: 4, x: 9}]}`, true},
	} {
		t.Run(name, func(t *testing.T) {
			spec := func(text string) fields.Tree { return fields.Tree{"spec": tree(t, text)} }
			patch, _ := fields.Diff(spec(c.before), spec(c.after), spec(c.stored), false)
			got, err := applied(t, patch, spec(c.stored))
			equal(t, fmt.Sprint("with the stored JSON, and the error ", err), got, spec(c.want))

			patch, ok := fields.Diff(spec(c.before), spec(c.after), nil, false)
			got, err = applied(t, patch, spec(c.stored))
			if equal(t, "whether it needs the stored JSON", !ok || err != nil, c.needsStored); !c.needsStored {
				equal(t, "without it", got, spec(c.want))
			}
		})
	}
}

func TestDiffStaysWithinTheServersLimit(t *testing.T) {
	before, after := fields.Tree{}, fields.Tree{}
	for i := range 10_000 {
		before[fmt.Sprint(i)], after[fmt.Sprint(i)] = "a", "b"
	}
	before, after = fields.Tree{"data": before}, fields.Tree{"data": after}
	for _, stored := range []fields.Tree{nil, before} {
		if patch, ok := fields.Diff(before, after, stored, true); ok && len(patch) > fields.MaxOperations || !ok && stored != nil {
			t.Errorf("got %d operations, and ok is %t", len(patch), ok)
		}
	}
}

func TestEncodeLocksAndDoesNotEscapeHTML(t *testing.T) {
	patch, _ := fields.Diff(fields.Tree{}, fields.Tree{"a": "<>"}, nil, true)
	data, err := patch.Encode("7")
	equal(t, fmt.Sprint("the patch, and the error ", err), strings.TrimSpace(string(data)),
		`[{"op":"add","path":"/a","value":"<>"},{"op":"add","path":"/metadata/resourceVersion","value":"7"}]`)
}

func TestAPatchIsRefusedIfItWouldEraseHiddenItems(t *testing.T) {
	patch, ok := fields.Diff(tree(t, `{l: [{name: a}]}`), tree(t, `{l: [{name: b}]}`), nil, true)
	if got, err := applied(t, patch, tree(t, `{l: [{name: hidden}, {name: a}]}`)); ok && err == nil {
		t.Errorf("stored %v", got)
	}
}
