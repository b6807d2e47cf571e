package chaos

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// slack is room for what does not grow with use, such as metric series.
const slack = 24 << 10

// usage is the live heap in bytes, and the goroutines.
type usage struct {
	// ours is opsgen's share of heap. The whole cannot return to where it began,
	// since the maps of client-go and controller-runtime never shrink.
	ours, heap int64
	goroutines int
}

// profile records every allocation until the test ends, and then checks that no goroutine is left.
func profile(t *testing.T) {
	rate := runtime.MemProfileRate
	runtime.MemProfileRate = 1
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() {
		runtime.MemProfileRate = rate
		// Clients keep their connection to the server.
		goleak.VerifyNone(t, before, goleak.IgnoreAnyFunction("golang.org/x/net/http2.(*ClientConn).readLoop"))
	})
}

func measure() (u usage) {
	// Pools take two cycles to empty, and the profile one more to show it.
	for range 3 {
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	u.heap, u.goroutines = int64(stats.HeapAlloc), runtime.NumGoroutine()
	var records []runtime.MemProfileRecord
	n, complete := runtime.MemProfile(nil, false)
	for !complete {
		records = make([]runtime.MemProfileRecord, 2*n)
		n, complete = runtime.MemProfile(records, false)
	}
	for _, r := range records[:n] {
		if allocatedByOpsgen(r.Stack()) {
			u.ours += r.InUseBytes()
		}
	}
	return u
}

// allocatedByOpsgen reports whether opsgen's runtime made an allocation, other
// than by calling a client, a cache, a queue or the test. Go's own array of
// timers, which keeps its largest size, does not count either.
func allocatedByOpsgen(stack []uintptr) bool {
	frames := runtime.CallersFrames(stack)
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		for _, other := range []string{"k8s.io/client-go/", "sigs.k8s.io/controller-runtime/", "/opstest.", "/chaos.", "runtime.(*timers)."} {
			if strings.Contains(frame.Function, other) {
				return false
			}
		}
		if strings.HasPrefix(frame.Function, "github.com/opsgen/opsgen/runtime/") {
			return true
		}
	}
	return false
}

// returnsTo waits for usage to fall from peak to what it was at the start.
func returnsTo(t *testing.T, start, peak usage) {
	t.Helper()
	if peak.ours < start.ours+2*slack {
		t.Errorf("the load took only %d bytes, too few to show a leak; raise -churn", peak.ours-start.ours)
	}
	end := measure()
	for began := time.Now(); end.ours > start.ours+slack || end.goroutines > start.goroutines; end = measure() {
		if time.Since(began) > patience/3 {
			t.Error("memory or goroutines do not return to where they began")
			break
		}
	}
	t.Logf("at the start, under load and at the end: opsgen holds %d, %d and %d KiB of a heap of %d, %d and %d KiB, with %d, %d and %d goroutines",
		start.ours>>10, peak.ours>>10, end.ours>>10, start.heap>>10, peak.heap>>10, end.heap>>10, start.goroutines, peak.goroutines, end.goroutines)
}
