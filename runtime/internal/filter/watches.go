package filter

import (
	"iter"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/opsgen/opsgen/runtime/window"
)

// Watches lists what a controller watches. No other kind is ever asked of a
// cache, since asking would start an informer.
type Watches struct {
	mu   sync.RWMutex
	list []*Watch
	// gate hears of every event, once the controller runs.
	gate atomic.Pointer[gate]
}

// Add registers a watch.
func (ws *Watches) Add(w *Watch) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w.all, ws.list = ws, append(slices.Clip(ws.list), w)
}

func (ws *Watches) of(kind schema.GroupKind) iter.Seq[*Watch] {
	return func(yield func(*Watch) bool) {
		ws.mu.RLock()
		list := ws.list
		ws.mu.RUnlock()
		for _, w := range list {
			if w.GVK.GroupKind() == kind && !w.withdrawn.Load() && !yield(w) {
				return
			}
		}
	}
}

func (ws *Watches) include(kind schema.GroupKind) bool {
	for range ws.of(kind) {
		return true
	}
	return false
}

func (ws *Watches) moved() {
	if g := ws.gate.Load(); g != nil {
		g.retrySoon()
	}
}

// presence answers the gate's question for every cache of the written kind.
func (ws *Watches) presence(write *window.Write) window.Presence {
	var holders, strangers []*Watch
	for w := range ws.of(write.Object.GroupKind) {
		switch sight := w.look(write.Object); {
		case !sight.shows(write) && (sight.object != nil || sight.unsynced):
			return window.Missing
		case !sight.shows(write):
			strangers = append(strangers, w)
		case sight.object != nil:
			holders = append(holders, w)
		}
	}
	if len(strangers) == 0 {
		return window.Present
	}
	for _, stranger := range strangers {
		// Informers of one cache cover the same objects, so there it is only late.
		if len(holders) == 0 || slices.ContainsFunc(holders, func(w *Watch) bool { return Identical(w.Cache, stranger.Cache) }) {
			return window.Missing
		}
	}
	return window.PresentInOne
}

// Identical is == for interfaces whose values may not be comparable.
func Identical[T comparable](a, b T) bool { return reflect.ValueOf(a).Comparable() && a == b }
