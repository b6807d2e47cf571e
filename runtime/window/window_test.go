package window_test

import (
	"slices"
	"testing"
	"time"

	"github.com/opsgen/opsgen/runtime/window"
)

// recorder is a window whose payloads are numbered in order of arrival.
type recorder struct {
	window.Window[int]
	observed          int
	enqueued, dropped []int
}

func (r *recorder) verdict(payload int, echoOf *window.Write) {
	if echoOf == nil {
		r.enqueued = append(r.enqueued, payload)
	} else {
		r.dropped = append(r.dropped, payload)
	}
}

func (r *recorder) observe(e window.Event) {
	r.observed++
	r.Observe(e, r.observed, r.verdict)
}

// pass makes some writes in a pass whose records expire at the given second.
func (r *recorder) pass(expires int64, writes ...window.Write) (wake bool) {
	r.BeginPass()
	for _, w := range writes {
		r.Sending()
		r.Answered(&w, r.verdict)
	}
	return r.EndPass(time.Unix(expires, 0), r.verdict)
}

func (r *recorder) blockedAt(c window.Cached) bool {
	return r.Blocked(func(w *window.Write) window.Presence {
		if w.In(c) {
			return window.Present
		}
		return window.Missing
	})
}

var (
	patched = window.Write{UID: "a", Base: "9", Result: "10", Intent: window.Status}
	echo    = window.Event{Type: window.Update, UID: "a", Old: "9", New: "10", Changed: window.Status}
	created = window.Write{Verb: window.Created, UID: "a", Result: "10"}
)

func edited[T any](v T, edit func(*T)) T {
	edit(&v)
	return v
}

func TestOnlyAProvenEchoIsDropped(t *testing.T) {
	type event = window.Event
	add := event{Type: window.Add, UID: "a", New: "10"}
	for name, c := range map[string]struct {
		write   window.Write
		event   event
		dropped bool
	}{
		"echo of an update":  {patched, echo, true},
		"echo of a create":   {created, add, true},
		"folded before":      {patched, edited(echo, func(e *event) { e.Old = "8" }), false},
		"folded after":       {patched, edited(echo, func(e *event) { e.New = "11" }), false},
		"another uid":        {patched, edited(echo, func(e *event) { e.UID = "b" }), false},
		"outside the intent": {patched, edited(echo, func(e *event) { e.Changed |= window.Metadata }), false},
		"resync":             {patched, edited(echo, func(e *event) { e.Old = e.New }), false},
		"delete":             {patched, edited(echo, func(e *event) { e.Type = window.Delete }), false},
		"add of an update":   {patched, add, false},
		"update of a create": {created, echo, false},
		"unlocked":           {edited(patched, func(w *window.Write) { w.Base = "" }), echo, false},
	} {
		var r recorder
		r.pass(1, c.write)
		// The kind may be watched twice.
		r.observe(c.event)
		r.observe(c.event)
		if got := map[bool][]int{true: r.dropped, false: r.enqueued}[c.dropped]; !slices.Equal(got, []int{1, 2}) {
			t.Errorf("%s: dropped %v and enqueued %v", name, r.dropped, r.enqueued)
		}
	}
}

func TestAStormIsHeldWithinBoundsAndNoneOfItIsLost(t *testing.T) {
	var r recorder
	r.Sending()
	for range 3 * window.MaxHeld {
		r.observe(echo)
	}
	if held := r.observed - len(r.enqueued); held != window.MaxHeld {
		t.Errorf("%d events are held, want %d", held, window.MaxHeld)
	}
	r.pass(1) // with the write still unanswered, as after a panic
	if len(r.enqueued) != r.observed || !slices.IsSorted(r.enqueued) || !r.Empty() {
		t.Errorf("%d of %d events were enqueued; empty: %t", len(r.enqueued), r.observed, r.Empty())
	}
}

func TestExpiry(t *testing.T) {
	var r recorder
	r.pass(5, patched)
	r.pass(7, window.Write{UID: "b", Result: "3"})
	var missed []string
	expire := func(now int64) time.Time {
		r.Expire(time.Unix(now, 0), func(w *window.Write) { missed = append(missed, w.UID) })
		return r.NextExpiry()
	}
	if next := expire(4); next.Unix() != 5 || missed != nil {
		t.Errorf("before the deadline: next is %v, missed %v", next, missed)
	}
	if next := expire(5); next.Unix() != 7 || !slices.Equal(missed, []string{"a"}) {
		t.Errorf("at the deadline: next is %v, missed %v", next, missed)
	}
	if r.observe(echo); len(r.enqueued) != 1 {
		t.Error("an expired record still explains its event")
	}
	r.blockedAt(window.Cached{UID: "b", Version: "3"})
	if next := expire(7); !next.IsZero() || len(missed) != 1 || !r.Empty() {
		t.Errorf("at the end: next is %v, missed %v, empty %t", next, missed, r.Empty())
	}
}

