package write

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/metrics"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// method is what a call needs to know of the method that it serves.
type method struct {
	name string
	// label is the intent in logs and metrics, and sections is what the method writes.
	label    string
	sections window.Sections
	// accepts lists the options that it can use, beyond those that all can.
	accepts string
}

// call is one call of a method on one object. It may make several requests.
type call struct {
	record.Writer
	kind Kind
	// sections is what the call writes: the method's, and status too where that is no subresource.
	sections window.Sections

	// The rest, and some of the Writer, is set by options.
	noRetry, noForce, alwaysSend bool
	takeOver                     []string
	parent, into                 client.Object
	outcome                      *Outcome
}

func (c Client[T]) begin(ctx context.Context, m method, obj client.Object, opts []Option) (w call, err error) {
	if !c.gvk.Empty() && obj.GetObjectKind().GroupVersionKind().Empty() {
		obj.GetObjectKind().SetGroupVersionKind(c.gvk)
	}
	fields.Normalize(obj)
	if w.Target, err = lookup.For(ctx, unwrap(c.client), obj); err != nil {
		return w, err
	}
	for _, opt := range opts {
		o := opt.option()
		if o.name != "" && !slices.Contains(strings.Fields(m.accepts), o.name) {
			return w, w.Errorf("%s cannot use the option write.%s; remove it", m.name, o.name)
		}
		o.set(&w)
	}
	if w.kind = c.kind; w.Pass == nil {
		w.noteUnfiltered(ctx)
	}
	return w.writing(m.label, m.sections), nil
}

// writing returns the call as a write of some sections.
func (w call) writing(label string, sections window.Sections) call {
	if w.sections = sections; sections == mainSections && !w.kind.StatusSubresource {
		w.sections = window.Whole
	}
	w.Intent = record.Intent{Label: label, Sections: w.sections | w.maybeStatus()}
	if sections != window.Status {
		// The server and webhooks change metadata on a write to spec, so that is no foreign change.
		w.Intent.Sections |= mainSections
	}
	return w
}

// mainSections is what the main resource of a kind with a status subresource writes.
const mainSections = window.Metadata | window.Spec

// maybeStatus returns Status if the main resource may store status after all.
// Sending it there does no harm, and leaving it out might lose it.
func (w call) maybeStatus() window.Sections {
	if w.kind.StatusAssumed && w.sections == mainSections {
		return window.Status
	}
	return 0
}

var unfilteredSites sync.Map // file and line to nothing

// noteUnfiltered counts a write outside a pass. In a reconcile that is a mistake, and is logged.
func (w call) noteUnfiltered(ctx context.Context) {
	metrics.WritesOutsidePass.WithLabelValues(w.Name.GroupKind.String()).Inc()
	if controller.ReconcileIDFromContext(ctx) == "" || filter.Began(ctx) {
		return
	}
	at := filter.Here().Position().String()
	if _, logged := unfilteredSites.LoadOrStore(at, struct{}{}); !logged {
		logf.FromContext(ctx).Info("A typed write was made in a controller that opsgen did not build, so its event will wake that controller",
			"write", at, "remedy", "build it with opsctrl.NewControllerManagedBy, or give it every part of one opsctrl.Filter")
	}
}

// send makes one request, and reports its outcome.
func (w call) send(ctx context.Context, r record.Request, do func(*record.Probe) (client.Object, error)) (record.Response, error) {
	res, err := w.Send(r, do)
	switch {
	case apierrors.IsNotFound(err) && w.Intent.Status() && w.kind.StatusAssumed && r.Before != nil && !w.gone(ctx, r.Before):
		// Callers ignore NotFound, so it must not get through.
		return res, w.Errorf("the kind has no status subresource; generate it with the option status=false, and use Update or Patch")
	case err != nil || w.outcome == nil:
	case res.Changed:
		*w.outcome = Changed
	default:
		*w.outcome = max(*w.outcome, Unchanged)
	}
	return res, err
}

