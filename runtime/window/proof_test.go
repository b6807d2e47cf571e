package window_test

import (
	"reflect"
	"testing"

	"github.com/opsgen/opsgen/runtime/window"
)

func TestProve(t *testing.T) {
	type (
		request  = window.Request
		response = window.Response
		record   = window.Write
	)
	web, family := window.Object{Namespace: "n", Name: "web-x"}, window.Object{Namespace: "n", Name: "web-"}
	var (
		locked   = request{Object: web, UID: "a", Before: "7", Base: "7", Intent: window.Status}
		unlocked = request{Object: web, UID: "a", Before: "7"}
		unseen   = request{Object: web}
		create   = request{Object: web, Verb: window.Created}
		generate = request{Object: window.Object{Namespace: "n"}, GenerateName: "web-", Verb: window.Created}
		remove   = request{Object: web, UID: "a", Before: "7", Verb: window.Deleted}

		lost = response{Lost: true}
		at7  = response{Object: web, UID: "a", Version: "7"}
		at8  = response{Object: web, UID: "a", Version: "8"}

		finalized = func(r *response) { r.Finalized = true }
		onlyOurs  = func(r *response) { r.OnlyOurApply = true }

		proven   = &record{Object: web, UID: "a", Base: "7", Result: "8", Intent: window.Status}
		unproven = &record{Object: web, UID: "a", Result: "8"}
		made     = &record{Object: web, UID: "a", Result: "8", Verb: window.Created}
	)
	for name, c := range map[string]struct {
		request  request
		response response
		want     *record
	}{
		"a locked change":                {locked, at8, proven},
		"a locked no-op":                 {edited(locked, func(r *request) { r.Before = "" }), at7, nil},
		"an unlocked change has no base": {unlocked, at8, unproven},
		"an unlocked no-op":              {unlocked, at7, nil},
		"an object that was never seen":  {unseen, at8, unproven},
		"another object at that version": {edited(unlocked, func(r *request) { r.UID, r.Before = "b", "8" }), at8, unproven},
		"an answer with no version":      {locked, response{Object: web, UID: "a"}, nil},

		"a create":                          {create, at8, made},
		"a create takes the generated name": {generate, at8, made},
		"an apply that created":             {unseen, edited(at8, onlyOurs), made},
		"an apply that made a successor":    {edited(unlocked, func(r *request) { r.UID = "b" }), edited(at8, onlyOurs), made},
		"an apply to our own object":        {unlocked, edited(at8, onlyOurs), unproven},

		"a delete":                     {remove, response{}, &record{Object: web, UID: "a", Verb: window.Deleted}},
		"the last finalizer":           {locked, edited(at7, finalized), &record{Object: web, UID: "a", Base: "7", Intent: window.Status, Verb: window.Finalized}},
		"the last finalizer, unlocked": {unlocked, edited(at8, finalized), &record{Object: web, UID: "a", Verb: window.Finalized}},
		"a terminating object stays":   {locked, edited(at8, finalized), proven},

		"an unanswered update":           {locked, lost, nil},
		"an unanswered delete":           {remove, lost, nil},
		"an unanswered create by name":   {create, lost, nil},
		"an unanswered create by prefix": {generate, lost, &record{Object: family, Verb: window.MaybeCreated}},
	} {
		if got := window.Prove(c.request, c.response); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
