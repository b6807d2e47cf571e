package filter

import (
	"slices"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

const (
	maxCauses = 8
	maxPaths  = 12
)

// causes is why a key is queued. It exists only for debug logs.
type causes struct {
	listed  []cause
	omitted int
	// requeue is when the earliest delayed add is due.
	requeue time.Time
}

type cause struct {
	what  string
	event *Event // described only when logged, outside the key's lock
}

func (c *causes) list(what string, e *Event) {
	switch {
	case slices.Contains(c.listed, cause{what, e}):
	case len(c.listed) == maxCauses:
		c.omitted++
	default:
		c.listed = append(c.listed, cause{what, e})
	}
}

func (c *causes) added(opts priorityqueue.AddOpts) {
	switch due := time.Now().Add(opts.After); {
	case opts.RateLimited:
		c.list("retry", nil)
	case opts.After <= 0:
		c.list("unfiltered source", nil)
	case c.requeue.IsZero() || due.Before(c.requeue):
		c.requeue = due
	}
}

func (c *causes) event(e *Event) {
	switch {
	case e.Type == window.Add:
		c.list("add", e)
	case e.Type == window.Delete:
		c.list("delete", e)
	case e.Old.GetResourceVersion() == e.New.GetResourceVersion():
		c.list("resync", e)
	default:
		c.list("update", e)
	}
}

func (c *causes) log(log logr.Logger) {
	if !c.requeue.IsZero() && !time.Now().Before(c.requeue) {
		c.list("requeue", nil)
	}
	for _, cause := range c.listed {
		entry := log.WithValues("cause", cause.what)
		if e := cause.event; e != nil {
			entry = e.describe(entry)
		}
		entry.Info("Reconcile cause")
	}
	if c.omitted > 0 {
		log.Info("Reconcile cause", "cause", "more", "count", c.omitted)
	}
}

// describe adds what changed and who changed it. It logs paths, never values.
func (e *Event) describe(log logr.Logger) logr.Logger {
	log = log.WithValues("eventObject", e.name().String())
	switch e.Type {
	case window.Add:
		return log.WithValues("managers", managers(nil, e.New.GetManagedFields(), nil))
	case window.Delete:
		return log
	}
	changes := fields.Changes(e.Old, e.New, window.Whole)
	if len(changes) == 0 {
		return log
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.String())
	}
	return log.WithValues("sections", e.sections().String(), "paths", Shorten(paths),
		"managers", managers(e.Old.GetManagedFields(), e.New.GetManagedFields(), changes))
}

// Shorten cuts a list down to the length that suits a log line.
func Shorten(list []string) []string {
	if len(list) <= maxPaths {
		return list
	}
	return append(list[:maxPaths:maxPaths], "...")
}

// managers returns whose entries are new or were stamped anew. A stamp only
// counts seconds, so if none moved it returns who owns the changed paths.
func managers(before, after []metav1.ManagedFieldsEntry, changes []fields.Change) []string {
	var stamped, owners []string
	for _, entry := range after {
		if !slices.ContainsFunc(before, func(old metav1.ManagedFieldsEntry) bool {
			return old.Manager == entry.Manager && old.Operation == entry.Operation &&
				old.Subresource == entry.Subresource && old.Time.Equal(entry.Time)
		}) {
			stamped = append(stamped, entry.Manager)
		}
		owned, err := fields.Owned(entry)
		if err == nil && slices.ContainsFunc(changes, func(c fields.Change) bool { return fields.Covers(owned, c.Path) }) {
			owners = append(owners, entry.Manager)
		}
	}
	if stamped == nil {
		stamped = owners
	}
	slices.Sort(stamped)
	return slices.Compact(stamped)
}
