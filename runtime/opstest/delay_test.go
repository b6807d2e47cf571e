package opstest_test

import (
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/opsgen/opsgen/runtime/opstest"
)

type pipeServer struct{ body io.ReadCloser }

func (p pipeServer) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: p.body}, nil
}

// On synctest's clock the times are exact.
func TestDelayIsALatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const delay, gap, events = time.Second, time.Millisecond, 100
		body, server := io.Pipe()
		wire := opstest.Tap(&rest.Config{})
		wire.Delay(delay)
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "/api/v1/pods?watch=true", nil)
		check(err)
		resp, err := wire.Config().WrapTransport(pipeServer{body}).RoundTrip(req)
		check(err)
		defer resp.Body.Close()

		start := time.Now()
		go func() {
			defer server.Close()
			for i := range byte(events) {
				_, _ = server.Write([]byte{i})
				time.Sleep(gap)
			}
		}()
		got := make([]byte, 1)
		for i := range byte(events) {
			_, err := io.ReadFull(resp.Body, got)
			check(err)
			if at, want := time.Since(start), delay+time.Duration(i)*gap; got[0] != i || at != want {
				t.Fatalf("got event %d at %v, want event %d at %v", got[0], at, i, want)
			}
		}
		if rest, err := io.ReadAll(resp.Body); err != nil || len(rest) > 0 {
			t.Errorf("after the last event: %q, %v; want a clean end", rest, err)
		}
	})
}