func TestIn(t *testing.T) {
	deleted, finalized := window.Write{Verb: window.Deleted, UID: "a"}, window.Write{Verb: window.Finalized, UID: "a"}
	terminating := window.Cached{UID: "a", Version: "9", Deleting: true}
	for name, c := range map[string]struct {
		write  window.Write
		cached window.Cached
		want   bool
	}{
		"9 is before 10":            {patched, window.Cached{UID: "a", Version: "9"}, false},
		"the same version":          {patched, window.Cached{UID: "a", Version: "10"}, true},
		"a later version":           {patched, window.Cached{UID: "a", Version: "100"}, true},
		"a version with no order":   {patched, window.Cached{UID: "a", Version: "x"}, false},
		"not yet added":             {created, window.Cached{Progress: "9"}, false},
		"added and deleted":         {created, window.Cached{Progress: "11"}, true},
		"cached and then deleted":   {patched, window.Cached{Progress: "11"}, true},
		"missing, with no progress": {patched, window.Cached{}, false},
		"not yet deleted":           {deleted, window.Cached{UID: "a", Version: "9"}, false},
		"marked for deletion":       {deleted, terminating, true},
		"deleted and made again":    {deleted, window.Cached{UID: "b", Version: "11"}, true},
		"finalizer still in cache":  {finalized, terminating, false},
		"finalized":                 {finalized, window.Cached{}, true},
	} {
		if got := c.write.In(c.cached); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestTheGateWaitsForADeleteThatFollowsACreate(t *testing.T) {
	var r recorder
	r.pass(1, created, window.Write{Verb: window.Deleted, UID: "a"})
	if !r.blockedAt(window.Cached{}) || !r.blockedAt(window.Cached{UID: "a", Version: "10"}) {
		t.Error("the gate opens before the cache has the delete")
	}
	if r.blockedAt(window.Cached{}) {
		t.Error("the gate stays shut after the delete")
	}
}

func TestAWriteSettlesThoseThatItWasBuiltOn(t *testing.T) {
	for base, blocked := range map[string]bool{"y": false, "other": true, "": true} {
		var r recorder
		r.pass(1, window.Write{UID: "a", Base: "x", Result: "y"}, window.Write{UID: "a", Base: base, Result: "z"})
		if got := r.blockedAt(window.Cached{UID: "a", Version: "z"}); got != blocked {
			t.Errorf("with the second write locked on %q: blocked is %t", base, got)
		}
	}
}

func TestEchoesGoThroughIfTheGateOpenedForOneCacheOfSeveral(t *testing.T) {
	for presence, enqueued := range map[window.Presence]int{window.Present: 0, window.PresentInOne: 2} {
		var r recorder
		r.pass(1, edited(created, func(w *window.Write) { w.Result = "9" }), patched)
		if r.Blocked(func(*window.Write) window.Presence { return presence }) {
			t.Errorf("presence %d: the gate is shut", presence)
		}
		r.observe(window.Event{Type: window.Add, UID: "a", New: "9"})
		if r.observe(echo); len(r.enqueued) != enqueued {
			t.Errorf("presence %d: enqueued %v, want %d events", presence, r.enqueued, enqueued)
		}
	}
}

func TestAnEchoSaysWhetherALaterPassHasBegun(t *testing.T) {
	var r recorder
	var followed []bool
	for _, writes := range [][]window.Write{{patched}, nil} {
		r.pass(1, writes...)
		r.Observe(echo, 0, func(_ int, echoOf *window.Write) { followed = append(followed, echoOf.Followed) })
	}
	if !slices.Equal(followed, []bool{false, true}) {
		t.Errorf("after its own pass and after the next, Followed is %v", followed)
	}
}

func TestEachUnansweredCreateWaitsForAnObjectOfItsOwn(t *testing.T) {
	family := window.Object{Name: "web-"}
	unanswered := window.Write{Verb: window.MaybeCreated, Object: family}
	var r recorder
	r.pass(1, unanswered, unanswered)
	for _, e := range []window.Event{{UID: "x", Family: window.Object{Name: "db-"}}, {UID: "a", Family: family}, {UID: "a", Family: family}} {
		if r.observe(e); !r.blockedAt(window.Cached{}) {
			t.Fatalf("the gate opens after event %d", r.observed)
		}
	}
	if r.observe(window.Event{UID: "b", Family: family}); r.blockedAt(window.Cached{}) || len(r.enqueued) != r.observed {
		t.Errorf("with both objects there, the gate is shut or only %v were enqueued", r.enqueued)
	}
}

func TestStallIdioms(t *testing.T) {
	const (
		spec      = window.OnOwnObject | window.ChangedSpec
		status    = window.OnOwnObject
		finalizer = window.OnOwnObject | window.AddedFinalizer
		child     = window.Effect(0)
	)
	for name, c := range map[string]struct {
		effects []window.Effect
		wake    bool
	}{
		"spec":                   {[]window.Effect{spec}, true},
		"spec, then a child":     {[]window.Effect{spec, child}, true},
		"spec, then status":      {[]window.Effect{spec, status}, true},
		"status, then spec":      {[]window.Effect{status, spec}, true},
		"finalizer, then status": {[]window.Effect{finalizer, status}, true},
		"finalizer, then child":  {[]window.Effect{finalizer, child}, false},
		"asked":                  {[]window.Effect{window.Wakes, child, status}, true},
		"a child and status":     {[]window.Effect{child, status}, false},
	} {
		var writes []window.Write
		for _, effect := range c.effects {
			writes = append(writes, window.Write{Effect: effect})
		}
		var r recorder
		if first, second := r.pass(1, writes...), r.pass(2); first != c.wake || second {
			t.Errorf("%s: woken %t, and after the next pass %t", name, first, second)
		}
	}
}
