package filter

import (
	"slices"
	"strings"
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

// causes is why a key is queued. It exists only for debug logs and audits.
type causes struct {
	listed  []cause
	omitted int
	// requeue is when the earliest delayed add is due.
	requeue time.Time
	// echo is where the write came from whose echo an audit let through.
	echo    *window.Site
	ownEcho bool
	// other says that something besides echoes and a delayed add asked for the pass.
	other bool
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

func (c *causes) because(what string, e *Event) {
	c.other = true
	c.list(what, e)
}

func (c *causes) added(opts priorityqueue.AddOpts) {
	switch due := time.Now().Add(opts.After); {
	case opts.RateLimited:
		c.because("retry", nil)
	case opts.After <= 0:
		c.because("unfiltered source", nil)
	case c.requeue.IsZero() || due.Before(c.requeue):
		c.requeue = due
	}
}

func (c *causes) event(e *Event, echoOf *window.Write) {
	switch {
	case echoOf != nil:
		c.list("echo", e)
		// A step of a state machine is most likely recorded on the own object.
		if own := echoOf.Effect&window.OnOwnObject != 0; own || !c.ownEcho {
			c.echo, c.ownEcho = echoOf.Site, own
		}
	case e.Type == window.Add:
		c.because("add", e)
	case e.Type == window.Delete:
		c.because("delete", e)
	case e.Old.GetResourceVersion() == e.New.GetResourceVersion():
		c.because("resync", e)
	default:
		c.because("update", e)
	}
}

// close adds the delayed add if it has come due.
func (c *causes) close() {
	if !c.requeue.IsZero() && !time.Now().Before(c.requeue) {
		c.because("requeue", nil)
	}
}

func (c *causes) log(log logr.Logger) {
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
	log = log.WithValues("eventObject", Describe(e.object()))
	switch e.Type {
	case window.Add:
		return log.WithValues("managers", managers(nil, e.New.GetManagedFields(), nil))
	case window.Delete:
		return log
	}
	patch, err := fields.Diff(e.Old, e.New, window.Metadata|window.Spec|window.Status, fields.NoZeros)
	paths := patch.Paths()
	if err != nil || len(paths) == 0 {
		return log
	}
	var shown []string
	for _, path := range paths[:min(len(paths), maxPaths)] {
		shown = append(shown, strings.Join(path, "."))
	}
	if len(paths) > maxPaths {
		shown = append(shown, "...")
	}
	return log.WithValues("sections", patch.Changed.String(), "paths", shown,
		"managers", managers(e.Old.GetManagedFields(), e.New.GetManagedFields(), paths))
}

// managers returns whose entries are new or were stamped anew. A stamp only
// counts seconds, so if none moved it returns who owns the changed paths.
func managers(before, after []metav1.ManagedFieldsEntry, paths [][]string) []string {
	var stamped, owners []string
	for i, entry := range after {
		if !slices.ContainsFunc(before, func(old metav1.ManagedFieldsEntry) bool {
			return old.Manager == entry.Manager && old.Operation == entry.Operation &&
				old.Subresource == entry.Subresource && old.Time.Equal(entry.Time)
		}) {
			stamped = append(stamped, entry.Manager)
		}
		owned, err := fields.OwnedBy(after[i:i+1], func(*metav1.ManagedFieldsEntry) bool { return true })
		if err == nil && len(owned) > 0 && slices.ContainsFunc(paths, owned.Covers) {
			owners = append(owners, entry.Manager)
		}
	}
	if stamped == nil {
		stamped = owners
	}
	slices.Sort(stamped)
	return slices.Compact(stamped)
}
