package opstest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Pause freezes the caches of the named resources (plurals, such as "pods"), or
// of all if none is named. Events are kept and arrive in order after resume,
// which may be called more than once. An informer cannot start or relist
// meanwhile. Events that the client has already read still take effect.
func (w *Wire) Pause(resources ...string) (resume func()) {
	pause := new(scope(slices.Clone(resources)))
	w.retime(func() { w.pauses = append(w.pauses, pause) })
	return func() {
		w.retime(func() { w.pauses = slices.DeleteFunc(w.pauses, func(p *scope) bool { return p == pause }) })
	}
}

// Delay makes every event arrive d after the server sent it, however many there
// are. It also applies to events on their way, so Delay(0) flushes them.
func (w *Wire) Delay(d time.Duration) {
	w.retime(func() { w.delay = d })
}

// Cut ends the open watches of the named resources, or of all, as a dropped
// connection would. An informer watches again from the last event it got.
func (w *Wire) Cut(resources ...string) {
	w.retime(func() { w.end(resources, io.EOF) })
}

// Relist makes the informers of the named resources, or of all, lose the events
// that they have not yet got and list afresh, so that changes since a
// [Wire.Pause] are folded into one event for each object. client-go first waits
// about a second, and twice as long for each further relist, up to a minute.
func (w *Wire) Relist(resources ...string) {
	w.retime(func() {
		w.end(resources, errRelist)
		// An informer that is between two watches has no stream to fail.
		for f := range w.expired {
			if scope(resources).has(f.resource) {
				w.expired[f] = true
			}
		}
	})
}

// An informer relists after any failure of its stream but a plain end.
var errRelist = errors.New("opstest: forced relist")

type scope []string

func (s scope) has(resource string) bool { return len(s) == 0 || slices.Contains(s, resource) }

// A feed is what one informer lists and watches.
type feed struct{ resource, path, labels, fields string }

// retime makes a change and has every stream look again at what it may deliver.
func (w *Wire) retime(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	for s := range w.streams {
		s.wake()
	}
}

func (w *Wire) end(resources scope, err error) {
	for s := range w.streams {
		if s.isWatch && resources.has(s.resource) && !errors.Is(s.ended, errRelist) {
			s.ended, s.queue = err, nil
		}
	}
}

// read sends a list or a watch.
func (w *Wire) read(r Request, req *http.Request, next http.RoundTripper) (*http.Response, error) {
	query := req.URL.Query()
	f := feed{r.Resource, req.URL.Path, query.Get("labelSelector"), query.Get("fieldSelector")}
	// Informers list at a version. A live list names none, and is left alone.
	versioned := query.Get("resourceVersion") != ""
	s := &stream{wire: w, ctx: req.Context(), resource: r.Resource, isWatch: r.Verb == "watch", changed: make(chan struct{}, 1)}
	resumes := s.isWatch && versioned && query.Get("sendInitialEvents") != "true"
	if !s.isWatch && !versioned {
		return next.RoundTrip(req)
	}

	// The stream is known from before the request, so that no Cut misses it.
	w.mu.Lock()
	expired := resumes && w.expired[f]
	w.expired[f] = false
	w.streams[s] = struct{}{}
	w.mu.Unlock()
	if expired {
		s.forget()
		return answer(req, apierrors.NewResourceExpired(errRelist.Error()))
	}
	resp, err := next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusOK {
		s.forget()
		return resp, err
	}
	s.body, resp.Body = resp.Body, s
	go s.pump()
	return resp, nil
}

// A stream is a response body that is read from the server at once and handed
// to the client when due. It moves bytes, so the encoding does not matter.
type stream struct {
	wire     *Wire
	ctx      context.Context
	resource string
	isWatch  bool
	body     io.ReadCloser
	changed  chan struct{}

	// Guarded by wire.mu.
	queue []chunk
	ended error // overrides the queue
}

type chunk struct {
	data []byte
	err  error // follows data
	at   time.Time
}

func (s *stream) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *stream) pump() {
	defer s.body.Close()
	buf := make([]byte, 32<<10)
	for more := true; more; {
		n, err := s.body.Read(buf)
		c := chunk{bytes.Clone(buf[:n]), err, time.Now()}
		s.wire.mu.Lock()
		if s.ended == nil {
			s.queue = append(s.queue, c)
		}
		more = s.ended == nil && err == nil
		s.wire.mu.Unlock()
		s.wake()
	}
}

func (s *stream) Read(p []byte) (int, error) {
	for {
		n, due, err := s.take(p)
		if n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
		select {
		case <-due:
		case <-s.changed:
		case <-s.ctx.Done():
			return 0, s.ctx.Err()
		}
	}
}

// take copies out what is due. If nothing is, due fires when that changes by
// the mere passing of time.
func (s *stream) take(p []byte) (n int, due <-chan time.Time, err error) {
	w := s.wire
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.ended != nil {
		return 0, nil, s.ended
	}
	if slices.ContainsFunc(w.pauses, func(pause *scope) bool { return pause.has(s.resource) }) {
		return 0, nil, nil
	}
	for n == 0 && s.ended == nil && len(s.queue) > 0 && len(p) > 0 {
		c := &s.queue[0]
		if wait := w.delay - time.Since(c.at); wait > 0 {
			return 0, time.After(wait), nil
		}
		n = copy(p, c.data)
		if c.data = c.data[n:]; len(c.data) == 0 {
			s.ended = c.err
			*c = chunk{}
			s.queue = s.queue[1:]
		}
	}
	return n, nil, s.ended
}

func (s *stream) Close() error {
	s.forget()
	return s.body.Close()
}

func (s *stream) forget() {
	s.wire.mu.Lock()
	defer s.wire.mu.Unlock()
	delete(s.wire.streams, s)
	s.ended, s.queue = io.EOF, nil
	s.wake()
}
