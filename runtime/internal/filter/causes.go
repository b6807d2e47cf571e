package filter

import (
	"reflect"
	"slices"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

const (
	maxCauses = 8
	maxPaths  = 12
)

// causes is why a key is queued. It exists only while debug logging is on.
type causes struct {
	listed  []cause
	omitted int
	// requeue is when the earliest delayed add is due.
	requeue time.Time
}

type cause struct {
	what  string
	event *Event // described only when logged, outside the lock
}

// tracing reports whether causes are wanted, and if so makes room for them.
func (k *key) tracing() bool {
	if k.causes == nil && k.filter.Log.V(1).Enabled() {
		k.causes = &causes{}
	}
	return k.causes != nil
}

func (k *key) because(what string, e *Event) {
	switch {
	case !k.tracing() || slices.Contains(k.causes.listed, cause{what, e}):
	case len(k.causes.listed) == maxCauses:
		k.causes.omitted++
	default:
		k.causes.listed = append(k.causes.listed, cause{what, e})
	}
}

func (c *causes) log(log logr.Logger) {
	if !c.requeue.IsZero() && !time.Now().Before(c.requeue) {
		log.Info("Reconcile cause", "cause", "requeue")
	}
	for _, cause := range c.listed {
		cause.event.describe(log.WithValues("cause", cause.what)).Info("Reconcile cause")
	}
	if c.omitted > 0 {
		log.Info("Reconcile cause", "cause", "more", "count", c.omitted)
	}
}

// describe adds what changed and who changed it. It logs paths, never values.
func (e *Event) describe(log logr.Logger) logr.Logger {
	if e == nil {
		return log
	}
	log = log.WithValues("eventObject", e.name())
	var before []metav1.ManagedFieldsEntry
	switch e.Type {
	case window.Delete:
		return log
	case window.Update:
		var paths []string
		if !e.Old.GetDeletionTimestamp().Equal(e.New.GetDeletionTimestamp()) {
			paths = append(paths, "metadata.deletionTimestamp")
		}
		for _, change := range fields.Changes(e.Old, e.New, window.Whole) {
			paths = append(paths, change.Path)
		}
		log, before = log.WithValues("sections", e.sections(), "paths", Shorten(paths)), e.Old.GetManagedFields()
	}
	// A write stamps its manager's entry with the time, though only to the second.
	var managers []string
	for _, entry := range e.New.GetManagedFields() {
		if !slices.ContainsFunc(before, func(old metav1.ManagedFieldsEntry) bool { return reflect.DeepEqual(old, entry) }) {
			managers = append(managers, entry.Manager)
		}
	}
	return log.WithValues("managers", slices.Compact(slices.Sorted(slices.Values(managers))))
}

// Shorten cuts a list down to the length that suits a log line.
func Shorten(list []string) []string {
	if len(list) <= maxPaths {
		return list
	}
	return append(list[:maxPaths:maxPaths], "...")
}
