package opsctrl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/internal/filter"
)

// Finding is a follow-up that found work: a reconcile that only the controller's
// own write caused, and that changed something. Under OnePass it would not have run.
type Finding struct {
	Request reconcile.Request
	// Writes holds the file and line of each write of the reconcile before.
	Writes []string
	// File and Line locate the likeliest of them: the last to the reconciled object, if there is one.
	File string
	Line int
	// Changed names the objects and fields that the follow-up changed.
	Changed []string
	// Loop says that follow-ups keep changing the same fields.
	Loop bool
}

func newFinding(found filter.Finding) Finding {
	f := Finding{Request: found.Request, Loop: found.Loop}
	for _, site := range found.Sites {
		at := site.Position()
		if f.File, f.Line = at.Filename, at.Line; !slices.Contains(f.Writes, at.String()) {
			f.Writes = append(f.Writes, at.String())
		}
	}
	for _, work := range found.Work {
		f.Changed = append(f.Changed, work.Object.String()+": "+work.Path)
	}
	f.Changed = filter.Shorten(f.Changed)
	return f
}

func (f Finding) advice() (problem, remedy string) {
	if f.Loop {
		return "The reconciler is in a loop: each reconcile changes the same fields again, so its follow-ups now back off",
			"write these fields only when something has changed; keep counters, times and request ids out of messages"
	}
	return "A follow-up found work: the reconciler works in steps, and relies on the event of its own write",
		"none is needed with default settings; before using OnePass(), finish the work in one reconcile or pass write.Wake() to the write"
}

// String says what happened and what to do.
func (f Finding) String() string {
	problem, remedy := f.advice()
	return fmt.Sprintf("%s. %s wrote at %s, and then changed %s. Remedy: %s",
		problem, f.Request, strings.Join(f.Writes, ", "), strings.Join(f.Changed, ", "), remedy)
}

func (f Finding) log(log logr.Logger) {
	problem, remedy := f.advice()
	log.Info(problem, "request", f.Request.String(), "writes", f.Writes, "changed", f.Changed, "remedy", remedy)
}
