package fields_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct{ base, mine, theirs, want, conflict string }{
		"different members":      {`{a: 1, b: 1}`, `{a: 2, b: 1}`, `{a: 1, c: 3}`, `{a: 2, c: 3}`, ""},
		"the same change":        {`{a: 1}`, `{a: 2}`, `{a: 2}`, `{a: 2}`, ""},
		"one member":             {`{s: {a: 1}}`, `{s: {a: 2}}`, `{s: {a: 3}}`, "", "s.a"},
		"changed and removed":    {`{a: 1}`, `{a: 2}`, `{}`, "", "a"},
		"both make a map":        {`{}`, `{m: {a: 1}}`, `{m: {b: 1}}`, `{m: {a: 1, b: 1}}`, ""},
		"we remove, they add":    {`{m: {a: 1}}`, `{}`, `{m: {a: 1, b: 1}}`, "", "m"},
		"both add a condition":   {`{}`, `{l: [{type: A}]}`, `{l: [{type: B}]}`, `{l: [{type: B}, {type: A}]}`, ""},
		"halves of a condition":  {`{l: [{type: A}]}`, `{l: [{type: A, a: 1}]}`, `{l: [{type: A, b: 1}]}`, "", "l[A]"},
		"halves of a named item": {`{l: [{name: a}]}`, `{l: [{name: a, a: 1}]}`, `{l: [{name: a, b: 1}]}`, `{l: [{name: a, a: 1, b: 1}]}`, ""},
		"removed and added to":   {`{l: [{name: a}]}`, `{l: []}`, `{l: [{name: a, b: 1}]}`, "", "l[a]"},
		"we reorder, they add":   {`{l: [{name: a}, {name: b}]}`, `{l: [{name: b}, {name: a}]}`, `{l: [{name: a}, {name: b}, {name: c}]}`, "", "l"},
		"a list with no key":     {`{l: [a]}`, `{l: [a, b]}`, `{l: [a, c]}`, "", "l"},
		"the last label":         {`{metadata: {labels: {a: x}}}`, `{metadata: {}}`, `{metadata: {labels: {a: x, b: x}}}`, `{metadata: {labels: {b: x}}}`, ""},
		"finalizers": {`{metadata: {finalizers: [a]}}`, `{metadata: {finalizers: [b]}}`, `{metadata: {finalizers: [a, c]}}`,
			`{metadata: {finalizers: [c, b]}}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			read := func(text string) *unstructured.Unstructured {
				obj := &unstructured.Unstructured{Object: tree(t, text)}
				obj.SetResourceVersion("1")
				return obj
			}
			got, err := fields.Merge(read(c.base), read(c.mine), read(c.theirs), window.Whole)
			if (err != nil) != (c.conflict != "") || err != nil && !strings.Contains(err.Error(), " "+c.conflict+" ") {
				t.Fatalf("got %v and the error %v, want a conflict at %q", got, err, c.conflict)
			}
			if err == nil {
				equal(t, "merged", fields.Encode(got, window.Whole), fields.Encode(read(c.want), window.Whole))
			}
		})
	}
}

func TestMergeTakesOnlyTheGivenSections(t *testing.T) {
	base := gadget(t, `{metadata: {resourceVersion: "1"}, spec: {value: a}, status: {phase: a}}`)
	mine := gadget(t, `{metadata: {resourceVersion: "1"}, spec: {value: mine}, status: {phase: mine}}`)
	theirs := gadget(t, `{metadata: {resourceVersion: "2"}, spec: {value: theirs}, status: {phase: a, count: 1}}`)
	got, err := fields.Merge(base, mine, theirs, window.Status)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "merged", got.(*testapi.Gadget), gadget(t, `{metadata: {resourceVersion: "2"}, spec: {value: theirs}, status: {phase: mine, count: 1}}`))
	if _, err := fields.Merge(base, mine, theirs, window.Spec); err == nil {
		t.Error("both changed spec.value, and there was no conflict")
	}
}

func TestAnObjectThatWasNeverReadWinsAMerge(t *testing.T) {
	got, err := fields.Merge(gadget(t, `{}`), gadget(t, `{spec: {value: mine}}`), gadget(t, `{spec: {value: theirs, port: 1}}`), window.Spec)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "merged", got.(*testapi.Gadget), gadget(t, `{spec: {value: mine, port: 1}}`))
}
