package opstest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrLost is what a [Hook] returns to leave a request unanswered.
var ErrLost = errors.New("opstest: the response was lost")

// A Hook runs around a request, on the caller's goroutine. It may call send,
// which passes the request on and returns the status code, or 0 if there is
// none. After send a write has committed, but the client does not know yet.
//
// What the hook returns decides what the client sees:
//   - nil: the server's answer. The request is sent if it has not been.
//   - an API error, such as apierrors.NewTooManyRequests: that answer. If it
//     suggests a delay, client-go waits and retries as it would for a server.
//   - any other error, such as [ErrLost]: a failed connection.
type Hook func(r Request, send func() int) error

type hook struct {
	pattern Request
	run     Hook
	once    bool
}

// Intercept runs h around every request that matches pattern, until remove is
// called. Where several hooks match, the earliest is outermost.
func (w *Wire) Intercept(pattern Request, h Hook) (remove func()) {
	return w.addHook(&hook{pattern: pattern, run: h})
}

// Once is like [Wire.Intercept], for the next matching request alone.
func (w *Wire) Once(pattern Request, h Hook) (remove func()) {
	return w.addHook(&hook{pattern: pattern, run: h, once: true})
}

func (w *Wire) addHook(h *hook) func() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hooks = append(w.hooks, h)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.hooks = slices.DeleteFunc(w.hooks, func(other *hook) bool { return other == h })
	}
}

type exchange func() (*http.Response, error)

func (w *Wire) intercept(r Request, req *http.Request, send exchange) (*http.Response, error) {
	w.mu.Lock()
	for i, h := range slices.Backward(w.hooks) {
		if !r.matches(h.pattern) {
			continue
		}
		inner := send
		send = func() (*http.Response, error) { return h.run.around(r, req, inner) }
		if h.once {
			w.hooks = slices.Delete(w.hooks, i, i+1)
		}
	}
	w.mu.Unlock()
	return send()
}

func (h Hook) around(r Request, req *http.Request, next exchange) (resp *http.Response, err error) {
	sent := false
	send := func() int {
		if !sent {
			sent = true
			resp, err = next() //nolint:bodyclose // returned, or closed below
		}
		if err != nil {
			return 0
		}
		return resp.StatusCode
	}
	verdict := h(r, send)
	switch {
	case verdict == nil:
		send()
		return resp, err
	case resp != nil:
		_ = resp.Body.Close()
	case !sent && req.Body != nil:
		_ = req.Body.Close()
	}
	return answer(req, verdict)
}

// answer turns an API error into the response that a server would give.
func answer(req *http.Request, err error) (*http.Response, error) {
	var apiErr apierrors.APIStatus
	if !errors.As(err, &apiErr) {
		return nil, err
	}
	status := apiErr.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	body, err := json.Marshal(status)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if d := status.Details; d != nil && d.RetryAfterSeconds > 0 {
		header.Set("Retry-After", strconv.Itoa(int(d.RetryAfterSeconds)))
	}
	return &http.Response{StatusCode: int(status.Code), Header: header, Body: io.NopCloser(bytes.NewReader(body)), Request: req}, nil
}
