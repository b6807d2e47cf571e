// Package opstest tests a controller against a real API server under the
// conditions that break controllers: stale caches, folded events, lost
// responses and writes that race.
//
// A [Wire] sits in the HTTP transport of a rest.Config, so it needs nothing of
// the controller and works whether or not that uses opsgen. [Passes] counts
// calls of Reconcile. [Passes.Settled] and, on the fake client, [RunTwice] check
// that a reconciler finishes its work in one call.
package opstest

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// Wire records, and can disturb, the traffic of every client made from its
// [Wire.Config]. It is safe for concurrent use and needs no closing: its only
// goroutines belong to open watches.
type Wire struct {
	config *rest.Config

	mu      sync.Mutex
	log     Requests
	hooks   []*hook
	pauses  []*scope
	delay   time.Duration
	streams map[*stream]struct{}
	expired map[feed]bool // whether each feed seen so far owes a relist
}

// Tap returns a Wire to the server that cfg names. Clients made from cfg itself
// bypass it, which suits the part of a test that plays everyone else.
func Tap(cfg *rest.Config) *Wire {
	w := &Wire{config: rest.CopyConfig(cfg), streams: map[*stream]struct{}{}, expired: map[feed]bool{}}
	w.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{w, next} })
	return w
}

// Config returns a config whose traffic crosses w. Give it to the manager.
func (w *Wire) Config() *rest.Config { return rest.CopyConfig(w.config) }

// Requests returns the requests since the last [Wire.Reset], in the order in
// which they were answered or failed. Discovery is left out.
func (w *Wire) Requests() Requests {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.log)
}

// Reset forgets the recorded requests and frees their memory.
func (w *Wire) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.log = nil
}

type transport struct {
	wire *Wire
	next http.RoundTripper
}

// WrappedRoundTripper lets client-go reach the connections, to close idle ones.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	r, ok := parseRequest(req)
	if !ok {
		return t.next.RoundTrip(req)
	}
	w := t.wire
	resp, err := w.intercept(r, req, func() (*http.Response, error) {
		if r.Verb == "watch" || r.Verb == "list" {
			return w.read(r, req, t.next)
		}
		return t.next.RoundTrip(req)
	})
	if err == nil {
		r.Code = resp.StatusCode
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.log = append(w.log, r)
	return resp, err
}
