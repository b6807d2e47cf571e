package filter

import (
	"errors"
	"go/token"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/internal/metrics"
	"github.com/opsgen/opsgen/runtime/window"
)

// followUp gives a key's [window.FollowUps] a clock, and gathers its findings.
type followUp struct {
	decide window.FollowUps
	// due is when the key is to be enqueued, and queued says that it has been.
	due    time.Time
	queued bool
	// requeue is when the last pass asked to run again, if it did.
	requeue time.Time
	// sites is where the last pass wrote.
	sites []Site
	// findings are kept back while the steps may yet turn out to be a loop.
	findings []Finding
	ready    bool
}

func (f *followUp) pending() bool { return f.queued || !f.due.IsZero() }

// release returns the findings that can be reported now.
func (f *followUp) release(atRest bool) []Finding {
	if !atRest && !f.ready {
		return nil
	}
	findings := f.findings
	f.findings, f.ready = nil, false
	return findings
}

func (k *key) planFollowUp() {
	if delay, due := k.followUp.decide.Next(k.filter.Eager); due && k.filter.FollowUps {
		k.followUp.due = time.Now().Add(delay)
		k.startFollowUp(time.Now())
		k.setTimer()
	}
}

func (k *key) startFollowUp(now time.Time) {
	if due := k.followUp.due; due.IsZero() || now.Before(due) {
		return
	}
	// A pass that is just beginning takes the follow-up's place.
	if k.followUp.due = (time.Time{}); k.phase != admitted {
		k.followUp.queued = true
		k.because("follow-up", nil)
		k.enqueue()
	}
}

// conclude works out what the end of a pass means for the key's follow-ups.
func (k *key) conclude(p *Pass, result reconcile.Result, err error, wake bool) {
	//nolint:staticcheck // Requeue is deprecated, but reconcilers still return it.
	retried := err != nil && !errors.Is(err, reconcile.TerminalError(nil)) || err == nil && result.Requeue && result.RequeueAfter <= 0
	progress := k.followUp.decide.End(window.Outcome{FollowUp: p.FollowUp, Foreign: p.foreign, Retried: retried || wake, Work: p.work})
	if p.FollowUp {
		metrics.FollowUps.WithLabelValues(k.filter.Controller, strconv.FormatBool(progress != window.Settled)).Inc()
	}
	// With an event on its way, the work may have been for someone else's change.
	// After a delete that shows nothing, since its own event is never dropped.
	if progress != window.Settled && (!k.foreign || p.deleted) {
		k.filter.Eager = true
		k.followUp.found(Finding{Request: k.req, Sites: k.followUp.sites, Work: p.work, Loop: progress == window.BeganLooping}, progress)
	}
	k.followUp.ready = k.followUp.ready || !p.updated || retried
	k.followUp.sites = p.sites
	k.keepRequeue(p, result, retried)
	k.planFollowUp()
}

func (f *followUp) found(finding Finding, progress window.Progress) {
	switch {
	case progress == window.BeganLooping:
		f.findings, f.ready = []Finding{finding}, true
	case progress == window.Stepped && !slices.ContainsFunc(f.findings, func(old Finding) bool { return slices.Equal(old.Sites, finding.Sites) }):
		f.findings = append(f.findings, finding)
	}
}

// keepRequeue restores a RequeueAfter that a follow-up has used up. The queue
// holds a key once, so running it early cancels the later run.
func (k *key) keepRequeue(p *Pass, result reconcile.Result, retried bool) {
	now, earlier := time.Now(), k.followUp.requeue
	k.followUp.requeue = time.Time{}
	if result.RequeueAfter > 0 && !retried {
		k.followUp.requeue = now.Add(result.RequeueAfter)
	}
	if p.FollowUp && !retried && earlier.After(now) && (result.RequeueAfter <= 0 || earlier.Before(k.followUp.requeue)) {
		k.followUp.requeue = earlier
		k.filter.queue.AddAfter(k.req, earlier.Sub(now))
	}
}

// Finding is a follow-up that found work.
type Finding struct {
	Request reconcile.Request
	// Sites is where the pass before it wrote, with writes to the reconciled object last.
	Sites []Site
	Work  []window.Work
	Loop  bool
}

// Site is the stack of a write. Taking one is cheap; most are never looked at.
type Site [24]uintptr

// Here returns the site of the current write.
func Here() (site Site) {
	runtime.Callers(2, site[:])
	return site
}

const (
	runtimePackages = "github.com/opsgen/opsgen/runtime/"
	writePackage    = runtimePackages + "write."
)

// Position returns where the user's code made the write: the first frame that
// is not opsgen's runtime, a generated client or controller-runtime.
func (s Site) Position() token.Position {
	frames := runtime.CallersFrames(s[:])
	var method string // of package write, which a generated method of the same name calls
	for {
		frame, more := frames.Next()
		name := frame.Function
		switch {
		case more && (strings.HasPrefix(name, writePackage) || strings.HasPrefix(name, runtimePackages+"internal/")):
			method = name[strings.LastIndexByte(name, '.'):]
		case more && (strings.HasSuffix(name, "Client"+method) || strings.HasPrefix(name, "sigs.k8s.io/controller-runtime/")):
			method = "."
		default:
			return token.Position{Filename: frame.File, Line: frame.Line}
		}
	}
}
