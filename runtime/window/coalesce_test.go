package window_test

import (
	"testing"
	"time"

	"github.com/opsgen/opsgen/runtime/window"
)

func TestCoalescer(t *testing.T) {
	offer, due := (*window.Coalescer).Offer, (*window.Coalescer).Due
	begin := func(c *window.Coalescer, now time.Time) bool { c.Begin(now); return false }
	// A call is made at a second. next is the second that Next then gives, or 0 at rest.
	type call struct {
		do       func(*window.Coalescer, time.Time) bool
		at       int64
		enqueues bool
		next     int64
	}
	for name, calls := range map[string][]call{
		"nothing is due without an event": {{due, 1, false, 0}, {begin, 2, false, 0}},
		"the first event goes at once":    {{offer, 1, true, 11}, {begin, 1, false, 11}, {due, 11, false, 0}, {offer, 12, true, 22}},
		"the last of a burst is put off": {
			{offer, 1, true, 11}, {begin, 1, false, 11}, {offer, 2, false, 11}, {offer, 3, false, 11},
			{due, 10, false, 11}, {due, 11, true, 21}, {begin, 11, false, 21}, {due, 21, false, 0},
		},
		"a late timer loses nothing": {{offer, 1, true, 11}, {begin, 1, false, 11}, {offer, 2, false, 11}, {due, 50, true, 60}},
		"another pass sees what was put off": {
			{offer, 1, true, 11}, {begin, 1, false, 11}, {offer, 2, false, 11}, {begin, 5, false, 11}, {due, 11, false, 0},
		},
		"another pass starts no interval":  {{begin, 1, false, 0}, {offer, 2, true, 12}},
		"time in the queue does not count": {{offer, 1, true, 11}, {begin, 30, false, 40}, {offer, 31, false, 40}, {due, 40, true, 50}},
	} {
		c := window.Coalescer{Interval: 10 * time.Second}
		for i, call := range calls {
			now := time.Unix(call.at, 0)
			enqueues := call.do(&c, now)
			if next := max(c.Next(now).Unix(), 0); enqueues != call.enqueues || next != call.next {
				t.Errorf("%s, call %d: enqueues %t and next is %d, want %t and %d", name, i, enqueues, next, call.enqueues, call.next)
			}
		}
	}
}
