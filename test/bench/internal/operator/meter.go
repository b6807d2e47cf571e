package operator

import (
	"context"
	"net/http"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/opstest"
)

// Tally counts what an operator has done. Requests are counted in its HTTP transport.
type Tally struct {
	Reconciles int
	Writes     int
	Conflicts  int // answers of 409
	Reads      int // of single objects, past the cache
	Lists      int // by informers too
}

// Activity says when an operator was last busy.
type Activity struct {
	Reconciles    int // that have ended since the process began
	Running       int
	LastReconcile time.Time // when it ended
	LastWrite     time.Time // when it was answered
}

// A meter watches an operator's reconciles and requests.
type meter struct {
	mu          sync.Mutex
	tally       Tally
	activity    Activity
	lastWriteTo map[string]time.Time // by name, whatever the kind
	work        time.Duration        // added to each reconcile
}

func (m *meter) locked(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}

func (m *meter) reconciler(r reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		var work time.Duration
		m.locked(func() {
			m.activity.Running++
			work = m.work
		})
		defer m.locked(func() {
			m.activity.Running--
			m.activity.Reconciles++
			m.activity.LastReconcile = time.Now()
			m.tally.Reconciles++
		})
		time.Sleep(work)
		return r.Reconcile(ctx, req)
	})
}

// request is an [opstest.Hook].
func (m *meter) request(r opstest.Request, send func() int) error {
	code := send()
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case r.IsWrite():
		m.tally.Writes++
		m.activity.LastWrite = time.Now()
		m.lastWriteTo[r.Name] = m.activity.LastWrite
	case r.Verb == "get":
		m.tally.Reads++
	case r.Verb == "list":
		m.tally.Lists++
	}
	if code == http.StatusConflict {
		m.tally.Conflicts++
	}
	return nil
}