// sendPatch sends a patch to the object or its status, as the call's intent says.
func (w call) sendPatch(ctx context.Context, r record.Request, patch client.Patch, opts client.PatchOptions) (record.Response, error) {
	return w.send(ctx, r, func(probe *record.Probe) (client.Object, error) {
		result := w.Stub()
		if w.Intent.Status() {
			return result, w.Client.Status().Patch(ctx, result, patch, &client.SubResourcePatchOptions{PatchOptions: opts}, probe)
		}
		return result, w.Client.Patch(ctx, result, patch, &opts, probe)
	})
}

// sendJSONPatch sends a patch that is locked on stored.
func (w call) sendJSONPatch(ctx context.Context, stored client.Object, patch fields.Patch) (record.Response, error) {
	r := record.Request{Base: record.Lock(stored.GetResourceVersion()), Before: stored}
	data, err := patch.Encode(r.Base)
	if err != nil {
		return record.Response{}, err
	}
	return w.sendPatch(ctx, r, client.RawPatch(types.JSONPatchType, data), client.PatchOptions{})
}

// skip answers a write that would change nothing with the stored object.
func (w call) skip(ctx context.Context, stored lookup.Copy) (record.Response, error) {
	if !stored.Trusted() {
		return record.Response{}, errReadLive
	}
	w.Count("skipped")
	if log := logf.FromContext(ctx).V(1); w.Pass != nil && log.Enabled() {
		log.Info("Skipped a write that would change nothing", "writeObject", w.Name.String(), "intent", w.Intent.Label)
	}
	return record.Response{Object: stored.Object}, nil
}

var (
	// errReadLive says that an attempt needs the server's copy of the object.
	errReadLive = errors.New("the stored object must be read")
	errReplaced = errors.New("the object was deleted, and another has taken its name")
	errModified = errors.New("the object has been modified since it was read; read it again")
	errUnknown  = errors.New("opsgen cannot tell your edits from what has changed since the object was read, or from what the cache hides; " +
		"read it again with this typed client's Get, and edit it in the callback")
)

// final marks an error that no retry can end, even if it is a conflict.
type final struct{ error }

// conflict returns a 409 that was found without a request.
func (w call) conflict(cause error) error {
	w.Count("conflict")
	return apierrors.NewConflict(schema.GroupResource{Group: w.GVK.Group, Resource: w.GVK.Kind}, w.Name.Name, cause)
}

// retry calls try with stored, and after each conflict with the live object,
// unless that is another object than obj. It also returns the last copy tried.
func (w call) retry(ctx context.Context, obj client.Object, stored lookup.Copy,
	try func(stored lookup.Copy) (record.Response, error),
) (record.Response, lookup.Copy, error) {
	const attempts = 8
	uid := obj.GetUID()
	for conflicts := 0; ; {
		if uid != "" && uid != stored.Object.GetUID() {
			return record.Response{}, stored, w.conflict(errReplaced)
		}
		res, err := try(stored)
		if last, ok := errors.AsType[final](err); ok {
			return res, stored, last.error
		}
		if !errors.Is(err, errReadLive) {
			again := record.VersionConflict(err) && !w.noRetry || record.PatchRefused(err) && stored.Raw == nil
			if conflicts++; !again || conflicts == attempts {
				return res, stored, err
			}
		}
		// One conflict is usually a late cache. More mean contention, so spread out.
		if conflicts > 1 {
			time.Sleep(wait.Jitter(time.Millisecond<<conflicts/2, 2))
		}
		if stored, err = w.Live(ctx); err != nil {
			return res, stored, err
		}
	}
}

// gone reports whether the server says that obj no longer exists. A failed write
// does not show that: its NotFound may be about the namespace or the subresource.
func (w call) gone(ctx context.Context, obj client.Object) bool {
	live, err := w.Live(ctx)
	return apierrors.IsNotFound(err) || err == nil && obj.GetUID() != "" && obj.GetUID() != live.Object.GetUID()
}

// setController gives obj the controller reference that [ControlledBy] asks for, if any.
func (w call) setController(obj client.Object) error {
	if w.parent == nil {
		return nil
	}
	if obj.GetNamespace() == "" {
		obj.SetNamespace(w.Name.Namespace) // a namespaced client's
	}
	return controllerutil.SetControllerReference(w.parent, obj, w.Client.Scheme())
}
