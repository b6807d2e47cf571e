package promises

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/opsgen/opsgen/runtime/opstest"
)

// respell shows a client the gadgets' versions in another spelling.
type respell struct {
	next         http.RoundTripper
	shown, given func(string) string
}

var versionMember = regexp.MustCompile(`("resourceVersion":|/resourceVersion","value":)"([^"]+)"`)

func rewrite(data []byte, spell func(string) string) []byte {
	return versionMember.ReplaceAllFunc(data, func(member []byte) []byte {
		parts := versionMember.FindSubmatch(member)
		return []byte(string(parts[1]) + `"` + spell(string(parts[2])) + `"`)
	})
}

func (s respell) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.Contains(req.URL.Path, "/gadgets") {
		return s.next.RoundTrip(req)
	}
	req = req.Clone(req.Context())
	if query := req.URL.Query(); len(query.Get("resourceVersion")) > 1 {
		query.Set("resourceVersion", s.given(query.Get("resourceVersion")))
		req.URL.RawQuery = query.Encode()
	}
	if req.Body != nil {
		data, err := io.ReadAll(req.Body)
		if err != nil {
			return nil, err
		}
		data = rewrite(data, s.given)
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	}
	resp, err := s.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body := resp.Body
	out, in := io.Pipe()
	go func() {
		defer body.Close()
		for lines := bufio.NewReader(body); ; {
			line, err := lines.ReadBytes('\n')
			if _, closed := in.Write(rewrite(line, s.shown)); err != nil || closed != nil {
				in.CloseWithError(err)
				return
			}
		}
	}()
	resp.Body, resp.ContentLength = out, -1
	return resp, nil
}

func TestVersionsAreNotComparedAsText(t *testing.T) {
	shift := func(by int) func(string) string {
		return func(version string) string { n, _ := strconv.Atoi(version); return strconv.Itoa(n + by) }
	}
	for name, spelling := range map[string]func(first int) respell{
		"not numbers": func(int) respell {
			return respell{shown: func(v string) string { return "r" + v }, given: func(v string) string { return v[1:] }}
		},
		// The gadget's first version is all nines, so the next has one more digit.
		"nine to ten": func(first int) respell { return respell{shown: shift(999999 - first), given: shift(first - 999999)} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			first, err := strconv.Atoi(w.stored().ResourceVersion)
			w.must(err)
			cfg := env.Config()
			cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { s := spelling(first); s.next = next; return s })
			w.wire = opstest.Tap(cfg)
			r := w.startQuiet(setup{})

			p, resume := r.begin(), r.wire.Pause()
			for _, name := range []string{"1", "2"} {
				w.must(r.gadgets.PatchStatus(p.ctx, p.g, phase(name)))
			}
			g, err := r.gadgets.Get(p.ctx, r.key)
			w.must(err)
			equal(w, "phase in the same pass", g.Status.Phase, "2")
			p.end()
			next := r.parked()
			resume()
			p = next()
			equal(w, "phase in the next", p.g.Status.Phase, "2")
			w.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("3")))
			p.end()
			r.wantPasses(0)
			r.wantWrites(200, 200, 200)
			foreignChanges["status"](w)
			r.wantPasses(1)
		})
	}
}
