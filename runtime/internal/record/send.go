// Package record is the one path of every write. It sends one request, and tells
// the pass's window what the response proves.
package record

import (
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/internal/metrics"
	"github.com/opsgen/opsgen/runtime/window"
)

// Intent is what a write is for.
type Intent struct {
	// Label names it in logs and metrics.
	Label string
	// Sections is what its event may change and still be an echo.
	Sections window.Sections
}

// Status reports whether the write goes to the status subresource.
func (i Intent) Status() bool { return i.Sections == window.Status }

// Writer sends the writes of one call to one object.
type Writer struct {
	lookup.Target
	Intent       Intent
	Wake, DryRun bool
	FieldOwner   string
}

// Request is one write on the wire.
type Request struct {
	Verb window.Verb
	// Base is the resourceVersion that the request is locked on, if any.
	Base string
	// UID is the object's, if known. Before is the stored object, if known; it need not be at Base.
	UID    types.UID
	Before client.Object
	// GenerateName is that of a create. Apply says that an update may create, too.
	GenerateName string
	Apply        bool
}

// Response is the answer to a request that succeeded.
type Response struct {
	Object client.Object
	// Changed is false if the request is known to have stored nothing.
	Changed bool
	DryRun  bool
}

// Send makes one request with do, and records it. do returns a response that
// nobody will change, or nil for a delete.
func (w Writer) Send(r Request, do func(*Probe) (client.Object, error)) (Response, error) {
	var write *window.Write
	var work []window.Work
	known := window.Request{Object: w.Name, GenerateName: r.GenerateName, UID: string(r.UID), Base: r.Base, Verb: r.Verb, Intent: w.Intent.Sections}
	if r.Before != nil && (r.UID == "" || r.UID == r.Before.GetUID()) {
		known.UID, known.Before = string(r.Before.GetUID()), r.Before.GetResourceVersion()
	}
	recording := w.Pass != nil && w.Pass.Sending(w.Name)
	if recording {
		defer func() { w.Pass.Answered(write, work) }()
	}

	probe := &Probe{forceDryRun: w.DryRun, fieldOwner: w.FieldOwner}
	obj, err := do(probe)
	w.Count(outcome(err))
	switch {
	case probe.dryRun():
		return Response{Object: obj, DryRun: true}, err
	case err != nil && unanswered(err):
		memory.SetStale(w.Name, types.UID(known.UID), true)
		write = window.Prove(known, window.Response{Lost: true})
		return Response{}, err
	case err != nil:
		return Response{}, err
	case r.Verb == window.Deleted:
		memory.Forget(w.Name, types.UID(known.UID))
		write = window.Prove(known, window.Response{})
	default:
		w.Remember(obj, false)
		write = window.Prove(known, window.Response{
			Object: w.NameOf(obj), UID: string(obj.GetUID()), Version: obj.GetResourceVersion(),
			Finalized: finalized(obj), OnlyOurApply: r.Apply && onlyAppliedBy(obj, ptr.Deref(probe.manager, "")),
		})
	}
	if recording && write != nil {
		// From here on the gate waits for this write, and so for any lost one before it.
		memory.SetStale(write.Object, types.UID(write.UID), false)
		write.Effect, work = w.effect(write, r.Before, obj), w.work(write, r.Before, obj)
		w.Pass.Seen.Wrote(&filter.Written{Write: *write, Client: w.Client})
	}
	// The fake client answers an apply that creates with no resourceVersion.
	return Response{Object: obj, Changed: write != nil || obj.GetResourceVersion() == ""}, nil
}

// Count counts one attempt at a write.
func (w Writer) Count(outcome string) {
	var controller string
	if w.Pass != nil {
		controller = w.Pass.Controller
	}
	metrics.Writes.WithLabelValues(controller, w.Name.GroupKind.String(), w.Intent.Label, outcome).Inc()
}

func outcome(err error) string {
	switch {
	case err == nil:
		return "sent"
	case apierrors.IsConflict(err), PatchRefused(err):
		return "conflict"
	}
	return "failed"
}

// PatchRefused reports whether a JSON patch did not fit the stored object. The
// server applies such a patch before it looks at the resourceVersion, and then
// answers Invalid. Unlike a validation error, that names no cause.
func PatchRefused(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsInvalid(err) && (status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0)
}

// VersionConflict reports whether err is a conflict over the resourceVersion, not over who owns a field.
func VersionConflict(err error) bool {
	return apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}

// Lock returns resourceVersion if the server would treat it as a precondition.
func Lock(resourceVersion string) string {
	if resourceVersion == "0" {
		return ""
	}
	return resourceVersion
}

// unanswered reports whether a failed write may yet have been stored.
func unanswered(err error) bool {
	var status apierrors.APIStatus
	return !errors.As(err, &status) || status.Status().Code >= http.StatusInternalServerError
}

// finalized reports whether a response shows an object that the write removed.
func finalized(obj client.Object) bool {
	grace := obj.GetDeletionGracePeriodSeconds()
	return obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 && grace != nil && *grace == 0
}

func onlyAppliedBy(obj client.Object, owner string) bool {
	managers := obj.GetManagedFields()
	return len(managers) == 1 && managers[0].Manager == owner && managers[0].Operation == metav1.ManagedFieldsOperationApply &&
		obj.GetGeneration() <= 1 && obj.GetDeletionTimestamp() == nil
}
