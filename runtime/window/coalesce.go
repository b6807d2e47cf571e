package window

import "time"

// Coalescer lets a key's status events start at most one pass in each interval.
// The first goes at once, and the last is put off, never dropped. Like [Window],
// it is pure.
type Coalescer struct {
	Interval time.Duration

	// next is when a status event may start a pass again.
	next time.Time
	// waiting says that an event has been put off, and queued that one has
	// enqueued the key, whose pass has not begun.
	waiting, queued bool
}

// Offer reports whether a status event enqueues the key now.
func (c *Coalescer) Offer(now time.Time) bool {
	c.waiting = true
	return c.Due(now)
}

// Due reports whether an event that was put off enqueues the key now.
func (c *Coalescer) Due(now time.Time) bool {
	if !c.waiting || now.Before(c.next) {
		return false
	}
	c.waiting, c.queued, c.next = false, true, now.Add(c.Interval)
	return true
}

// Begin starts a pass. Whatever caused it, it sees the events that were put off.
func (c *Coalescer) Begin(now time.Time) {
	if c.queued {
		c.next = now.Add(c.Interval) // time in the queue does not count
	}
	c.waiting, c.queued = false, false
}

// Next returns when to call Due, or the zero time if the coalescer is at rest.
func (c *Coalescer) Next(now time.Time) time.Time {
	if c.waiting || now.Before(c.next) {
		return c.next
	}
	return time.Time{}
}
